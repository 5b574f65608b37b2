.PHONY: bench-c build-bench-c
bench: bench-c
lint: build-bench-c

build-bench-c: target/bench/speed target/bench/scale

bench-c: build-bench-c deps
	$(PYTHON) tests/support/serve.py redis mariadb -- target/bench/speed target/bench/c.json
	$(PYTHON) tests/support/serve.py redis mariadb -- target/bench/scale

target/bench/libfloor.so: benches/c/floor.c
	@mkdir -p $(@D)
	$(CC) $(CFLAGS_STRICT) -shared -fPIC -falign-functions=64 $< -o $@

# Loops are aligned alike, so that where one happens to land is not what gets measured.
target/bench/speed target/bench/scale: target/bench/%: benches/c/%.c benches/c/bench.h target/bench/libfloor.so | lib
	$(CC) $(CFLAGS_STRICT) -falign-loops=64 -pthread -Iinclude $< $(LINK_IDGEN) -L$(@D) -lfloor -Wl,-rpath,'$$ORIGIN' -o $@
