SQL_PLUGINS := target/sql/idgen_sqlite.so target/sql/idgen_mysql.so
SQL_CFLAGS_mysql ?= $$(mariadb_config --include)
# The plugins show only their entry points, and stay mapped, since the library's threads outlive a dlclose.
SQL_LDFLAGS := -shared -pthread -Wl,--exclude-libs,ALL -Wl,-z,nodelete -Wl,--gc-sections -Wl,--strip-debug
MYSQL_PLUGIN_DIR ?= $(PREFIX)/lib/mysql/plugin

.PHONY: sql sql-deps install-sql
sql: $(SQL_PLUGINS)

sql-deps:
	@scripts/install-deps.sh sql

target/sql/idgen_%.so: bindings/sql/%.c $(wildcard bindings/sql/*.h) include/idgen.h $(RELEASE)/libidgen.a | sql-deps
	@mkdir -p $(@D)
	$(CC) -std=c11 $(CFLAGS_STRICT) -fPIC -fvisibility=hidden -Iinclude $(SQL_CFLAGS_$*) $< \
		$(RELEASE)/libidgen.a $(SQL_LDFLAGS) -ldl -lm -o $@

# The empty recipe makes make look at the archive's time again once Cargo has run.
$(RELEASE)/libidgen.a: lib ;

install: install-sql
install-sql: sql
	install -D -t $(DESTDIR)$(PREFIX)/lib target/sql/idgen_sqlite.so
	install -D -t $(DESTDIR)$(MYSQL_PLUGIN_DIR) target/sql/idgen_mysql.so
