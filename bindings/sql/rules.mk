SQL_OUT := target/sql
SQL_PLUGINS := $(SQL_OUT)/idgen_sqlite.so $(SQL_OUT)/idgen_mysql.so
SQL_CFLAGS_mysql ?= $$(mariadb_config --include)
SQL_LDFLAGS_linux := -Wl,--strip-debug
# The server's own functions are found when it loads the plugin.
SQL_LDFLAGS_macos = -Wl,-S,-install_name,@rpath/$(@F) -Wl,-U,_my_message_sql \
	-Wl,-U,__Z29mysql_plugin_registry_acquirev,-U,__Z29mysql_plugin_registry_releasePK16s_mysql_registry
MYSQL_PLUGIN_DIR ?= $(PREFIX)/lib/mysql/plugin

.PHONY: sql sql-deps install-sql
sql: $(SQL_PLUGINS)

sql-deps:
	@scripts/install-deps.sh sql

$(SQL_OUT)/idgen_%.so: bindings/sql/%.c bindings/sql/%.map $(wildcard bindings/sql/*.h) include/idgen.h \
		$(RELEASE)/libidgen.a | sql-deps
	@mkdir -p $(@D)
	$(CC) -std=c11 $(CFLAGS_STRICT) -fvisibility=hidden -Iinclude $(SQL_CFLAGS_$*) $< \
		$(call embed_idgen,bindings/sql/$*.map) $(SQL_LDFLAGS_$(SYSTEM)) -o $@

# The empty recipe makes make look at the archive's time again once Cargo has run.
$(RELEASE)/libidgen.a: lib ;

install: install-sql
install-sql: sql
	install -D -t $(DESTDIR)$(PREFIX)/lib $(SQL_OUT)/idgen_sqlite.so
	install -D -t $(DESTDIR)$(MYSQL_PLUGIN_DIR) $(SQL_OUT)/idgen_mysql.so
