"""What a DBA does to a table: triggers, constraints, locks, and other systems' tables beside it."""

import re

import pytest
from support.common import wait_until
from support.load import SMALL_LEASES, Load, failure_of, next_once_recovered, once_available
from support.mysql import ON_DEMAND, TABLE, check, session

AUDIT = "INSERT INTO audit (value) VALUES (NEW.value)"
LEAF = """CREATE TABLE leaf_alloc (biz_tag VARCHAR(128) PRIMARY KEY, max_id BIGINT NOT NULL, step INT NOT NULL);
    INSERT INTO leaf_alloc VALUES ('orders', 500, 7)"""


@pytest.fixture
def sql(shared_mariadb, database):
    shared_mariadb.sql(f"{TABLE}; CREATE TABLE audit (id INT AUTO_INCREMENT PRIMARY KEY, value BIGINT)", database)
    return lambda text: shared_mariadb.sql(text, database)


def trigger(when, body):
    return f"CREATE TRIGGER t {when} ON idgen_sequence FOR EACH ROW {body}"


def last_error(host):
    return host.stats()["sequences"][0]["last_error"]


@pytest.mark.parametrize("when", ["BEFORE UPDATE", "AFTER UPDATE", "BEFORE INSERT", "AFTER INSERT"])
@pytest.mark.parametrize("body", ["SET @x = 1", AUDIT, "SET @x = LAST_INSERT_ID(77)"])
def test_a_trigger_costs_no_id(shell, database, sql, when, body):
    sql(trigger(when, body))
    assert shell(f"store={database} {ON_DEMAND}").draw("orders", 250) == list(range(1, 251))
    assert shell(f"store={database} {ON_DEMAND}").next("orders") == 301
    assert sql("SELECT value FROM idgen_sequence") == [("400",)]


def test_a_trigger_may_be_added_under_load(shell, database, sql):
    with Load([shell(f"store={database} {SMALL_LEASES} timeout=30s") for _ in range(3)], "orders") as load:
        load.progress()
        sql(trigger("AFTER UPDATE", AUDIT))
        load.progress()
    assert max(load.ids) <= int(sql("SELECT value FROM idgen_sequence")[0][0]) <= len(load.ids) + 100


def test_a_client_that_falls_silent_under_a_trigger_loses_its_lock(shell, shared_mariadb, database, sql, proxy):
    sql(trigger("AFTER UPDATE", AUDIT))
    line = proxy(shared_mariadb, database)
    silent = shell(f"store={line.url}?ssl-mode=DISABLED {ON_DEMAND} timeout=60s")
    line.hold_requests(b"COMMIT")
    failure_of("WOULD_BLOCK", silent.try_next, "orders")
    wait_until(lambda: line.held)
    assert shell(f"store={database} {ON_DEMAND} timeout=30s").next("orders") == 1
    line.release()
    assert next_once_recovered(silent, "orders") == 101


@pytest.mark.parametrize("when", ["BEFORE INSERT", "BEFORE UPDATE"])
def test_a_trigger_may_raise_the_mark(shell, database, sql, when):
    sql(trigger(when, "SET NEW.value = GREATEST(NEW.value, 1000)"))
    assert shell(f"store={database} {ON_DEMAND}").next("orders") == 1001


def test_no_id_is_issued_above_a_mark_that_a_trigger_holds_down(shell, database, sql):
    sql(trigger("BEFORE UPDATE", "SET NEW.value = LEAST(NEW.value, 150)"))
    host = shell(f"store={database} {ON_DEMAND}")
    assert host.draw("orders", 100)[-1] == 100
    assert "trigger" in failure_of("CONFIG", host.next, "orders")
    assert sql("SELECT value FROM idgen_sequence") == [("100",)]


def test_a_row_that_a_trigger_renames_is_inserted_once(shell, database, sql):
    sql(trigger("BEFORE INSERT", "SET NEW.name = UUID()"))
    host = shell(database)
    assert "trigger" in failure_of("CONFIG", host.next, "orders")
    assert len(sql("SELECT value FROM idgen_sequence")) <= host.stats()["sequences"][0]["lease_failures"] + 1


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (trigger("BEFORE INSERT", "SET NEW.value = NULL"), "needs a value"),
        ("ALTER TABLE idgen_sequence ADD owner INT NOT NULL", "needs a value"),
        ("ALTER TABLE idgen_sequence ADD a INT DEFAULT 9, ADD FOREIGN KEY (a) REFERENCES audit (id)", "foreign key"),
        (trigger("BEFORE INSERT", "SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'frozen'"), "trigger refuses.*frozen"),
        (trigger("BEFORE UPDATE", "SIGNAL SQLSTATE '45000' SET MYSQL_ERRNO = 30001"), "database refuses"),
        ("ALTER TABLE idgen_sequence ADD CHECK (value < 1)", "CHECK constraint"),
    ],
)
def test_a_row_that_the_table_refuses_is_a_refusal_that_check_foresees(shell, database, sql, fault, words):
    sql(fault)
    assert re.search(f"DANGER.*{words}", check(database))
    assert sql("SELECT * FROM idgen_sequence") == []
    host = shell(database)
    assert re.search(words, failure_of("CONFIG", host.next, "orders"))


@pytest.mark.parametrize("engine", ["InnoDB", "MyISAM"])
def test_the_trial_of_check_leaves_nothing_behind(database, sql, engine):
    sql(f"ALTER TABLE idgen_sequence ENGINE={engine}")
    assert f"{int(engine == 'MyISAM')} danger(s)" in check(database)
    assert sql("SELECT * FROM idgen_sequence") == []


def test_a_refused_name_keeps_the_connection_and_is_not_retried(shell, shared_mariadb, database, sql, proxy):
    sql(LEAF)
    line = proxy(shared_mariadb, database)
    host = shell(f"store={line.url}?layout=leaf&max_connections=1&ssl-mode=DISABLED")
    for _ in range(5):
        failure_of("INVALID", host.next, "ORDERS")
    assert host.next("orders") == 500
    # Retries that nobody asked for would keep the connection from going idle.
    wait_until(lambda: line.open == 0, 10)
    assert line.accepted == 1


def test_a_locked_row_is_given_up_on_by_the_server_and_affects_one_name(shell, shared_mariadb, database, sql):
    sql("INSERT INTO idgen_sequence VALUES ('orders', 41)")
    host = once_available(shell, f"store={database} {ON_DEMAND} timeout=8s")
    with session(shared_mariadb, database) as locker:
        locker("BEGIN")
        locker("SELECT * FROM idgen_sequence WHERE name = 'orders' FOR UPDATE")
        failure_of("WOULD_BLOCK", host.try_next, "orders")
        error = wait_until(lambda: last_error(host))
        assert (error["status"], error["scope"]) == ("UNAVAILABLE", "name")
        assert "1205" in error["message"]
        assert host.next("invoices") == 1
    assert next_once_recovered(host, "orders") == 42


def test_a_forgotten_layout_is_named_by_check_and_by_the_lease(shell, database, sql):
    sql(LEAF)
    assert re.search(r"leaf_alloc.*\n.*layout=leaf", check(database))
    assert "layout=" not in check(f"{database}?layout=leaf").partition("answers")[2]
    host = shell(database)
    assert host.next("invoices") == host.next("orders") == 1
    warned = wait_until(lambda: [event for event in host.events() if "layout=leaf" in event["message"]])
    assert [(event["name"], event["status"]) for event in warned] == [("orders", "OK")]
