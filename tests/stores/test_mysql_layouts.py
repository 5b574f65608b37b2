"""Other systems' tables, used in place."""

import functools

import pytest
from support.common import wait_until
from support.every_kind import assert_every_kind_works
from support.idgen_command import listed, run
from support.load import SMALL_LEASES, Load, assert_side_by_side, failure_of
from support.snippets import snippets

COLUMNS = {
    "leaf": """leaf_alloc (
        biz_tag VARCHAR(128) NOT NULL DEFAULT '' PRIMARY KEY, max_id BIGINT NOT NULL DEFAULT 1, step INT NOT NULL,
        description VARCHAR(256), update_time TIMESTAMP NOT NULL DEFAULT NOW() ON UPDATE NOW()) CHARSET utf8mb4""",
    "tinyid": """tiny_id_info (
        id BIGINT UNSIGNED AUTO_INCREMENT PRIMARY KEY, biz_type VARCHAR(63) NOT NULL UNIQUE, begin_id BIGINT NOT NULL,
        max_id BIGINT NOT NULL, step INT, delta INT NOT NULL DEFAULT 1, remainder INT NOT NULL DEFAULT 0,
        create_time TIMESTAMP NOT NULL DEFAULT '2010-01-01', update_time TIMESTAMP NOT NULL DEFAULT '2010-01-01',
        version BIGINT NOT NULL DEFAULT 0) CHARSET utf8mb3""",
    "cosid": """cosid (
        name VARCHAR(100) PRIMARY KEY, last_max_id BIGINT UNSIGNED NOT NULL, last_fetch_time BIGINT NOT NULL)
        CHARSET utf8mb4""",
    "sequenceinfo": "sequenceinfo (name VARCHAR(50) PRIMARY KEY, value BIGINT) CHARSET utf8mb4",
}
ROWS = {
    "leaf": "INSERT INTO leaf_alloc (biz_tag, max_id, step) VALUES ('orders', {}, 7)",
    "tinyid": "INSERT INTO tiny_id_info (biz_type, begin_id, max_id, step) VALUES ('orders', 0, {}, 7)",
    "cosid": "INSERT INTO cosid VALUES ('orders', {}, 0)",
    "sequenceinfo": "INSERT INTO sequenceinfo VALUES ('orders', {})",
}


@pytest.fixture
def sql(shared_mariadb, database):
    return lambda text: shared_mariadb.sql(text, database)


@pytest.fixture
def open_table(shell, database, sql):
    """open_table(layout, number) makes the layout's table, with a row "orders" if given its number, and a host."""

    def make(layout, number=None, settings="step=100"):
        sql(f"CREATE TABLE IF NOT EXISTS {COLUMNS[layout]}; {'' if number is None else ROWS[layout].format(number)}")
        return shell(f"store={database}?layout={layout} {settings}")

    return make


def lease_as_leaf(sql):
    """Leaf adds the step and reads the row in one transaction, and issues from max_id - step up to max_id - 1."""
    [(max_id, step)] = sql("""BEGIN; UPDATE leaf_alloc SET max_id = max_id + step WHERE biz_tag = 'orders';
        SELECT max_id, step FROM leaf_alloc WHERE biz_tag = 'orders'; COMMIT""")
    return range(int(max_id) - int(step), int(max_id))


def lease_as_tinyid(sql):
    """tinyid reads the row, swaps in a new max_id if nothing has changed, and issues what lies above the old one."""
    [row] = sql("""
        SELECT id, max_id, step, version, delta, remainder INTO @id, @max, @step, @version, @delta, @remainder
            FROM tiny_id_info WHERE biz_type = 'orders';
        UPDATE tiny_id_info SET max_id = @max + @step, update_time = NOW(), version = version + 1
            WHERE id = @id AND max_id = @max AND version = @version AND biz_type = 'orders';
        SELECT @max, @step, @delta, @remainder, ROW_COUNT()""")
    max_id, step, delta, remainder, swapped = map(int, row)
    return list(tinyid_issues(max_id, max_id + step, delta, remainder)) if swapped else []


def tinyid_issues(old_max_id, max_id, delta, remainder):
    """tinyid moves back to the last number that has the row's remainder, and adds delta for each ID."""
    return range(old_max_id - (old_max_id - remainder) % delta + delta, max_id + 1, delta)


OLD_NODES = {"leaf": lease_as_leaf, "tinyid": lease_as_tinyid}


@pytest.mark.parametrize(
    ("layout", "number", "first"),
    [
        ("leaf", 500, 500),
        ("leaf", 1, 1),
        ("leaf", 0, 1),
        ("tinyid", 500, 501),
        ("cosid", 500, 501),
        ("cosid", 2**53, 2**53 + 1),
        ("sequenceinfo", 500, 501),
    ],
)
def test_the_number_keeps_its_meaning(open_table, layout, number, first):
    assert open_table(layout, number).next("orders") == first
    assert open_table(layout).next("orders") == first + 100


@pytest.mark.parametrize("layout", OLD_NODES)
def test_an_old_node_goes_on_from_a_row_that_idgen_made(open_table, sql, layout):
    assert open_table(layout).next("orders") == 1
    assert list(OLD_NODES[layout](sql)) == list(range(101, 1101))
    assert open_table(layout).next("orders") == 1101


@pytest.mark.parametrize("layout", OLD_NODES)
def test_old_and_new_nodes_draw_side_by_side(open_table, sql, layout):
    def lease():
        return wait_until(lambda: OLD_NODES[layout](sql))

    assert_side_by_side(open_table(layout, 1, SMALL_LEASES), "orders", lease)


@pytest.mark.parametrize("layout", COLUMNS)
def test_a_layout_serves_as_a_ledger(open_table, shell, redis, database, layout):
    first = open_table(layout, 500).next("orders")
    assert shell(f"store={redis.url} ledger={database}?layout={layout}").next("orders") == first + 100


@pytest.mark.parametrize("layout", COLUMNS)
def test_another_systems_table_is_never_made(shell, database, sql, layout):
    assert "?layout=" in failure_of("CONFIG", shell, f"{database}?layout={layout}")
    assert sql("SHOW TABLES") == []


@pytest.mark.parametrize(("delta", "remainder", "offset"), [(2, 1, 1), (2, 0, 2), (7, 3, 3)])
@pytest.mark.parametrize("ours", ["", "increment=14 offset=3", "increment=2 offset={other}"])
def test_a_tinyid_row_with_another_share_is_refused_with_the_section_to_add(
    open_table, sql, delta, remainder, offset, ours
):
    host = open_table("tinyid", 500, ours.format(other=1 + offset % 2))
    sql(f"UPDATE tiny_id_info SET delta = {delta}, remainder = {remainder}")
    section = failure_of("CONFIG", host.next, "orders").partition("the section ")[2]
    assert section == f"[orders] increment={delta} offset={offset}"
    assert sql("SELECT max_id, version FROM tiny_id_info") == [("500", "0")]
    assert open_table("tinyid", None, section).draw("orders", 3) == list(tinyid_issues(500, 600, delta, remainder))[:3]


@pytest.mark.parametrize(("delta", "remainder"), [(0, 0), (-2, 1), (2, 2), (3, -1)])
def test_a_tinyid_row_whose_share_makes_no_sense_is_refused(open_table, sql, delta, remainder):
    host = open_table("tinyid", 500, "increment=2 offset=2")
    sql(f"UPDATE tiny_id_info SET delta = {delta}, remainder = {remainder}")
    assert "no ID fits" in failure_of("CONFIG", host.next, "orders")


def test_a_tinyid_row_that_shares_its_range_is_not_sealed_for_a_kind(open_table, sql, database):
    host = open_table("tinyid", 500, "[orders] kind=time")
    sql("UPDATE tiny_id_info SET delta = 2, remainder = 1")
    assert "make it a counter" in run(f"{database}?layout=tinyid [orders] kind=time", "check")[1]
    assert "make it a counter" in failure_of("CONFIG", host.next, "orders")
    assert lease_as_tinyid(sql) == [501, 503, 505, 507]


def test_tinyid_and_idgen_draw_side_by_side_in_two_databases(shell, shared_mariadb):
    ids = []
    for offset in (1, 2):
        database = shared_mariadb.new_database()
        sql = functools.partial(shared_mariadb.sql, database=database)
        sql(f"CREATE TABLE {COLUMNS['tinyid']}; {ROWS['tinyid'].format(1)}")
        sql(f"UPDATE tiny_id_info SET delta = 2, remainder = {offset % 2}")
        host = shell(f"{database}?layout=tinyid {SMALL_LEASES} [orders] increment=2 offset={offset}")
        with Load([host], "orders") as load:
            for _ in range(10):
                ids += wait_until(functools.partial(lease_as_tinyid, sql))
                load.progress(10)
        ids += load.ids
    assert len(set(ids)) == len(ids)


def test_a_new_tinyid_row_gets_the_share_and_tinyid_goes_on_from_it(open_table, sql):
    assert open_table("tinyid", None, "step=10 prefetch=0% runway=0s increment=3 offset=3").draw("orders", 2) == [3, 6]
    assert sql("SELECT max_id, delta, remainder FROM tiny_id_info") == [("30", "3", "0")]
    assert lease_as_tinyid(sql)[:2] == [33, 36]


def test_the_command_reads_and_raises_any_tinyid_row_and_check_compares_its_share(open_table, sql, database, tmp_path):
    open_table("tinyid", 500)
    sql("UPDATE tiny_id_info SET delta = 2, remainder = 1")
    config, section = f"{database}?layout=tinyid", "[orders] increment=2 offset=1"
    assert run(config, "advance", "orders", "600")[0] == 0 and listed(config) == {"orders": 600}
    status, report = run(config, "check")
    assert status == 1 and section in report
    assert run(f"{config} {section}", "check")[0] == 0 and listed(config) == {"orders": 600}

    run(f"file:{tmp_path}", "advance", "orders", "700")
    run(f"file:{tmp_path}", "advance", "new", "5")
    assert run(f"{config} mirror=file:{tmp_path} [new] increment=4 offset=3", "repair")[0] == 0
    rows = sql("SELECT biz_type, max_id, delta, remainder FROM tiny_id_info ORDER BY id")
    assert rows == [("orders", "700", "2", "1"), ("new", "5", "4", "3")]


@pytest.mark.parametrize("trigger", [False, True])
@pytest.mark.parametrize("layout", COLUMNS)
def test_every_kind_works_in_every_layout(database, sql, layout, trigger):
    sql(f"CREATE TABLE {COLUMNS[layout]}; {ROWS[layout].format(500)}")
    if trigger:
        sql(f"CREATE TRIGGER audit BEFORE UPDATE ON {COLUMNS[layout].split()[0]} FOR EACH ROW SET @seen = 1")
    assert_every_kind_works(f"{database}?layout={layout}")


@pytest.mark.parametrize(
    "collation", ["utf8mb4_bin", "utf8mb4_unicode_ci", "utf8mb4_unicode_520_ci", "latin1_swedish_ci", "gbk_chinese_ci"]
)
def test_a_collation_tells_own_marks_from_names_that_look_like_them(database, sql, collation):
    sql(f"CREATE TABLE sequenceinfo (name VARCHAR(50) COLLATE {collation} PRIMARY KEY, value BIGINT)")
    sql("INSERT INTO sequenceinfo VALUES ('users count', 7), ('userscount', 7), ('users settings', 7)")
    assert_every_kind_works(f"{database}?layout=sequenceinfo")
    assert sql("SELECT COUNT(*) FROM sequenceinfo WHERE value = 7") == [("3",)]


def test_a_name_column_with_no_room_for_own_marks_is_refused_before_the_name_is_sealed(open_table):
    host = open_table("sequenceinfo", None, "kind=time")
    assert host.next("é" * 36) > 2**50
    assert "it holds 50, and they need 51" in failure_of("INVALID", host.next, "é" * 37)
    assert open_table("sequenceinfo").next("é" * 37) == 1


def test_leafs_last_number_stands_for_a_range_that_is_used_up(open_table, sql, database):
    host = open_table("leaf", 2**63 - 3)
    assert host.draw("orders", 3) == [2**63 - 3, 2**63 - 2, 2**63 - 1]
    failure_of("EXHAUSTED", open_table("leaf").next, "orders")
    host.advance("new", 2**63 - 1)
    assert sql("SELECT max_id FROM leaf_alloc") == [(str(2**63 - 1),)] * 2
    assert listed(f"{database}?layout=leaf") == {"new": 2**63 - 1, "orders": 2**63 - 1}


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("x" * 64, "too narrow"),
        ("x" * 63 + " ", "space"),
        ("🙂", "too narrow"),
        ("Orders", "cannot tell"),
        ("órders", "cannot tell"),
        ("orders ", "cannot tell"),
    ],
)
def test_a_name_that_the_column_would_change_is_refused(open_table, sql, name, cause):
    assert cause in failure_of("INVALID", open_table("tinyid", 500).next, name)
    assert sql("SELECT biz_type, max_id FROM tiny_id_info") == [("orders", "500")]


def test_a_name_beyond_ascii_is_stored_as_text(open_table, sql):
    assert [open_table("tinyid").next("订单") for _ in range(2)] == [1, 101]
    assert sql("SELECT biz_type FROM tiny_id_info") == [("订单",)]


@pytest.mark.parametrize("number", ["NULL", -1])
def test_a_row_that_holds_no_mark_is_refused(open_table, number):
    assert str(number) in failure_of("CORRUPT", open_table("sequenceinfo", number).next, "orders")


def test_a_mark_that_outgrows_its_column_is_refused(shell, database, sql):
    sql("CREATE TABLE old (name VARCHAR(50) PRIMARY KEY, value INT); INSERT INTO old VALUES ('orders', 2147483640)")
    config = f"store={database}?layout=sequenceinfo&table=old"
    assert "too narrow" in failure_of("CONFIG", shell(config).next, "orders")
    host = shell(f"{config} max_id=2147483647")
    assert host.draw("orders", 7) == list(range(2147483641, 2147483648))
    failure_of("EXHAUSTED", host.next, "orders")


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ("name VARCHAR(50), value BIGINT", "not unique"),
        ("name VARCHAR(50), value BIGINT, PRIMARY KEY (name, value)", "not unique"),
        ("name VARCHAR(50) PRIMARY KEY, value DOUBLE", "BIGINT"),
        ("name VARCHAR(50) PRIMARY KEY, value VARCHAR(20)", "BIGINT"),
        ("name BINARY(50) PRIMARY KEY, value BIGINT", "VARBINARY"),
        ("name INT PRIMARY KEY, value BIGINT", "VARBINARY"),
        ("name VARCHAR(50) PRIMARY KEY, current_value BIGINT", "no column value"),
    ],
)
def test_a_table_that_cannot_hold_marks_is_refused_at_init(shell, database, sql, columns, cause):
    sql(f"CREATE TABLE sequenceinfo ({columns})")
    assert cause in failure_of("CONFIG", shell, f"{database}?layout=sequenceinfo")


def test_a_new_row_that_needs_more_columns_is_refused(shell, database, sql):
    sql("CREATE TABLE sequenceinfo (name VARCHAR(50) PRIMARY KEY, value BIGINT, owner INT NOT NULL)")
    assert "owner" in failure_of("CONFIG", shell(f"{database}?layout=sequenceinfo").next, "orders")


def test_an_auto_increment_column_is_taken_over_by_advance(shell, database, sql):
    sql("CREATE TABLE orders (id BIGINT AUTO_INCREMENT PRIMARY KEY); INSERT INTO orders VALUES (), (), ()")
    sql("DELETE FROM orders WHERE id = 3")
    [read_counter] = snippets("docs/guides/replacing.md", "sql")
    shell(database).advance("orders", int(sql(read_counter)[-1][0]))
    assert shell(f"store={database} create=false").next("orders") == 4
