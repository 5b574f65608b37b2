LIBDIR ?= $(PREFIX)/lib
# For `make dist`. A DLL shows only what its source marks for export, and idgen pins it in memory.
embed_idgen_windows = -ladvapi32 -lbcrypt -lcrypt32 -lntdll -luserenv -lws2_32

.PHONY: install-c
install: install-c

install-c: lib
	@bindings/c/install.sh $(RELEASE) "$(PREFIX)" "$(LIBDIR)" "$(DESTDIR)"

target/examples/%: examples/%.cpp include/idgen.h include/idgen.hpp lib
	@mkdir -p $(@D)
	$(CXX) -std=c++17 $(CFLAGS_STRICT) -pthread -Iinclude $< $(LINK_IDGEN) -o $@
