CARGO ?= cargo
PREFIX ?= /usr/local
# Cargo's output goes to this folder, and all other output to target/. Exporting it overrides any
# Cargo config file that names another, where the rules would not look.
export CARGO_TARGET_DIR := $(or $(CARGO_TARGET_DIR),$(CARGO_BUILD_TARGET_DIR),target)
RELEASE := $(CARGO_TARGET_DIR)/release
VENV := target/venv
PYTHON := $(VENV)/bin/python
CFLAGS_STRICT := -O2 -g -Wall -Wextra -Werror
LINK_IDGEN := -L$(RELEASE) -lidgen -Wl,-rpath,$(abspath $(RELEASE))
CC_TARGET = $(shell $(CC) -dumpmachine)
SYSTEM = $(if $(findstring apple,$(CC_TARGET)),macos,linux)
# $(call embed_idgen,MAP) links a shared library that holds idgen, and shows only the version script's symbols.
# It stays mapped, since idgen's threads outlive a dlclose. macOS does that for any library with thread-locals.
embed_idgen = -shared -fPIC $(RELEASE)/libidgen.a $(call embed_idgen_$(SYSTEM),$1)
embed_idgen_linux = -pthread -ldl -lm -Wl,--version-script=$1,--gc-sections,-z,nodelete,-z,noexecstack
embed_idgen_macos = -Wl,-dead_strip \
	$(patsubst %;,-Xlinker -exported_symbol -Xlinker '_%',$(shell sed -n 's/.*global://p' $1))
# install-deps.sh puts a Rust toolchain in target/rust if the system's lacks the linters.
export PATH := $(abspath target/rust/bin):$(PATH):$(HOME)/.cargo/bin

.DEFAULT_GOAL := lib
.PHONY: help lib header demo deps test lint lint-rust lint-python-style check check-rust check-system bench install

define HELP
Build
  lib              the library and the command, in $(RELEASE); the default
  demo             a C program that prints five IDs
  java             the jar for this machine
  spring           the Spring Boot starter
  wheel            the Python wheel for this machine
  sql              the plugins for SQLite and MySQL
  install          the library, its headers, the command and the plugins, under PREFIX
  dist             the packages for every platform, and their tests
Test
  test             installs what is missing, and runs lint and check
  lint             every linter
  check            every test that takes no more than minutes
  soak             the long runs under faults
  test-mysql       the MySQL tests on Oracle's server
  test-proxies     the tests on Valkey and twemproxy
Measure
  bench            the figures of docs/performance.md
  bench-chart      its chart, from the last run
  bench-versus     this build beside the last release
Maintain
  header           include/idgen.h, from src/ffi
  version          copies the version in Cargo.toml to the other files
endef

help:
	@: $(info $(HELP))

# The library, and the command with `idgen serve`.
BUILT = --features serve
lib:
	@scripts/install-deps.sh build
	@$(CARGO) build --release --locked $(BUILT)

header: lib
	cp $(RELEASE)/idgen.h include/idgen.h

demo: BUILT = --lib --no-default-features --features zookeeper
demo: target/examples/demo
	@$< file:target/demo-ids

# Linked afresh each time, since the program holds the path of the library.
target/examples/%: examples/%.c include/idgen.h lib
	@mkdir -p $(@D)
	$(CC) -std=c99 $(CFLAGS_STRICT) -Iinclude $< $(LINK_IDGEN) -o $@

deps: $(VENV)/ready

$(VENV)/ready: tests/requirements.txt | system-deps
	@echo "Installing into $(VENV):" $$(cat $<)
	python3 -m venv $(VENV)
	$(PYTHON) -m pip install -q --disable-pip-version-check -r $<
	touch $@

.PHONY: system-deps
system-deps:
	@scripts/install-deps.sh test

test: deps
	$(MAKE) lint
	$(MAKE) check

lint: lint-rust lint-python-style

lint-rust:
	$(CARGO) fmt --check
	$(CARGO) clippy --locked --all-targets --features serve -- -D warnings
	$(CARGO) clippy --locked --no-default-features -- -D warnings

lint-python-style: deps
	$(PYTHON) -m ruff check .
	$(PYTHON) -m ruff format --check .

check: check-rust check-system

check-rust: deps
	$(CARGO) test --locked

check-system: deps lib
	$(PYTHON) -m pytest -n 3 --dist loadfile tests --ignore tests/dist

-include bindings/*/rules.mk tests/rules.mk tests/*/rules.mk tests/*/*/rules.mk benches/*/rules.mk dist/rules.mk
