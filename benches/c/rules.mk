.PHONY: bench-c bench-kinds bench-versus build-bench-c
C_BENCHES := $(addprefix target/bench/,speed scale kinds)
bench: bench-c bench-kinds
lint: build-bench-c

build-bench-c: $(C_BENCHES) target/bench/versus

bench-c: build-bench-c deps
	$(PYTHON) tests/support/serve.py redis mariadb -- target/bench/speed target/bench/c.json
	$(PYTHON) tests/support/serve.py redis mariadb -- target/bench/scale

bench-kinds: build-bench-c deps
	$(PYTHON) tests/support/serve.py mariadb -- target/bench/kinds

# This build beside the last release.
LAST_RELEASE := $(RELEASED)/$(lastword $(RELEASED_COMMITS))/target/release/libidgen.so
bench-versus: target/bench/versus lib $(LAST_RELEASE)
	rm -rf target/bench/ids
	$< $(LAST_RELEASE) $(RELEASE)/libidgen.so file:target/bench/ids

target/bench/versus: benches/c/versus.c benches/c/bench.h
	@mkdir -p $(@D)
	$(CC) $(CFLAGS_STRICT) -falign-loops=64 -Iinclude $< -ldl -o $@

target/bench/libfloor.so: benches/c/floor.c
	@mkdir -p $(@D)
	$(CC) $(CFLAGS_STRICT) -shared -fPIC -falign-functions=64 $< -o $@

UUID_PEER := --manifest-path benches/c/uuid_peer/Cargo.toml
target/bench/kinds: target/bench/libuuid_peer.so
target/bench/kinds: PEERS = -luuid_peer
target/bench/libuuid_peer.so: $(wildcard benches/c/uuid_peer/*)
	$(CARGO) fmt --check $(UUID_PEER)
	$(CARGO) clippy --locked --release $(UUID_PEER) --target-dir target/bench/uuid_peer -- -D warnings
	$(CARGO) build --locked --release $(UUID_PEER) --target-dir target/bench/uuid_peer
	cp target/bench/uuid_peer/release/libuuid_peer.so $@

# Loops are aligned alike, so that where one happens to land is not what gets measured.
$(C_BENCHES): target/bench/%: benches/c/%.c benches/c/bench.h target/bench/libfloor.so | lib
	$(CC) $(CFLAGS_STRICT) -falign-loops=64 -pthread -Iinclude $< $(LINK_IDGEN) -L$(@D) -lfloor $(PEERS) -Wl,-rpath,'$$ORIGIN' -o $@
