.PHONY: bench-python
bench: bench-python

bench-python: deps lib
	PYTHONPATH=bindings/python/src IDGEN_LIBRARY=$(abspath $(RELEASE))/libidgen.so \
		$(PYTHON) benches/python/bench.py target/bench/python.json
