"""Every kind on every real store, and with the front store down."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from support.every_kind import rows
from support.hosts import Failure

NOON = 1_798_200_000_000  # 2026-12-25T12:00:00Z
DAY = 86_400_000
KEY = "key=0123456789abcdef"
KINDS = {
    "share": "start=100 increment=10 offset=3 step=7",
    "strict": "order=strict",
    "time": "kind=time slots=0-3",
    "scrambled": f"kind=scrambled {KEY} start=10000000 max_id=99999999 step=7",
    "daily": "format={date:%y%m%d}{n:8} reset=day step=7",
}
SECTIONS = " ".join(f"[{name}] {keys}" for name, keys in KINDS.items())


def test_processes_that_start_at_once_share_every_kind(any_store, shell):
    def draw(host):
        return {name: host.draw(name, 8) + host.fill(name, 50) + [*map(int, host.texts(name, 2))] for name in KINDS}

    hosts = [shell(f"{any_store} timeout=30s {SECTIONS}") for _ in range(3)]
    with ThreadPoolExecutor(len(hosts)) as threads:
        drawn = list(threads.map(draw, hosts))
    for name in KINDS:
        assert len({id_ for ids in drawn for id_ in ids[name]}) == 180
        assert all((ids[name] == sorted(ids[name])) == (name != "scrambled") for ids in drawn)
    assert all(id_ > 100 and id_ % 10 == 3 for ids in drawn for id_ in ids["share"])
    assert all(10_000_000 <= id_ <= 99_999_999 for ids in drawn for id_ in ids["scrambled"])
    first = hosts[0].next("strict")
    assert [host.next("strict") for host in hosts * 3] == list(range(first + 1, first + 10))


def test_a_node_with_another_key_or_with_no_section_is_refused(any_store, shell):
    right = shell(f"{any_store} timeout=30s {SECTIONS}")
    changes = {"abcdef": "abcdeg", "slots=0-3": "tick=2ms", "reset=day": "reset=day zone=Asia/Tokyo"}
    for name, (old, new) in zip(["scrambled", "time", "daily"], changes.items(), strict=True):
        first = right.next(name)
        for sections in (SECTIONS.replace(old, new), ""):
            with pytest.raises(Failure, match="CONFIG.*first lease") as failure:
                shell(f"{any_store} timeout=30s {sections}").next(name)
            assert "0123456789abcde" not in failure.value.message
        assert first not in right.draw(name, 20)


def test_a_kind_on_a_name_with_plain_ids(any_store, shell):
    plain = shell(f"{any_store} timeout=30s order=strict")
    plain.advance("a", 5000)
    with pytest.raises(Failure, match="CONFIG.*up to 5000 as a plain counter"):
        shell(f"{any_store} timeout=30s [a] kind=scrambled {KEY}").next("a")
    assert plain.next("a") == 5001
    assert shell(f"{any_store} timeout=30s [a] kind=scrambled {KEY} start=5002").next("a") > 5001
    with pytest.raises(Failure, match="CONFIG.*has a plain counter"):
        plain.next("a")


def test_create_false_lets_slots_and_periods_be_made(any_store, shell):
    host = shell(f"{any_store} timeout=30s create=false {SECTIONS}")
    for name in KINDS:
        with pytest.raises(Failure, match="UNKNOWN_SEQUENCE"):
            host.next(name)
        host.advance(name, 0)
        assert host.next(name) > 0


def test_a_share_reaches_the_last_id(any_store, shell):
    host = shell(f"{any_store} timeout=30s [a] increment={2**62} offset={2**62 - 1} step=1000")
    with pytest.raises(Failure, match="EXHAUSTED") as failure:
        host.draw("a", 3)
    assert failure.value.ids == [2**62 - 1, 2**63 - 1]


@pytest.mark.parametrize("create", ["true", "false"])
def test_midnight_with_the_front_store_down(redis, database, host_at, create):
    store = f"store={redis.url} ledger={database} timeout=30s create={create}"
    host = host_at(NOON, KINDS["daily"], store)
    host.advance("a", 0)
    assert host.next("a") == 26122500000001
    redis.kill()
    host.set_clock(NOON + DAY)
    assert host.next("a") == 26122600000001
    assert host_at(NOON + 2 * DAY, KINDS["daily"], store).next("a") == 26122700000001


def test_a_move_of_slot_with_the_front_store_down(redis, database, host_at):
    store = f"store={redis.url} ledger={database} timeout=30s"
    host = host_at(NOON, "kind=time slots=0-1", store)
    slot = host.decode("a", host.next("a"))["slot"]
    redis.kill()
    host_at(NOON + DAY, f"kind=time slots={slot}", store).next("a")
    host.set_clock(NOON + DAY)
    assert host.decode("a", host.next("a"))["slot"] == 1 - slot


def test_a_flushed_front_store_loses_no_slot_period_or_fingerprint(redis, database, host_at):
    for name, keys in enumerate(["kind=time slots=0-1", KINDS["scrambled"], KINDS["daily"]]):
        store, keys = f"store={redis.url} ledger={database} timeout=30s", f"[{name}] {keys}"
        before = host_at(NOON, keys, store).fill(str(name), 4096)
        redis.command("FLUSHALL")
        with pytest.raises(Failure, match="CONFIG"):
            host_at(NOON, f"[{name}] kind=time tick=2ms", store).next(str(name))
        assert not set(before) & set(host_at(NOON, keys, store).fill(str(name), 4096))


def test_a_million_encoded_ids_fit_a_case_insensitive_unique_column(shell, shared_mariadb, database, tmp_path):
    host = shell(f"file:{tmp_path} timeout=30s step=1000000 max_id={2**25 - 1} format={{n:base32}}")
    texts = host.texts("a", 1_000_000)
    rows = (",".join(f"('{text}')" for text in texts[start : start + 50_000]) for start in range(0, 10**6, 50_000))
    script = "CREATE TABLE t (code CHAR(5) COLLATE utf8mb4_general_ci PRIMARY KEY) ENGINE=MyISAM;"
    script += "".join(f"INSERT INTO t VALUES {batch};" for batch in rows)
    assert shared_mariadb.sql(f"{script} SELECT COUNT(*) FROM t; DROP TABLE t", database) == [("1000000",)]
    assert set("".join(texts)) == set("0123456789ABCDEFGHJKMNPQRSTVWXYZ")


def test_the_draw_after_999_in_a_width_of_3(shell, tmp_path):
    with pytest.raises(Failure, match="EXHAUSTED") as failure:
        shell(f"file:{tmp_path} timeout=30s step=400 format=A{{n:3}}").texts("a", 1000)
    assert failure.value.ids == [f"A{n:03}" for n in range(1, 1000)]


def test_shards_mix_with_plain_draws_on_every_store(any_store, shell):
    hosts = [shell(f"{any_store} timeout=30s {SECTIONS}") for _ in range(3)]
    for name in ("plain", "share", "strict", "time"):

        def draw(host, name=name):
            return [*map(int, host.picked(name, "5/7", 6)), *host.draw(name, 6), *map(int, host.picked(name, "1/4093"))]

        with ThreadPoolExecutor(len(hosts)) as threads:
            drawn = list(threads.map(draw, hosts))
        assert len({id_ for ids in drawn for id_ in ids}) == 39 and all(ids == sorted(ids) for ids in drawn)
        assert all([id_ % 7 for id_ in ids[:6]] == [5] * 6 and ids[-1] % 4093 == 1 for ids in drawn)


def test_weeks_fiscal_years_and_earlier_dates_over_new_year_on_every_store(any_store, host_at):
    sections = "[inv-*] format={name}/{from:%Y}-{to:%y}/{n:4} reset=year year_start=4 backdate=60d order=strict"
    sections += " [weekly] format={date:%G-W%V}/{n} reset=week backdate=7d order=strict"
    sections += " [yearly] format={date:%F}/{n} reset=year backdate=1d step=10 runway=0s"
    hosts = [host_at("2026-12-31T23:59:59.999Z", sections, f"{any_store} timeout=30s") for _ in range(2)]
    names = ["inv-订单", "weekly", "yearly"]
    assert [hosts[0].next_text(name) for name in names] == ["订单/2026-27/0001", "2026-W53/1", "2026-12-31/1"]

    hosts[1].set_clock("2027-01-01T00:00:00Z")
    assert [hosts[1].next_text(name) for name in names] == ["订单/2026-27/0002", "2026-W53/2", "2027-01-01/1"]
    late = [host.picked("yearly", "2026-12-31")[0] for host in hosts * 2]
    assert late == [f"2026-12-31/{n}" for n in range(11, 15)]
    assert hosts[1].picked("weekly", "2026-12-27") == ["2026-W52/1"]

    hosts[1].set_clock("2027-04-01T00:00:00Z")
    assert hosts[1].next_text("inv-订单") == "订单/2027-28/0001"
    assert hosts[1].picked("inv-订单", "2027-03-30") == ["订单/2026-27/0003"]
    listed = rows(f"{any_store} {sections}")
    assert [listed["weekly"]["marks"][week]["store"] for week in ("2026-W52", "2026-W53")] == [1, 2]
    assert not any("differs" in row for row in listed.values())
