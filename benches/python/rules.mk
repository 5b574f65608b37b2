.PHONY: bench-python bench-python-kinds
bench: bench-python bench-python-kinds
STAGED_PYTHON = PYTHONPATH=target/python IDGEN_LIBRARY=$(abspath $(RELEASE))/libidgen.so $(PYTHON)

bench-python: deps lib python-staged
	$(STAGED_PYTHON) benches/python/bench.py target/bench/python.json

bench-python-kinds: deps lib python-staged
	@mkdir -p target/bench
	$(STAGED_PYTHON) benches/python/kinds.py target/bench/python-kinds.json
