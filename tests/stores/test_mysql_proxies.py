"""The statements that idgen sends, held against what ProxySQL and Vitess need. Neither is run here."""

import re

import pytest
from support.every_kind import assert_every_kind_works
from support.load import failure_of, next_once_recovered, once_available
from support.mysql import ON_DEMAND, TABLE, check
from support.servers import MariaDB

TRIGGER = "CREATE TRIGGER t AFTER UPDATE ON idgen_sequence FOR EACH ROW SET @x = 1"
# A SET of any other variable may lock a ProxySQL session to one host group. It ignores wait_timeout.
KNOWN_TO_PROXYSQL = {"autocommit", "sql_mode", "sql_select_limit", "wait_timeout"}
KNOWN_TO_PROXYSQL |= {"innodb_lock_wait_timeout", "lock_wait_timeout"}
# ProxySQL's rules see only this much of a statement, by default.
LONGEST_DIGEST = 2048


@pytest.fixture(scope="module")
def logging_server():
    with MariaDB("--log-output=TABLE", "--general-log=1") as server:
        yield server


@pytest.fixture
def server(logging_server):
    logging_server.sql("SET GLOBAL completion_type = 'NO_CHAIN'; TRUNCATE mysql.general_log")
    return logging_server


def statements_sent(server):
    query = "SELECT argument FROM mysql.general_log WHERE command_type = 'Query' AND user_host LIKE 'app[%'"
    # A tab in a statement would only split its row into more cells.
    return {"\t".join(row) for row in server.sql(query)} - {"SET @x = 1"}


def test_no_statement_is_sent_to_a_reader_or_locks_the_session(shell, server, proxy):
    url = server.new_database()
    assert_every_kind_works(url)
    server.sql(TRIGGER, url)
    line = proxy(server, url)
    host = once_available(shell, f"store={line.url}?ssl-mode=DISABLED {ON_DEMAND} timeout=1s")
    # After a lease that got no answer, the process list is read.
    line.hold_replies()
    failure_of("UNAVAILABLE", host.next, "plain")
    line.cut()
    line.release()
    next_once_recovered(host, "plain")
    check(url)

    sent = statements_sent(server)
    assert all(any(word in each for each in sent) for word in ("processlist", "engine", "UNION", "COMMIT"))
    selects = [each for each in sent if each.upper().startswith("SELECT")]
    assert [each for each in selects if not each.endswith("FOR UPDATE") or len(each) > LONGEST_DIGEST] == []
    assert {
        name for each in sent if each.startswith("SET") for name in re.findall(r"(\w+) =", each)
    } == KNOWN_TO_PROXYSQL


@pytest.mark.parametrize("has_clauses", [True, False])
@pytest.mark.parametrize("completion", ["CHAIN", "RELEASE"])
def test_the_servers_completion_type_does_not_matter(shell, server, proxy, completion, has_clauses):
    url = server.new_database()
    server.sql(f"{TABLE}; {TRIGGER}; SET GLOBAL completion_type = '{completion}'", url)
    line = proxy(server, url)
    if not has_clauses:
        # Vitess answers these clauses with a syntax error.
        line.rewrite_requests(b"NO CHAIN", b"NO CHINA")
    host = shell(f"store={line.url}?ssl-mode=DISABLED {ON_DEMAND}")
    assert host.draw("orders", 150) == list(range(1, 151))
    assert host.stats()["sequences"][0]["lease_failures"] == 0
    assert server.sql("SELECT value FROM idgen_sequence", url) == [("200",)]
    commits = {each for each in statements_sent(server) if each.startswith("COMMIT")}
    assert commits == {"COMMIT AND NO CHAIN NO RELEASE" if has_clauses else "COMMIT"}
