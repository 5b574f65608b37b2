.PHONY: soak
soak: target/soak/client deps
	PYTHONPATH=tests $(PYTHON) -m soak $(SOAK_ARGS)

check-system: target/soak/client

target/soak/client: tests/soak/client.c include/idgen.h | lib
	@mkdir -p $(@D)
	$(CC) -std=c11 $(CFLAGS_STRICT) -pthread -Iinclude $< $(LINK_IDGEN) -o $@
