LIBDIR ?= $(PREFIX)/lib

.PHONY: install-c
install: install-c

install-c: lib
	@bindings/c/install.sh $(RELEASE) "$(PREFIX)" "$(LIBDIR)" "$(DESTDIR)"

target/examples/%: examples/%.cpp include/idgen.h include/idgen.hpp lib
	@mkdir -p $(@D)
	$(CXX) -std=c++17 $(CFLAGS_STRICT) -pthread -Iinclude $< $(LINK_IDGEN) -o $@
