"""Both plugins on each kind of sequence. $IDGEN_TEST_MYSQLD runs the server's part on Oracle's MySQL."""

import re

import pytest
from pymysql import MySQLError
from support.common import ROOT
from support.servers import SqlError

from .engines import PluginServer, Session, sqlite

KINDS = (ROOT / "tests/bindings/kinds.conf").read_text()
ROWS = 20
NUMBERS = {
    "plain": r"\d\d?",
    "strict": r"\d\d?",
    "share": r"\d\d3",
    "time": r"\d{18,19}",
    "scrambled": r"\d{8}",
    "daily": r"\d{6}000000\d\d",
}
TEXTS = NUMBERS | {
    "label": r"订单🙂-\d{6}",
    "invoice": r"发票/\d{4}/\d{5}",
    "uuid": "[-0-9a-f]{36}",
    "long": r"x{117}🙂\d{6}",
}
DRAWS = {f"idgen_nextval('{name}')": shape for name, shape in NUMBERS.items()}
DRAWS |= {f"idgen_nexttext('{name}')": shape for name, shape in TEXTS.items()}
DECODED = {
    "'inv-acme', 'acme/2026-27/0007  '": '{"kind":"counter","n":7,"period":"2026"}',
    "'label', '订单🙂-000012'": '{"kind":"counter","id":12,"n":12}',
    "'label', 12": '{"kind":"counter","n":12}',
    "'label', NULL": "none",
}
NOT_DECODED = {
    "'label', '12'": "too short",
    "'label', ''": "too short",
    "'plain', 1.5": "not a digit",
    "'plain', -1": "at least 1",
    "'plain', x'3100'": "NUL byte",
    f"'plain', '{'1' * 1025}'": "longer than any",
    "NULL, 1": "name is NULL",
}


def assert_new_in_each_row(drawn, shape):
    assert len(set(drawn)) == ROWS and all(re.fullmatch(shape, each) for each in drawn), drawn


@pytest.fixture
def config(tmp_path):
    return f"store=file:{tmp_path}/ids\n{KINDS}"


@pytest.fixture(scope="module")
def server():
    with PluginServer("store={own} timeout=60s\n" + KINDS.replace("{", "{{").replace("}", "}}")) as server:
        yield server.create_functions()


@pytest.fixture
def sql(server, cleanup):
    session = cleanup(Session(server, server.new_database()))
    session.fill("numbers", ROWS)
    return session


@pytest.mark.parametrize("draw", DRAWS)
def test_sqlite_draws_every_kind(config, draw):
    rows = f"WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < {ROWS})"
    assert_new_in_each_row(sqlite(f"{rows} SELECT {draw} FROM numbers;", config=config), DRAWS[draw])


@pytest.mark.parametrize("encoding", ["UTF-8", "UTF-16le"])
def test_sqlites_text_is_text_in_any_encoding_and_may_be_a_default(config, encoding):
    script = f"""PRAGMA encoding = '{encoding}'; PRAGMA trusted_schema = OFF;
        CREATE TABLE t (id DEFAULT (idgen_nexttext('label')));
        INSERT INTO t DEFAULT VALUES;
        SELECT id, typeof(id), length(id) FROM t;"""
    assert sqlite(script, config=config) == ["订单🙂-000001|text|10"]


def test_sqlite_names_text_where_there_is_no_number(config):
    with pytest.raises(SqlError, match="idgen: .*next_?text"):
        sqlite("SELECT idgen_nextval('invoice');", config=config)


@pytest.mark.parametrize("draw", DRAWS)
def test_the_server_draws_every_kind(sql, draw):
    sql("CREATE TABLE t (id VARCHAR(127) CHARACTER SET utf8mb4)")
    sql(f"INSERT INTO t SELECT {draw} FROM numbers")
    assert_new_in_each_row(sql.column("SELECT id FROM t"), DRAWS[draw])


def test_text_is_utf8mb4_in_mysql_and_binary_in_mariadb(server, sql):
    charset, drawn = sql("SELECT CHARSET(idgen_nexttext('label')), idgen_nexttext('label')")[0]
    assert (charset, type(drawn)) == (("utf8mb4", str) if server.oracle else ("binary", bytes))


def test_converted_text_is_right_in_a_column_of_another_character_set(sql):
    sql("CREATE TABLE t (id VARCHAR(30) CHARACTER SET gbk)")
    sql("INSERT INTO t SELECT CONVERT(idgen_nexttext('invoice') USING utf8mb4) FROM numbers")
    assert_new_in_each_row(sql.column("SELECT id FROM t"), TEXTS["invoice"])


def test_two_calls_in_a_row_keep_their_own_text(sql):
    both = "CONCAT(idgen_nexttext('left'), '-', idgen_nexttext('left'))"
    assert sql.value(f"SELECT CONVERT({both} USING utf8mb4)") == "1-2"


def test_a_column_that_the_server_sizes_holds_the_longest_text(sql):
    sql("CREATE TABLE t SELECT idgen_nexttext('long') AS id FROM numbers")
    assert_new_in_each_row(sql.column("SELECT CONVERT(id USING utf8mb4) FROM t"), TEXTS["long"])


def test_a_failure_fails_the_statement_and_a_prepared_one_works_again(sql):
    sql("CREATE TABLE t (id VARCHAR(30) NOT NULL)")
    sql("PREPARE s FROM 'INSERT IGNORE INTO t VALUES (idgen_nexttext(?))'")
    sql("SET @good = 'prepared', @bad = ''")
    with pytest.raises(MySQLError, match="idgen: "):
        sql("EXECUTE s USING @bad")
    sql("EXECUTE s USING @good")
    assert sql.column("SELECT id FROM t") == ["1"]
    with pytest.raises(MySQLError, match="idgen: .*next_?text"):
        sql("SELECT idgen_nextval('invoice')")
    with pytest.raises(MySQLError, match=r"usage: idgen_nexttext\(name"):
        sql("SELECT idgen_nexttext()")


@pytest.mark.parametrize("returns", ["INTEGER", "REAL", "DECIMAL"])
def test_a_wrong_return_type_for_text_does_not_crash_the_server(server, sql, returns):
    server.drop_functions()
    server.create_functions(returns)
    try:
        for use in ["{}", "{} + 1", "HEX({})"]:
            statement = "SELECT " + use.format("idgen_nexttext('long')")
            if returns == "DECIMAL" and not server.oracle:
                assert len(sql(statement)) == 1
            else:
                with pytest.raises(MySQLError, match="RETURNS STRING|RETURN type STRING"):
                    sql(statement)
    finally:
        server.drop_functions()
        server.create_functions()


def test_sqlite_decodes_an_integer_as_an_id_and_a_text_by_its_format(config):
    script = "".join(f"SELECT ifnull(idgen_decode({arguments}), 'none');" for arguments in DECODED)
    assert sqlite(script, config=config) == list(DECODED.values())
    for arguments, cause in NOT_DECODED.items():
        with pytest.raises(SqlError, match=f"idgen: .*{cause}"):
            sqlite(f"SELECT idgen_decode({arguments});", config=config)


def test_decoding_takes_no_place_among_the_sequences(config):
    script = "SELECT idgen_decode('a', 1) = idgen_decode('b', 1), idgen_nextval('c');"
    assert sqlite(script, config=f"max_sequences=1 {config}") == ["1|1"]


def test_the_server_decodes_an_integer_as_an_id_and_a_text_by_its_format(sql):
    for arguments, parts in DECODED.items():
        assert sql.value(f"SELECT IFNULL(CONVERT(idgen_decode({arguments}) USING utf8mb4), 'none')") == parts
    for arguments, cause in NOT_DECODED.items():
        with pytest.raises(MySQLError, match=f"idgen: .*{cause}"):
            sql(f"SELECT idgen_decode({arguments})")
    sql("CREATE TABLE t SELECT idgen_decode('uuid', idgen_nexttext('uuid')) AS parts FROM numbers")
    assert_new_in_each_row(
        sql.column("SELECT JSON_EXTRACT(CONVERT(parts USING utf8mb4), '$.id') FROM t"), NUMBERS["time"]
    )
