"""MySQL primaries and replicas: switchovers, read-only servers and commits that stall."""

import pytest
from support.common import wait_until
from support.load import SMALL_LEASES, Load, failure_of, next_once_recovered, once_available
from support.mysql import ON_DEMAND, TABLE, check, connections_of
from support.replication import ReplicatedPair
from support.servers import ADMIN, MariaDB


@pytest.fixture(scope="module")
def pair():
    with ReplicatedPair() as servers:
        yield servers


def test_an_administrators_connections_leave_a_demoted_primary(shell, pair, proxy):
    address = proxy(pair.primary, pair.admin_url)
    with Load([shell(f"store={address.url} {SMALL_LEASES} timeout=30s") for _ in range(3)], "orders") as load:
        for _ in range(2):
            load.progress()
            address.redirect(pair.switchover())
        load.progress()


@pytest.mark.parametrize("table", ["missing", "without_row", "with_row"])
def test_a_read_only_server_is_not_written_to_by_an_administrator(shell, pair, table):
    if table != "missing":
        pair.primary.sql(TABLE.replace("idgen_sequence", table))
    if table == "with_row":
        pair.primary.sql("INSERT INTO with_row VALUES ('orders', 7)")
    pair.catch_up()
    logged = pair.replica.sql("SHOW BINARY LOGS")
    host = once_available(shell, f"store={pair.replica.url_of('ids', ADMIN)}?table={table} timeout=1s")
    assert "read-only" in failure_of("UNAVAILABLE", host.next, "orders")
    assert host.stats()["sequences"][0]["last_error"]["scope"] == "store"
    assert pair.replica.sql("SHOW BINARY LOGS") == logged


def test_a_lease_that_commits_as_the_server_turns_read_only_is_given_up(shell, pair, proxy):
    line = proxy(pair.primary, pair.admin_url)
    host = shell(f"store={line.url}?ssl-mode=DISABLED {ON_DEMAND}")
    line.hold_requests(b"FROM DUAL FOR UPDATE")
    pair.primary.sql(TABLE.replace("TABLE", "TABLE IF NOT EXISTS"))
    failure_of("WOULD_BLOCK", host.try_next, "late")
    wait_until(lambda: line.held)
    assert pair.primary.sql("SELECT value FROM idgen_sequence WHERE name = 'late'") == [("100",)]
    line.redirect(pair.switchover())
    line.release()
    assert next_once_recovered(host, "late") == 101


def test_a_read_only_replica_applies_leases_that_are_logged_as_statements(shell, pair):
    [(usual,)] = pair.primary.sql("SELECT @@binlog_format")
    pair.primary.sql("SET GLOBAL binlog_format = 'STATEMENT'")
    assert shell(f"store={pair.url}?table=statements {ON_DEMAND}").next("orders") == 1
    pair.primary.sql(f"SET GLOBAL binlog_format = '{usual}'")
    pair.catch_up()
    assert pair.replica.sql("SELECT * FROM statements") == [("orders", "100")]


def test_check_names_an_asynchronous_replica_and_a_writable_one(pair):
    wait_until(pair.is_ready)
    assert "asynchronous replica" in check(pair.url)
    assert "has an asynchronous replica" in check(pair.admin_url)
    pair.replica.sql("SET GLOBAL read_only = 0")
    report = check(pair.replica.url_of("ids", ADMIN))
    pair.replica.sql("SET GLOBAL read_only = 1")
    assert "is a replica but takes writes" in report


def test_stalled_commits_cost_one_lease_and_one_connection_a_name(shell, cleanup):
    server = cleanup(MariaDB("--log-bin=binlog", "--server-id=1"))
    role = "source" if server.oracle and server.version >= (8, 0) else "master"
    semi_sync = f"rpl_semi_sync_{role}"
    if server.oracle:
        server.sql(f"INSTALL PLUGIN {semi_sync} SONAME 'semisync_{role}.so'")
    server.sql(f"{TABLE}; INSERT INTO idgen_sequence VALUES ('a', 0), ('b', 0), ('c', 0), ('d', 0)")
    host = once_available(shell, f"store={server.url} {ON_DEMAND} timeout=1s")
    server.sql(f"SET GLOBAL {semi_sync}_timeout = 1000000000; SET GLOBAL {semi_sync}_enabled = 1")

    def last_error(name):
        failure_of("UNAVAILABLE", host.next, name)
        return next(each["last_error"] for each in host.stats()["sequences"] if each["name"] == name)

    wait_until(lambda: "still waiting" in (last_error("a") or {}).get("message", ""))
    assert last_error("a")["scope"] == "name"
    last_error("b"), last_error("c")
    wait_until(lambda: last_error("a")["scope"] == "store")
    assert "earlier leases" in failure_of("UNAVAILABLE", host.next, "d")
    wait_until(lambda: connections_of(server) == 3)
    server.sql(f"SET GLOBAL {semi_sync}_enabled = 0")
    assert [next_once_recovered(host, name) for name in "abcd"] == [101, 101, 101, 1]
