.PHONY: check-spring soak-spring check-spring-boot4

check: check-spring
check-spring: spring
	$(SPRING_MVN) -f tests/bindings/spring test

check-system: spring

soak: soak-spring
soak-spring: deps spring
	$(PYTHON) -m pytest -o python_functions=soak_ tests/bindings/spring

# The same tests and the same jar on Boot 4 and Hibernate 7, which are a second large download.
soak: check-spring-boot4
check-spring-boot4: deps spring
	$(SPRING_MVN) -f tests/bindings/spring -Pboot4 test
	IDGEN_TEST_BOOT=4.2.0 $(PYTHON) -m pytest -o 'python_functions=test_ soak_' tests/bindings/spring
