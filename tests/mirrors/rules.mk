# Released commits are built from the repository's history, which takes minutes, so `make test` leaves this out.
RELEASED_COMMITS := b4b17fc 77787bf
RELEASED := target/released

.PHONY: soak soak-released
soak: soak-released

soak-released: deps lib $(RELEASED_COMMITS:%=$(RELEASED)/%/target/release/libidgen.so)
	$(PYTHON) -m pytest tests/mirrors/beside_released.py tests/mirrors/kinds_beside_released.py

$(RELEASED)/%/target/release/libidgen.so:
	mkdir -p $(RELEASED)/$*
	git archive -o $(RELEASED)/$*/source.tar $*
	tar -xf $(RELEASED)/$*/source.tar -C $(RELEASED)/$*
	cd $(RELEASED)/$* && CARGO_TARGET_DIR=target $(CARGO) build --release --locked
