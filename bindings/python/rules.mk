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

# The package as a wheel would install it, but for the library, which IDGEN_LIBRARY names.
.PHONY: python-staged lint-python-extension
PYTHON_INCLUDE = $$($(PYTHON) -c 'import sysconfig; print(sysconfig.get_path("include"))')

python-staged: deps
	rm -rf target/python && mkdir -p target/python && cp -R bindings/python/src/idgen target/python/
	$(CC) $(CFLAGS_STRICT) -shared -fPIC -fno-plt -I"$(PYTHON_INCLUDE)" bindings/python/native/draw.c \
		-o target/python/idgen/_draw.abi3.so

lint: lint-python-extension

lint-python-extension: deps
	$(CC) $(CFLAGS_STRICT) -fsyntax-only -I"$(PYTHON_INCLUDE)" bindings/python/native/draw.c
