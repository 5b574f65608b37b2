.PHONY: check-spring soak-spring check-spring-versions check-spring-boot4

check-system: spring

check-spring: deps spring
	$(PYTHON) -m pytest tests/bindings/spring

soak: soak-spring
soak-spring: deps spring
	$(PYTHON) -m pytest -o python_functions=soak_ tests/bindings/spring

# The same jar on the oldest and the newest Boot, and on those that are too old. Each is another large download.
check-spring-versions: check-spring-boot4
	IDGEN_TEST_BOOT=3.4.0 $(PYTHON) -m pytest tests/bindings/spring
	$(PYTHON) -m pytest -o python_functions=versions_ tests/bindings/spring

soak: check-spring-boot4
check-spring-boot4: deps spring
	IDGEN_TEST_BOOT=4.2.0 $(PYTHON) -m pytest -o 'python_functions=test_ soak_' tests/bindings/spring
