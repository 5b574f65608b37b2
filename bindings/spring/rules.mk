# A local Maven repository of the build's own, so that io.idgen is neither read from the user's nor left in it.
SPRING_REPOSITORY := $(abspath target/spring/repository)
SPRING_JAR := target/spring/idgen-spring-boot-starter-1.2.0.jar
# Maven ends before the optimising compiler could pay for itself.
SPRING_MVN = MAVEN_OPTS="-XX:TieredStopAtLevel=1 -XX:+UseSerialGC $$MAVEN_OPTS" $(MVN) -Dmaven.repo.local=$(SPRING_REPOSITORY)

# $(call stage-jar,JAR,ARTIFACT,FOLDER OF ITS POM) does what `mvn install` would, without starting Maven again.
stage-jar = mkdir -p $(SPRING_REPOSITORY)/io/idgen/$2/1.2.0 && cp $1 $(SPRING_REPOSITORY)/io/idgen/$2/1.2.0 && \
  cp $3/pom.xml $(SPRING_REPOSITORY)/io/idgen/$2/1.2.0/$2-1.2.0.pom

.PHONY: spring spring-core

# The large groups are links to the user's repository, which saves downloading them again.
$(SPRING_REPOSITORY):
	mkdir -p $@
	for group in org com net jakarta; do mkdir -p ~/.m2/repository/$$group && ln -s ~/.m2/repository/$$group $@; done

spring-core: java | $(SPRING_REPOSITORY)
	$(call stage-jar,$(JAVA_JAR),idgen,bindings/java)

# Maven leaves a jar alone if it would not change, hence the touch.
$(SPRING_JAR): $(shell find bindings/spring bindings/java/src/main/java) | spring-core
	$(SPRING_MVN) -f bindings/spring package
	touch $@

spring: $(SPRING_JAR)
	$(call stage-jar,$<,idgen-spring-boot-starter,bindings/spring)

# The compiler is the linter.
lint: spring
