# Version 1.0.0 is built from the repository's history, which takes minutes, so `make test` leaves this out.
RELEASED_COMMIT := b4b17fc
RELEASED := target/released

.PHONY: soak soak-released
soak: soak-released

soak-released: deps lib $(RELEASED)/target/release/libidgen.so
	$(PYTHON) -m pytest tests/mirrors/beside_released.py

$(RELEASED)/target/release/libidgen.so:
	mkdir -p $(RELEASED)
	git archive -o $(RELEASED)/source.tar $(RELEASED_COMMIT)
	tar -xf $(RELEASED)/source.tar -C $(RELEASED)
	cd $(RELEASED) && CARGO_TARGET_DIR=target $(CARGO) build --release --locked --lib
