"""idgen_sqlite.so in the sqlite3 shell."""

import re

import pytest
from support.servers import SqlError

from .cases import BAD_CALLS, CONNECTIONS, ODD_NAMES, assert_shared_one_sequence, draw_beside
from .engines import sqlite, sqlite_shell

# Newer shells start in defensive mode, in which the pragma has no effect.
WRITABLE_SCHEMA = "\n.output /dev/null\n.dbconfig defensive off\n.output\nPRAGMA writable_schema = ON;"


@pytest.fixture
def config(tmp_path):
    return f"file:{tmp_path}/ids"


def test_a_connection_opens_its_own_config_in_place_of_the_environments(config, tmp_path):
    script = f"""
        SELECT idgen_setval('a', 500), idgen_nextval('a');
        SELECT idgen_open('file:{tmp_path}/other');
        SELECT idgen_nextval('a');"""
    assert sqlite(script, config=config) == ["500|501", "1", "1"]


def test_a_failed_open_keeps_the_generator(config):
    script = ".load idgen_sqlite\nSELECT idgen_nextval('a');\nSELECT idgen_open('stor=x');\nSELECT idgen_nextval('a');"
    done = sqlite_shell(script, config=config, options=())
    assert done.stdout.split() == ["1", "2"]
    assert re.search("idgen: .*stor.*store", done.stderr)


def test_unknown_names_take_no_room(config):
    script = ".load idgen_sqlite\nSELECT idgen_nextval('typo');\nSELECT idgen_setval('a', 5), idgen_nextval('a');"
    done = sqlite_shell(script, config=f"{config} create=false max_sequences=1", options=())
    assert done.stdout == "5|6\n" and "no such sequence" in done.stderr


@pytest.mark.parametrize(
    "call, cause",
    [
        ("idgen_nextval('a')", "idgen_open.*IDGEN_CONFIG"),
        ("idgen_open(NULL)", "config is NULL"),
        ("idgen_open('file:ids' || char(0))", "NUL byte"),
    ],
)
def test_a_missing_config_is_named(call, cause):
    with pytest.raises(SqlError, match=cause):
        sqlite(f"SELECT {call};")


@pytest.mark.parametrize("call, cause", BAD_CALLS, ids=lambda text: text[:40])
def test_a_bad_argument_is_an_error_that_names_it(config, call, cause):
    with pytest.raises(SqlError, match=f"idgen: .*{cause}"):
        sqlite(f"SELECT {call};", config=config)


@pytest.mark.parametrize("trusted", ["ON", "OFF"])
@pytest.mark.parametrize(
    "script",
    [
        "CREATE TABLE t (id, n); INSERT INTO t SELECT idgen_nextval('a'), value FROM generate_series(1, 2500);",
        """CREATE TABLE t (id INT PRIMARY KEY NOT NULL DEFAULT (idgen_nextval('a')), n);
           INSERT INTO t (n) SELECT value FROM generate_series(1, 2500);""",
        """CREATE TABLE t (id, n);
           CREATE TRIGGER numbering AFTER INSERT ON t BEGIN
             UPDATE t SET id = idgen_nextval('a') WHERE rowid = NEW.rowid;
           END;
           INSERT INTO t (n) SELECT value FROM generate_series(1, 2500);""",
    ],
    ids=["insert-select", "default", "trigger"],
)
def test_each_row_gets_a_new_id(config, tmp_path, script, trusted):
    ids = sqlite(f"PRAGMA trusted_schema = {trusted}; {script} SELECT id FROM t ORDER BY n;", config=config)
    assert ids == [str(id_) for id_ in range(1, 2501)]


@pytest.mark.parametrize("call", ["idgen_open('file:planted')", "idgen_setval('a', 99)"])
@pytest.mark.parametrize(
    "schema, use",
    [
        ("CREATE VIEW v AS SELECT {}", "SELECT * FROM v"),
        ("CREATE TABLE t (n, m DEFAULT ({}))", "INSERT INTO t (n) VALUES (1)"),
        ("CREATE TABLE t (n CHECK ({}))", "INSERT INTO t VALUES (1)"),
        ("CREATE TABLE t (n, m AS ({}))", "INSERT INTO t VALUES (1); SELECT m FROM t"),
        ("CREATE TABLE t (n); CREATE INDEX i ON t (n + {})", "INSERT INTO t VALUES (1)"),
        ("CREATE TABLE t (n); CREATE INDEX i ON t (n) WHERE {}", "INSERT INTO t VALUES (1)"),
        ("CREATE TABLE t (n); CREATE TRIGGER g AFTER INSERT ON t BEGIN SELECT {}; END", "INSERT INTO t VALUES (1)"),
    ],
    ids=["view", "default", "check", "generated", "index", "partial-index", "trigger"],
)
@pytest.mark.parametrize("read_first", [False, True], ids=["loaded-first", "schema-read-first"])
def test_a_schema_cannot_open_or_set(config, tmp_path, call, schema, use, read_first):
    # The schema is written directly, past SQLite's checks, as in a file that someone else made.
    rewrite = f"""UPDATE sqlite_master SET sql = replace(sql, 'abs(7)', '{call.replace("'", "''")}');"""
    sqlite(f"{schema.format('abs(7)')}; {WRITABLE_SCHEMA} {rewrite}", tmp_path / "db")

    first = "SELECT count(*) FROM sqlite_master;" if read_first else ""
    script = f"PRAGMA trusted_schema = ON; {first}\n.load idgen_sqlite\n{use};"
    done = sqlite_shell(script, tmp_path / "db", config, tmp_path)
    assert re.search("unsafe use of idgen_", done.stderr)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["db"]


@pytest.mark.parametrize("load", [".load idgen_sqlite", "SELECT 1 FROM t WHERE load_extension('idgen_sqlite');"])
def test_loading_leaves_a_transaction_and_the_settings_alone(config, load):
    script = f"""
        {WRITABLE_SCHEMA}
        BEGIN;
        CREATE TEMP TABLE t (id DEFAULT (idgen_nextval('a')));
        INSERT INTO t VALUES (7);\n{load}
        INSERT INTO t DEFAULT VALUES;
        COMMIT;
        SELECT group_concat(id) FROM t;
        PRAGMA writable_schema;"""
    done = sqlite_shell(script, config=config)
    assert (done.stderr, done.stdout.split()) == ("", ["7,1", "1"])


def test_setval_only_raises_and_is_exact_to_the_last_id(config):
    script = """
        SELECT idgen_setval('a', 9007199254740993), idgen_nextval('a');
        SELECT idgen_setval('a', 5), idgen_nextval('a') > 9007199254740994;
        SELECT idgen_setval('a', 9223372036854775806), idgen_nextval('a');"""
    expected = ["9007199254740993|9007199254740994", "5|1", "9223372036854775806|9223372036854775807"]
    assert sqlite(script, config=config) == expected


def test_setval_runs_for_each_row(config):
    script = """
        SELECT idgen_setval(column1, column2) FROM (VALUES ('a', 10), ('b', 20));
        SELECT idgen_nextval('a'), idgen_nextval('b');"""
    assert sqlite(script, config=config) == ["10", "20", "11|21"]


@pytest.mark.parametrize("encoding", ["UTF-8", "UTF-16"])
def test_odd_names_are_the_sequences_that_c_sees(config, shell, encoding):
    host = shell(config)
    for number, name in enumerate(ODD_NAMES, 1):
        host.advance(name, number * 100)
    draws = "".join(f"""SELECT idgen_nextval('{name.replace("'", "''")}');""" for name in ODD_NAMES)
    ids = sqlite(f"PRAGMA encoding = '{encoding}'; {draws}", config=config)
    assert ids == [str(number * 100 + 1) for number in range(1, len(ODD_NAMES) + 1)]


@pytest.mark.parametrize("insert", ["INSERT", "INSERT OR IGNORE"])
def test_a_failure_part_way_undoes_the_insert(config, tmp_path, insert):
    script = f"""
        CREATE TABLE t (id INTEGER PRIMARY KEY);
        {insert} INTO t SELECT idgen_nextval('a') FROM generate_series(1, 6);"""
    with pytest.raises(SqlError, match="idgen: .*max_id"):
        sqlite(script, tmp_path / "db", f"{config} max_id=5")
    assert sqlite("SELECT count(*) FROM t;", tmp_path / "db") == ["0"]


def test_closing_a_connection_ends_its_threads(config):
    reopen = ".open :memory:\n.load idgen_sqlite\n.load idgen_sqlite\nSELECT idgen_nextval('a');\n"
    threads = "SELECT count(*) - 1 FROM fsdir('/proc/self/task') WHERE name NOT GLOB '/proc/self/task/*/*';"
    *ids, left = map(int, sqlite(f"{reopen * 50}.open :memory:\n{threads}", config=config))
    assert ids == sorted(set(ids)) and len(ids) == 50
    assert left < 10


def test_16_connections_and_a_c_process_share_a_sequence(redis, database, shell, tmp_path):
    config = f"store={redis.url} ledger={database} step=50 max_step=500 timeout=60s"
    table = "CREATE TABLE t (id INT NOT NULL DEFAULT (idgen_nextval('orders')), n)"
    sqlite(f"PRAGMA journal_mode = WAL; {table};", tmp_path / "db")
    script = "PRAGMA synchronous = OFF;" + "INSERT INTO t (n) SELECT value FROM generate_series(1, 200);" * 10

    drawn = draw_beside(lambda _: sqlite(script, tmp_path / "db", config), shell(config), "orders")

    inserted = [int(id_) for id_ in sqlite("SELECT id FROM t;", tmp_path / "db")]
    assert len(inserted) == CONNECTIONS * 2000
    assert_shared_one_sequence(inserted, drawn)


def test_a_derived_column_draws_at_each_use_and_a_scalar_subquery_once_as_random_does(config):
    script = """
        CREATE TABLE t (n); INSERT INTO t VALUES (1), (2);
        SELECT id, id, r = r FROM (SELECT idgen_nextval('a') AS id, random() AS r FROM t) AS d;
        SELECT (SELECT idgen_nextval('b')) FROM t;
        SELECT count(DISTINCT (SELECT random())) FROM t;"""
    assert sqlite(script, config=config) == ["1|2|0", "3|4|0", "1", "1", "1"]
