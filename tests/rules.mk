# Longer runs of tests that `make test` runs briefly. They are part of `make soak`.
.PHONY: soak soak-forks soak-models
soak: soak-forks soak-models

soak-forks: deps lib
	IDGEN_TEST_FORKS=2000 $(PYTHON) -m pytest tests/hosts -k forks_under_load

soak-models:
	IDGEN_SEEDS=2000 $(CARGO) test --locked --test simulation -- --nocapture --skip kinds::
	IDGEN_SEEDS=60 $(CARGO) test --locked --test simulation -- --nocapture kinds::
	LOOM_MAX_PREEMPTIONS=2 $(CARGO) test --locked --lib races

# The portable code, which macOS uses, built for Linux; see tests/hosts/test_portable_hosts.py.
.PHONY: portable-lib lint-portable
check-system soak-forks: portable-lib
lint: lint-portable

# It is not optimised. Naming a test gives the dependencies the features that `cargo test` built them with.
portable-lib:
	$(CARGO) build --locked --features portable --lib --test header
	install -D $(CARGO_TARGET_DIR)/debug/libidgen.so target/portable/libidgen.so.1

lint-portable:
	$(CARGO) clippy --locked --features portable --all-targets -- -D warnings
