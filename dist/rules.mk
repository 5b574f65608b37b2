.PHONY: dist dist-tools dist-build dist-check lint-dist

dist: dist-build
	$(MAKE) dist-check

dist-tools: deps sql-deps
	@dist/install-tools.sh

dist-build: dist-tools
	dist/compile.sh
	dist/package.sh

# Tests whatever is in target/dist.
dist-check: dist-tools
	dist/lint-windows.sh
	$(PYTHON) -m pytest -n 3 tests/dist

lint: lint-dist
lint-dist: deps
	$(PYTHON) -m mypy --strict --cache-dir target/mypy-tools dist/licences.py
