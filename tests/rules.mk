# Longer runs of tests that `make test` runs briefly. They are part of `make soak`.
.PHONY: soak soak-forks soak-models
soak: soak-forks soak-models

soak-forks: deps lib
	IDGEN_TEST_FORKS=2000 $(PYTHON) -m pytest tests/hosts/test_hosts.py -k forks_under_load

soak-models:
	IDGEN_SEEDS=2000 $(CARGO) test --locked --test simulation -- --nocapture
	LOOM_MAX_PREEMPTIONS=2 $(CARGO) test --locked --lib races
