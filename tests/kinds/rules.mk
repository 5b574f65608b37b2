# A longer run of the seeded tests that `make test` runs briefly. It is part of `make soak`.
.PHONY: soak soak-kinds
soak: soak-kinds

soak-kinds:
	IDGEN_SEEDS=300 $(CARGO) test --locked --test kinds -- --nocapture simulation a_plain_model
