.PHONY: bench-mirrors bench-distance bench-strict
bench: bench-mirrors bench-distance bench-strict
bench-mirrors: lib deps
	PYTHONPATH=tests $(PYTHON) benches/mirrors/crowd.py $(BENCH_MIRRORS_ARGS)

bench-distance: lib deps
	PYTHONPATH=tests $(PYTHON) benches/mirrors/distance.py $(BENCH_DISTANCE_ARGS)

bench-strict: lib deps
	PYTHONPATH=tests $(PYTHON) benches/mirrors/strict.py $(BENCH_STRICT_ARGS)

lint bench-mirrors: target/bench/starter

target/bench/starter: benches/mirrors/starter.c include/idgen.h | lib
	@mkdir -p $(@D)
	$(CC) $(CFLAGS_STRICT) -Iinclude $< $(LINK_IDGEN) -o $@
