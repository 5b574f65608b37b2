# A longer run of the races that `make test` runs briefly. It is part of `make soak`.
# $IDGEN_TEST_JAVA tries another JVM: give the path of its `java`.
.PHONY: soak soak-java
soak: soak-java

soak-java: java
	$(MVN) -f bindings/java surefire:test -Dtest=RacesTest -Didgen.stress=20 \
	  -Djunit.jupiter.execution.timeout.mode=disabled $(if $(IDGEN_TEST_JAVA),-Djvm="$(IDGEN_TEST_JAVA)")
