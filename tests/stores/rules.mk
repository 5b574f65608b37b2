STORE_PEERS := target/store-peers
MYSQL_VERSION ?= 9
ORACLE_MYSQLD ?= target/oracle-mysql-$(MYSQL_VERSION)/bin/mysqld

.PHONY: test-mysql

check-system: $(STORE_PEERS)/Peer.class

$(STORE_PEERS)/classpath: tests/stores/peers/pom.xml | deps
	mvn -q -B -f $< dependency:build-classpath -Dmdep.outputFile=$(abspath $@)
	touch $@

$(STORE_PEERS)/Peer.class: tests/stores/peers/Peer.java $(STORE_PEERS)/classpath
	javac -Xlint:all -Werror -proc:none -cp "$$(cat $(STORE_PEERS)/classpath)" -d $(@D) $<

target/oracle-mysql-%/bin/mysqld:
	micromamba create -qy -p $(abspath target/oracle-mysql-$*) -c conda-forge mysql-server=$*

# This build has another package name, and looks for its messages and plugins in its top folder.
target/oracle-mysql-5.7/bin/mysqld:
	micromamba create -qy -p $(abspath target/oracle-mysql-5.7) -c conda-forge mysql=5.7.20
	cd target/oracle-mysql-5.7 && ln -sf share/mysql/english/errmsg.sys lib/plugin/semisync_master.so .

# MySQL 5.7 has no TLS that idgen can speak, and ignores CHECK constraints.
ifeq ($(MYSQL_VERSION),5.7)
MYSQL_CARGO_FILTER := --skip tls
MYSQL_PYTEST_FILTER := and not tls and not constraint
endif

# The conformance suite and the MySQL tests again, on Oracle's server instead of MariaDB.
test-mysql: export IDGEN_TEST_MYSQLD := $(abspath $(ORACLE_MYSQLD))
test-mysql: deps lib $(ORACLE_MYSQLD) $(STORE_PEERS)/Peer.class
	$(CARGO) test --release --locked --test conformance -- mysql mariadb ledger $(MYSQL_CARGO_FILTER)
	$(PYTHON) -m pytest -n 2 --dist loadfile tests/stores -k '(mysql or mariadb or jdbc) $(MYSQL_PYTEST_FILTER)'

.PHONY: test-exfat
test-exfat: deps lib
	@scripts/install-deps.sh exfat
	$(PYTHON) -m pytest tests/stores/on_exfat.py
