"""idgen_mysql.so in a server that is its own ledger. $IDGEN_TEST_MYSQLD runs these on Oracle's MySQL."""

import itertools
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest
from pymysql import MySQLError
from pymysql.constants import ER
from support.common import wait_until
from support.servers import Redis

from .cases import BAD_CALLS, CONNECTIONS, ODD_NAMES, assert_shared_one_sequence, draw_beside
from .engines import PluginServer, Session

LAST_ID = 2**63 - 1
ROWS = 500


@pytest.fixture(scope="module")
def server():
    with Redis() as redis, PluginServer(f"store={redis.url} ledger={{own}} step=50 max_step=500 timeout=60s") as server:
        yield server.create_functions()


@pytest.fixture
def schema(server):
    return server.new_database()


@pytest.fixture
def sql(server, schema, cleanup):
    """A session in a new database, with the table `numbers`."""
    session = cleanup(Session(server, schema))
    session("SET sql_mode = ''")  # The mode in which an insert turns NULL into 0.
    session.fill("numbers", ROWS)
    return session


@pytest.fixture
def name():
    return uuid.uuid4().hex


# Ways to fill the column t.id with ROWS IDs, by the last statement of each.
WRITES = {
    "insert-select": ["INSERT INTO t (id) SELECT {draw} FROM numbers"],
    "insert-ignore": ["INSERT IGNORE INTO t (id) SELECT {draw} FROM numbers"],
    "replace": ["REPLACE INTO t (id) SELECT {draw} FROM numbers"],
    "values": ["INSERT INTO t (id) VALUES " + ", ".join(["({draw})"] * ROWS)],
    "join": ["INSERT INTO t (id) SELECT {draw} FROM numbers a JOIN numbers b ON a.n <= 2 AND b.n <= 250 ORDER BY b.n"],
    "derived": ["INSERT INTO t (id) SELECT id FROM (SELECT {draw} AS id FROM numbers) AS d"],
    "subquery": ["INSERT INTO t (id) SELECT (SELECT {draw}) FROM numbers"],
    "coalesce": ["INSERT INTO t (id) SELECT COALESCE({draw}, 0) FROM numbers"],
    "prepared": ['PREPARE s FROM "INSERT INTO t (id) SELECT {draw} FROM numbers"', "EXECUTE s"],
    "view": ["CREATE VIEW v AS SELECT {draw} AS id FROM numbers", "INSERT INTO t (id) SELECT id FROM v"],
    "function": ["CREATE FUNCTION f() RETURNS BIGINT RETURN {draw}", "INSERT INTO t (id) SELECT f() FROM numbers"],
    "trigger": [
        "CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW SET NEW.id = {draw}",
        "INSERT INTO t (n) SELECT n FROM numbers",
    ],
    "update": ["INSERT INTO t SELECT -n, n FROM numbers", "UPDATE IGNORE t SET id = {draw}"],
    "create-select": ["DROP TABLE t", "CREATE TABLE t SELECT {draw} AS id FROM numbers"],
}


def prepare_write(sql, way, name, engine="InnoDB"):
    *setup, write = (statement.format(draw=f"idgen_nextval('{name}')") for statement in WRITES[way])
    for statement in [f"CREATE TABLE t (id BIGINT NOT NULL, n INT) ENGINE = {engine}", *setup]:
        sql(statement)
    return write


@pytest.mark.parametrize("way", WRITES)
def test_each_row_gets_a_new_id_from_a_constant_name(sql, name, way):
    sql(prepare_write(sql, way, name))
    assert sql.column("SELECT id FROM t ORDER BY id") == list(range(1, ROWS + 1))


@pytest.mark.parametrize("engine", ["InnoDB", "MyISAM"])
@pytest.mark.parametrize("way", WRITES)
def test_a_failure_part_way_fails_the_statement_and_writes_no_null_or_0(sql, name, way, engine):
    sql("SELECT idgen_setval(%s, %s)", name, LAST_ID - 3)
    write = prepare_write(sql, way, name, engine)
    with pytest.raises(MySQLError, match="1105.*idgen: .*max_id"):
        sql(write)
    sql("CREATE TABLE IF NOT EXISTS t (id BIGINT)")
    assert sql("SELECT id FROM t WHERE id IS NULL OR id = 0") == []


@pytest.mark.parametrize("call, cause", BAD_CALLS, ids=lambda text: text[:40])
def test_a_bad_argument_is_an_error_that_names_it(sql, call, cause):
    sql("CREATE TABLE t (id BIGINT AUTO_INCREMENT PRIMARY KEY)")
    with pytest.raises(MySQLError, match=f"idgen: .*{cause}"):
        sql(f"INSERT IGNORE INTO t VALUES ({call})")
    assert sql("SELECT * FROM t") == []


@pytest.mark.parametrize("call", ["idgen_nextval()", "idgen_nextval('a', 1)", "idgen_setval('a')", "idgen_setval()"])
def test_a_wrong_argument_count_shows_the_usage(sql, call):
    with pytest.raises(MySQLError, match=r"usage: idgen_\w+\(name"):
        sql(f"SELECT {call}")


def test_a_prepared_statement_and_a_trigger_work_again_after_a_failure(sql, name):
    sql("CREATE TABLE t (id BIGINT, drawn BIGINT, name TEXT)")
    sql("CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW SET NEW.id = idgen_nextval(NEW.name)")
    sql("PREPARE s FROM 'INSERT INTO t (drawn, name) VALUES (idgen_nextval(?), ?)'")
    sql("SET @good = %s, @bad = ''", name)
    for names in ("@bad, @good", "@good, @bad"):
        with pytest.raises(MySQLError, match="idgen: "):
            sql(f"EXECUTE s USING {names}")
    sql("EXECUTE s USING @good, @good")
    assert sql("SELECT drawn, id FROM t") == [(2, 3)]


def test_a_column_default_works_in_mariadb_even_past_drop_function_and_mysql_refuses_it(server, sql, name):
    create = f"CREATE TABLE t (id BIGINT NOT NULL DEFAULT (idgen_nextval('{name}')), n INT)"
    if server.oracle:
        with pytest.raises(MySQLError, match="(?i)default"):
            sql(create)
        return
    sql(create)
    sql("INSERT INTO t (n) VALUES (1), (2)")
    server.drop_functions()
    try:
        sql("INSERT INTO t (n) VALUES (3)")
        sql("FLUSH TABLES")
        with pytest.raises(MySQLError, match="idgen_nextval"):
            sql("SELECT * FROM t")
    finally:
        server.create_functions()
    sql("INSERT INTO t (n) VALUES (4)")
    sql("SELECT idgen_setval(%s, %s)", name, LAST_ID)
    with pytest.raises(MySQLError, match="idgen: .*max_id"):
        sql("INSERT IGNORE INTO t (n) VALUES (5)")
    assert sql.column("SELECT id FROM t") == [1, 2, 3, 4]


def test_the_name_may_change_from_row_to_row(sql, name):
    ids = sql.column("SELECT idgen_nextval(CONCAT(%s, n MOD 2)) FROM numbers WHERE n <= 6 ORDER BY n", name)
    assert ids == [1, 1, 2, 2, 3, 3]


def test_setval_only_raises_and_is_exact_to_the_last_id(sql, name):
    def set_then_draw(floor):
        assert sql.value("SELECT idgen_setval(%s, %s)", name, floor) == floor
        return sql.value("SELECT idgen_nextval(%s)", name)

    assert set_then_draw(2**53 + 1) == 2**53 + 2
    assert set_then_draw(5) > 2**53 + 2
    assert set_then_draw(LAST_ID - 1) == LAST_ID


def test_setval_takes_the_result_of_an_aggregate(sql, name):
    assert sql.value("SELECT idgen_setval(%s, MAX(n)) FROM numbers", name) == ROWS
    assert sql.value("SELECT idgen_nextval(%s)", name) == ROWS + 1


def test_odd_names_are_the_sequences_that_c_sees(server, sql, shell):
    host = shell(server.env["IDGEN_CONFIG"])
    for number, name in enumerate(ODD_NAMES, 1):
        host.advance(name, number * 100)
        assert sql.value("SELECT idgen_nextval(%s)", name) == number * 100 + 1


def test_a_rollback_does_not_take_back_the_lease(sql, name):
    sql("BEGIN")
    drawn = sql.value("SELECT idgen_nextval(%s)", name)
    sql("ROLLBACK")
    assert sql.value("SELECT value FROM ids.idgen_sequence WHERE name = %s", name) >= drawn


def test_16_connections_and_a_c_process_share_a_sequence(server, schema, sql, shell, name):
    sql("CREATE TABLE t (id BIGINT NOT NULL)")

    def insert(_):
        with Session(server, schema) as session:
            for _ in range(10):
                session("INSERT INTO t SELECT idgen_nextval(%s) FROM numbers", name)

    drawn = draw_beside(insert, shell(server.env["IDGEN_CONFIG"]), name)

    inserted = sql.column("SELECT id FROM t")
    assert len(inserted) == CONNECTIONS * 10 * ROWS
    assert_shared_one_sequence(inserted, drawn)


def test_dropping_the_functions_while_they_run_harms_nothing(server, schema, sql, name):
    drawn = []

    def draw_until_dropped():
        with Session(server, schema) as session, pytest.raises(MySQLError) as dropped:
            while True:
                drawn.extend(session.column("SELECT idgen_nextval(%s) FROM numbers", name))
        return dropped.value.args[0]

    for _ in range(20):
        enough = len(drawn) + 4 * ROWS
        # The statements end first: MySQL loses any function that is created again while its old self runs.
        with ThreadPoolExecutor() as threads:
            drawers = [threads.submit(draw_until_dropped) for _ in range(4)]
            try:
                wait_until(lambda enough=enough: len(drawn) >= enough)
            finally:
                server.drop_functions()
        server.create_functions()
        assert {drawer.result() for drawer in drawers} <= {ER.SP_DOES_NOT_EXIST, ER.CANT_FIND_UDF}
    assert len(set(drawn)) == len(drawn)


def test_the_buffer_outlives_drop_function(server, sql, name):
    for expected in range(1, 6):
        assert sql.value("SELECT idgen_nextval(%s)", name) == expected
        server.drop_functions()
        server.create_functions()


@pytest.mark.parametrize("returns", ["STRING", "DECIMAL"])
def test_a_wrong_return_type_is_an_error_and_not_a_crash(server, sql, returns):
    server.drop_functions()
    server.create_functions(returns)
    try:
        for call, use in itertools.product(["idgen_nextval('a')", "idgen_setval('a', 5)"], ["{}", "{} + 1", "HEX({})"]):
            with pytest.raises(MySQLError, match="RETURNS INTEGER"):
                sql(f"SELECT {use.format(call)}")
    finally:
        server.drop_functions()
        server.create_functions()


def test_a_derived_column_draws_at_each_use(sql, name):
    rows = sql(f"SELECT id, id FROM (SELECT idgen_nextval('{name}') AS id FROM numbers WHERE n <= 2) AS d")
    assert rows == [(1, 2), (3, 4)]
