.PHONY: bench-serve
bench: bench-serve

# LEAF_URL may name a route of a Leaf server that is running, which then takes part.
bench-serve: deps lib
	@scripts/install-deps.sh bench
	PYTHONPATH=tests $(PYTHON) benches/serve/rates.py $(LEAF_URL)
