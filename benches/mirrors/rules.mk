.PHONY: bench-mirrors
bench: bench-mirrors
bench-mirrors: lib deps
	PYTHONPATH=tests $(PYTHON) benches/mirrors/crowd.py $(BENCH_MIRRORS_ARGS)

lint bench-mirrors: target/bench/starter

target/bench/starter: benches/mirrors/starter.c include/idgen.h | lib
	@mkdir -p $(@D)
	$(CC) $(CFLAGS_STRICT) -Iinclude $< $(LINK_IDGEN) -o $@
