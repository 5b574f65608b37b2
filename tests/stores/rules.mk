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

# Before version 8, conda-forge has the server in the package "mysql".
target/oracle-mysql-%/bin/mysqld:
	micromamba create -qy -p $(abspath target/oracle-mysql-$*) -c conda-forge $(if $(filter 5.%,$*),mysql,mysql-server)=$*

# The conformance suite and the MySQL tests again, on Oracle's server instead of MariaDB.
test-mysql: export IDGEN_TEST_MYSQLD := $(abspath $(ORACLE_MYSQLD))
test-mysql: deps lib $(ORACLE_MYSQLD) $(STORE_PEERS)/Peer.class
	$(CARGO) test --release --locked --test conformance -- mysql mariadb ledger
	$(PYTHON) -m pytest -n 2 --dist loadfile tests/stores -k 'mysql or mariadb or jdbc'
