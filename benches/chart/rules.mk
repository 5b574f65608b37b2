.PHONY: bench-chart

# Draws what the last `make bench` measured. Matplotlib is installed only here, since no test needs it.
bench-chart: deps
	$(PYTHON) -m pip install -q --disable-pip-version-check matplotlib
	$(PYTHON) benches/chart/chart.py target/bench docs/speed.svg
