.PHONY: wheel lint-python-types

wheel: deps
	$(PYTHON) -m pip wheel -q --no-deps --wheel-dir target/wheels bindings/python/
	@ls target/wheels/idgen-*.whl

lint: lint-python-types

lint-python-types: deps
	MYPYPATH=bindings/python/src $(PYTHON) -m mypy --strict --python-version 3.10 --cache-dir target/mypy \
		bindings/python/src/idgen $(wildcard examples/*.py benches/python/*.py)
	$(PYTHON) -m mypy --strict --ignore-missing-imports --cache-dir target/mypy-tools \
		bindings/python/hatch_build.py benches/chart/chart.py benches/sql/insert.py
