LIBDIR ?= $(PREFIX)/lib
# For `make dist`. A DLL shows only what its source marks for export, and idgen pins it in memory.
embed_idgen_windows = -ladvapi32 -lbcrypt -lcrypt32 -lntdll -luserenv -lws2_32

# The DLL that Cargo links with Zig exports every symbol, so it is linked again with the header's functions alone.
%/idgen.dll: include/idgen.h
	{ echo EXPORTS; sed -nE 's/^\w[^(]*\b(idgen_\w+)\(.*/\1/p' $<; } >$*/idgen.def
	$(CC) -shared $*/idgen.def $(RELEASE)/libidgen.a $(embed_idgen_windows) -Wl,--out-implib,$*/idgen.lib -o $@

.PHONY: install-c
install: install-c

install-c: lib
	@bindings/c/install.sh $(RELEASE) "$(PREFIX)" "$(LIBDIR)" "$(DESTDIR)"

target/examples/%: examples/%.cpp include/idgen.h include/idgen.hpp lib
	@mkdir -p $(@D)
	$(CXX) -std=c++17 $(CFLAGS_STRICT) -pthread -Iinclude $< $(LINK_IDGEN) -o $@
