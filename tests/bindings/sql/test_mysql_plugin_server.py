"""idgen_mysql.so through outages, restarts and server settings. Each test has a server of its own."""

import contextlib

import pytest
from pymysql import MySQLError
from support.common import wait_until

from .engines import PluginServer, Session


@pytest.fixture
def start(cleanup):
    """start(config, *args) gives a server with the functions, and a session."""

    def start_server(config, *args):
        server = cleanup(PluginServer(config, *args)).create_functions()
        return server, cleanup(Session(server))

    return start_server


def draw_eventually(sql, name):
    """With a short timeout, a busy machine may fail a draw from a healthy store."""

    def draw():
        with contextlib.suppress(MySQLError):
            return sql.value("SELECT idgen_nextval(%s)", name)

    return wait_until(draw, what=f"an ID of {name}")


def test_a_missing_or_bad_config_is_named(cleanup):
    server = PluginServer("stor=file:ids")
    with Session(cleanup(server).create_functions()) as sql, pytest.raises(MySQLError, match="idgen: .*stor.*store"):
        sql("SELECT idgen_nextval('a')")
    server.kill()
    del server.env["IDGEN_CONFIG"]
    with Session(server.start()) as sql, pytest.raises(MySQLError, match="idgen: .*set IDGEN_CONFIG"):
        sql("SELECT idgen_nextval('a')")


def test_an_outage_fails_statements_only_while_it_lasts(start, redis):
    redis.kill()
    _, sql = start(f"store={redis.url} ledger=none timeout=1s")
    with pytest.raises(MySQLError, match=f"idgen: .*{redis.address}"):
        sql("SELECT idgen_nextval('a')")
    redis.start()
    first = draw_eventually(sql, "a")

    redis.freeze()
    assert sql.value("SELECT idgen_nextval('a')") == first + 1
    with pytest.raises(MySQLError, match=f"idgen: .*{redis.address}"):
        sql("SELECT idgen_nextval('b')")
    redis.thaw()
    assert draw_eventually(sql, "b") >= 1


def test_a_session_that_locks_its_own_store_gets_an_error_and_no_deadlock(start):
    _, sql = start("store={own} timeout=1s")
    first = draw_eventually(sql, "a")
    sql("FLUSH TABLES WITH READ LOCK")
    assert sql.value("SELECT idgen_nextval('a')") == first + 1
    with pytest.raises(MySQLError, match="idgen: "):
        sql("SELECT idgen_nextval('b')")
    sql("UNLOCK TABLES")
    assert draw_eventually(sql, "b") >= 1


def test_ids_rise_across_a_shutdown_and_a_crash(start, cleanup):
    server, sql = start("store={own}")
    first = sql.value("SELECT idgen_nextval('a')")
    sql("SHUTDOWN")
    assert server.process.wait(60) == 0
    server.kill()
    second = cleanup(Session(server.start())).value("SELECT idgen_nextval('a')")
    server.kill()
    third = cleanup(Session(server.start())).value("SELECT idgen_nextval('a')")
    assert first < second < third


def test_the_first_draw_may_come_with_the_stack_nearly_full(start):
    _, sql = start("store={own}")

    def nested(depth, call):
        # Long sums nest to the left, so the call is the deepest part.
        return sql.value(f"SELECT {call}" + " + 0" * depth)

    fits, overruns = 1, 20_000
    while overruns - fits > 1:
        depth = (fits + overruns) // 2
        try:
            nested(depth, "RAND()")
            fits = depth
        except MySQLError as error:
            assert "stack overrun" in str(error)
            overruns = depth
    assert nested(fits - 5, "idgen_nextval('a')") == 1


def test_the_binary_log_holds_the_ids_unless_its_format_is_statement(start):
    _, sql = start("store={own}", "--log-bin=binlog", "--server-id=1")
    sql("CREATE TABLE t (id BIGINT)")

    def logged_as_call(binlog_format):
        sql(f"SET binlog_format = {binlog_format}")
        sql(f"INSERT INTO t VALUES (idgen_nextval('{binlog_format}'))")
        warned = any("unsafe" in message.lower() for *_, message in sql("SHOW WARNINGS"))
        events = [event for log, *_ in sql("SHOW BINARY LOGS") for event in sql("SHOW BINLOG EVENTS IN %s", log)]
        calls = [info for _, _, kind, *_, info in events if kind == "Query" and f"nextval('{binlog_format}')" in info]
        assert warned == bool(calls)
        return bool(calls)

    assert [logged_as_call(each) for each in ("ROW", "MIXED", "STATEMENT")] == [False, False, True]
