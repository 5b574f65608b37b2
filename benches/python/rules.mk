.PHONY: bench-python
bench: bench-python

bench-python: deps lib python-staged
	PYTHONPATH=target/python IDGEN_LIBRARY=$(abspath $(RELEASE))/libidgen.so \
		$(PYTHON) benches/python/bench.py target/bench/python.json
