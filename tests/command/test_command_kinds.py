"""`idgen list`, `check`, `repair` and `advance` on each kind of sequence."""

import datetime
import json
import shutil
import subprocess
import time
import zlib

import pytest
from support.common import RELEASE, ROOT
from support.every_kind import NAMES, SECTIONS, USERS, rows, succeed
from support.idgen_command import run

CLEAN = "0 danger(s), 0 warning(s)"
DAILY = "[a] format={date:%y%m%d}{n:3} reset=day"
EPOCH_MS = 1_577_836_800_000
MARK_FILE = ROOT / "tests/formats/file-v1/orders/v1.1000.36600309"


@pytest.fixture
def store(tmp_path):
    return f"store=file:{tmp_path}"


def fail(config, *arguments):
    status, printed = run(config, *map(str, arguments))
    assert status == 1, printed
    return printed


def put_mark(folder, mark, value):
    """Replaces a mark in a folder store, as a restore or a node with a wrong clock might."""
    place = folder / mark.replace("\t", "%09")
    shutil.rmtree(place, ignore_errors=True)
    place.mkdir()
    shutil.copy(MARK_FILE, place / f"v1.{value}.{zlib.crc32(f'v1.{value}'.encode()):08x}")


def tick_in(seconds):
    return int((time.time() + seconds) * 1000) - EPOCH_MS


def year():
    return str(datetime.datetime.now(datetime.UTC).year)


def test_list_and_check_go_by_each_sequences_section(store):
    config = f"{store} [small] max_id=1000 [odd-*] start=101 increment=2 max_id=300"
    for name, floor in [("small", 800), ("odd-1", 200), ("other", 800)]:
        succeed(config, "advance", name, floor)
    left = {name: (row["left"], round(row["left_percent"])) for name, row in rows(config).items()}
    assert left == {"small": (200, 20), "odd-1": (50, 50), "other": (2**63 - 801, 100)}
    report = succeed(config, "check")
    assert 'sequence "small" is nearly used up' in report and "3 sequence(s), 0 danger(s), 1 warning(s)" in report


def test_list_shows_own_marks_under_their_sequence(store):
    succeed(store, "advance", "users", 77)
    succeed(store, "next", "users 2")
    succeed(f"{store} {USERS}", "next", "users", "-n", 9)
    fingerprint = rows(store)["users"]["marks"]["settings"]["store"]
    assert [line.split() for line in succeed(f"{store} {USERS}", "list").splitlines()[1:]] == [
        ["users", "sealed", "-", "89999991", "99.9%", "scrambled"],
        ["count", "10000008", "-"],
        ["floor", "77", "-"],
        ["settings", str(fingerprint), "-"],
        ["users", "2", "1", "-", str(2**63 - 2), "100.0%"],
    ]
    assert "\t" not in succeed(store, "list") and "\\t" not in succeed(store, "list", "--json")
    assert "scrambled; this config differs" in succeed(store, "list")
    assert rows(store)["users"]["differs"] and rows(store)["users"]["left"] is None


def test_list_shows_slots_as_times_and_sums_up_many(store, tmp_path):
    config = f"{store} [a] kind=time"
    succeed(config, "advance", "a", 0)
    put_mark(tmp_path, "a\tslot 10", 999)
    assert "free since 2020-01-01T00:00:01.000Z" in succeed(config, "list")
    assert "free since" not in succeed(f"{config} tick=10ms", "list")
    for slot in range(10):
        put_mark(tmp_path, f"a\tslot {slot}", tick_in(600 + slot) if slot < 5 else 5)
    lines = succeed(config, "list").splitlines()
    assert "time, until 2089-09-06T15:47:35.552Z" in lines[1]
    assert [line.split()[1] for line in lines if "held until" in line] == ["2", "3", "4"]
    assert lines[-1].split() == ["8", "more", "slots", "2", "held"]
    assert list(rows(config)["a"]["marks"]) == ["floor", "settings", *(f"slot {slot}" for slot in range(11))]


def test_list_sums_up_old_periods_but_shows_a_damaged_one(store, tmp_path):
    for day in range(10, 22):
        succeed(f"{store} {DAILY}", "advance", "a", day, "--mark", f"2001-01-{day}")
    (tmp_path / "a%092001-01-12/stray").touch()
    lines = succeed(f"{store} {DAILY}", "list").splitlines()
    assert lines[4].startswith("  2001-01-12") and "damaged" in lines[4]
    assert lines[-1].split() == ["9", "more", "periods", "2001-01-10", "to", "2001-01-19"]
    assert 'mark "2001-01-12" in store' in fail(f"{store} {DAILY}", "check")


def test_a_plain_counter_that_is_used_up_is_not_taken_for_sealed(store):
    succeed(store, "advance", "a", 2**63 - 1)
    assert rows(store)["a"]["left"] == 0 and "sealed" not in succeed(store, "list")
    assert "0 IDs (0.0%) are left" in fail(store, "check")


def test_check_passes_every_kind_and_moves_no_mark(redis, database):
    config = f"store={redis.url} ledger={database} {SECTIONS}"
    succeed(config, "advance", "users", 0)
    before = redis.command("KEYS", "idgen:[oi]*")
    assert f"1 sequence(s), {CLEAN}" in succeed(config, "check")
    assert redis.command("KEYS", "idgen:[oi]*") == before == []
    for name in NAMES:
        succeed(config, "next", name)
    before = {key: redis.command("GET", key) for key in redis.command("KEYS", "idgen:[a-z]*")}
    assert f"3 sequence(s), {CLEAN}" in succeed(config, "check")
    assert {key: redis.command("GET", key) for key in redis.command("KEYS", "idgen:[a-z]*")} == before


@pytest.mark.parametrize(
    ("first", "second", "cause"),
    [
        ("kind=time", "", "this node has a plain counter"),
        ("kind=time", "kind=time epoch=2021-01-01", "bits, epoch or tick differs"),
        ("kind=scrambled key=not-a-real-secret-key", "kind=scrambled key=not-a-real-secret-too", "key, start"),
        ("format={date:%F}-{n} reset=day", "format={date:%F}-{n} reset=day zone=Asia/Tokyo", "zone or format"),
        ("", "kind=scrambled key=not-a-real-secret-key", "as a plain counter"),
        ("start=9000000000000000000", "kind=time", "as a plain counter"),
        ("", "format=A{date:%F}-{n} reset=day", "as a plain counter"),
    ],
)
def test_check_finds_a_config_that_a_draw_would_be_refused_with(store, first, second, cause):
    succeed(f"{store} [a] {first}", "next", "a")
    report = fail(f"{store} [a] {second}", "check")
    assert cause in report and "1 danger(s), 0 warning(s)" in report and "secret" not in report
    assert cause in fail(f"{store} [a] {second}", "next", "a")


@pytest.mark.parametrize("section", ["[a] kind=time", DAILY, "[a] kind=scrambled key=not-a-real-secret-key start=2"])
def test_check_passes_a_kind_above_the_plain_ids_and_does_not_seal_them(store, section):
    succeed(store, "next", "a")
    assert CLEAN in succeed(f"{store} {section}", "check")
    assert succeed(store, "next", "a") == "2\n"


@pytest.mark.parametrize(
    ("years", "status", "finding"), [(6, 0, CLEAN), (4, 0, "end in 4.0 years"), (0.5, 1, "0.5 years"), (-1, 1, "ended")]
)
def test_check_warns_years_before_the_bits_of_time_end(store, years, status, finding):
    epoch = int((time.time() + years * 365.25 * 86400) * 1000) - 2**38
    outcome = run(f"{store} [a] kind=time bits=38,8,7 epoch={epoch}", "check")
    assert outcome[0] == status and finding in outcome[1]


def test_check_reports_slots_that_are_held_far_ahead_or_nearly_all(store, tmp_path):
    config = f"{store} [a] kind=time slots=4-7"
    succeed(config, "advance", "a", 0)
    for slot in (0, 1, 4, 5):
        put_mark(tmp_path, f"a\tslot {slot}", tick_in(800))
    assert CLEAN in succeed(config, "check")
    put_mark(tmp_path, "a\tslot 6", tick_in(365 * 86400))
    report = succeed(config, "check")
    assert "1 slot(s) are held far in the future, slot 6" in report and "3 of its 4 slots are held" in report
    put_mark(tmp_path, "a\tslot 7", tick_in(800))
    assert 'DANGER   sequence "a": 4 of its 4 slots' in fail(config, "check")


@pytest.mark.parametrize("seconds", [365 * 86400, 1800])
def test_check_names_a_host_whose_clock_is_ahead_and_list_shows_it(store, tmp_path, seconds):
    config, tick = f"{store} [a] kind=time", tick_in(seconds)
    succeed(config, "advance", "a", 0)
    for label, mark in [("host web1", tick), ("slot 1000", tick), ("slot 1001", tick - 9), ("slot 3", tick_in(60))]:
        put_mark(tmp_path, f"a\t{label}", mark)
    host = rows(config)["a"]["marks"]["host web1"]
    report = succeed(config, "check")
    assert f'the host "web1" has leased up to {host["until"]}' in report and host["held"]
    assert f"2 slot(s) are held far in the future, slot 1000 until {host['until']}" in report
    assert "correct that host's clock and restart" in report and "delete" not in report and "1 warning(s)" in report
    for label in ("host web1", "slot 1000", "slot 1001"):
        put_mark(tmp_path, f"a\t{label}", tick_in(-60))
    assert CLEAN in succeed(config, "check")


def test_list_shows_when_a_reset_was_sealed(store, tmp_path):
    succeed(f"{store} {DAILY}", "next", "a")
    put_mark(tmp_path, "a\tsealed", 1_700_000_000_000)
    assert "  at 2023-11-14T22:13:20.000Z" in succeed(f"{store} {DAILY}", "list")


def test_check_finds_a_seal_from_the_future_and_its_mend_works(store, tmp_path):
    config = f"{store} {DAILY}"
    succeed(config, "next", "a")
    put_mark(tmp_path, "a\tsealed", 4_102_444_800_000)
    assert "sealed by a clock that read 2100-01-01" in succeed(config, "check")
    shutil.rmtree(tmp_path / "a%09sealed")
    succeed(config, "advance", "a", 1_700_000_000_000, "--mark", "sealed")
    assert CLEAN in succeed(config, "check")


@pytest.mark.parametrize(
    ("name", "label", "mend"),
    [
        ("users", "count", "advance NAME N --mark count"),
        ("users", "settings", "advance NAME 0"),
        ("orders", "floor", "for kind=time, the highest ID"),
        ("invoices", year(), f"advance NAME N --mark {year()}"),
    ],
)
def test_a_damaged_own_mark_is_named_with_its_own_mend(redis, name, label, mend):
    config = f"store={redis.url} ledger=none {SECTIONS}"
    succeed(config, "next", name)
    redis.command("SET", f"idgen:{name}\t{label}", "rubbish")
    for arguments in [("next", name), ("advance", name, 0), ("check",)]:
        said = fail(config, *arguments)
        assert f'mark "{label}"' in said and "remove that mark alone" in said and mend in said, said
        assert "the sequence's key" not in said


def test_check_reports_a_period_or_a_scrambled_range_that_runs_out(store):
    config = f"{store} {SECTIONS}"
    succeed(config, "advance", "invoices", 99_999, "--mark", "2001")
    assert CLEAN in succeed(config, "check")
    succeed(config, "advance", "invoices", 80_000)
    assert f'warning  sequence "invoices" is nearly used up for {year()}: 10000 IDs' in succeed(config, "check")
    succeed(config, "advance", "users", 99_999_000, "--mark", "count")
    assert 'DANGER   sequence "users" is nearly used up: 999 IDs' in fail(config, "check")


@pytest.mark.parametrize(("lost", "finding"), [("users", "not sealed"), ("users%09settings", "no fingerprint")])
def test_check_finds_a_lost_seal_or_fingerprint_and_its_mend_works(store, tmp_path, lost, finding):
    config = f"{store} {USERS}"
    succeed(config, "next", "users")
    shutil.rmtree(tmp_path / lost)
    assert finding in succeed(config, "check")
    succeed(config, "advance", "users", 0)
    assert CLEAN in succeed(config, "check")


def test_check_finds_a_seal_without_a_fingerprint_or_a_section(store, tmp_path):
    succeed(f"{store} {USERS}", "next", "users")
    shutil.rmtree(tmp_path / "users%09settings")
    report = fail(store, "check")
    assert "has the marks of a kind" in report and "used up" not in report


@pytest.mark.parametrize("lost", ["users%09count", "users*"])
def test_a_lost_count_is_raised_above_the_ids_in_use(store, tmp_path, lost):
    config = f"{store} {USERS}"
    old = succeed(config, "next", "users", "-n", 50).split()
    for folder in tmp_path.glob(lost):
        shutil.rmtree(folder)
    assert lost == "users*" or "--mark count" in fail(config, "check")
    highest = json.loads(succeed(config, "decode", "users", old[-1]))["n"]
    said = succeed(f"{config} create=false", "advance", "users", highest, "--mark", "count")
    assert said == 'sequence "users", mark "count": it is new, and its mark is 10000049\n'
    assert CLEAN in succeed(config, "check")
    assert set(old).isdisjoint(succeed(config, "next", "users", "-n", 50).split())


def test_advance_names_the_mark_that_it_raised(store):
    config = f"{store} {SECTIONS} [odd] start=100 increment=7"
    for arguments, said in [
        (("odd", 5), ": it is new, and its mark is 99"),
        (("odd", 200), ": the mark was 99 and is 200"),
        (("odd", 150), ": the mark was 200 already, and was not lowered"),
        (("users", 0), ', mark "count": it is new, and its mark is 9999999'),
        (("orders", 2**50), f', mark "floor": it is new, and its mark is {2**50}'),
        (("orders", 5), f', mark "floor": the mark was {2**50} already, and was not lowered'),
        (("orders", 60, "--mark", "slot 7"), ', mark "slot 7": it is new, and its mark is 60'),
        (("invoices", 10), f', mark "{year()}": it is new, and its mark is 10'),
        (("invoices", 20, "--mark", year()), f', mark "{year()}": the mark was 10 and is 20'),
    ]:
        assert succeed(config, "advance", *arguments) == f'sequence "{arguments[0]}"{said}\n'
    assert succeed(config, "next", "invoices") == f"INV{year()}-00021\n"


@pytest.mark.parametrize(
    ("name", "floor", "label", "cause"),
    [
        ("plain", 5, "count", "plain counter"),
        ("users", 5, "settings", "never raised"),
        ("users", 5, "cuont", "give count"),
        ("users", 5000, "count", "from 9999999 to 99999999, not 5000"),
        ("users", -1, "count", "not -1"),
        ("orders", 5, "slot 1024", "'slot 1023'"),
        ("orders", 5, "slot 07", "'slot 1023'"),
        ("orders", 2**41 - 1, "slot 7", "ticks since the epoch"),
        ("orders", 5, "floor", "leave out --mark"),
        ("orders", 5, "host web1", "only tells of a wrong clock"),
        ("invoices", 5, "width", "never raised"),
        ("invoices", 1_800_000_000, "sealed", "a Unix time in milliseconds"),
        ("invoices", 5, "2026-12", "a period, such as 2"),
        ("invoices", 100_000, "2026", "to 99999"),
    ],
)
def test_advance_refuses_a_mark_or_a_floor_that_makes_no_sense(store, name, floor, label, cause):
    assert cause in fail(f"{store} {SECTIONS}", "advance", name, floor, "--mark", label)
    assert rows(store) == {}


def test_advance_raises_no_own_mark_with_other_settings(store):
    succeed(f"{store} {USERS}", "next", "users")
    assert "other settings" in fail(f"{store} {USERS}9", "advance", "users", 99_999_999, "--mark", "count")
    assert rows(store)["users"]["marks"]["count"]["store"] == 10_000_000


def test_repair_copies_own_marks(redis, database, tmp_path):
    for name in NAMES:
        succeed(f"file:{tmp_path} {SECTIONS}", "next", name)
    config = f"file:{tmp_path} mirror={redis.url} mirror={database} timeout=2s {SECTIONS}"
    assert "is behind another store" in succeed(config, "check")
    marks = len(list(tmp_path.glob("[a-z]*")))
    assert marks >= 12 and succeed(config, "repair").count(f"raised {marks} of {marks} mark(s)") == 2
    assert CLEAN in succeed(config, "check")
    assert succeed(f"{database} {SECTIONS}", "next", "invoices") == f"INV{year()}-00003\n"


def test_repair_reports_fingerprints_that_differ_and_raises_neither(tmp_path):
    succeed(f"file:{tmp_path}/a {USERS}", "next", "users", "-n", 5)
    succeed(f"file:{tmp_path}/b {USERS}9", "next", "users")
    config = f"file:{tmp_path}/a mirror=file:{tmp_path}/b mirror=file:{tmp_path}/c {USERS}"
    (tmp_path / "c").mkdir()
    before = rows(config)["users"]["marks"]["settings"]
    assert "different fingerprints" in before["error"] and before["mirrors"][1] is None
    for command in ("repair", "check"):
        assert 'sequence "users" has different fingerprints' in fail(config, command)
    after = rows(config)["users"]["marks"]
    assert after["settings"] == before and after["count"]["mirrors"] == [10_000_004] * 2
    shutil.rmtree(tmp_path / "b/users%09settings")
    succeed(config, "repair")
    assert CLEAN in succeed(config, "check")


def test_a_width_is_copied_to_where_there_is_none_and_never_raised_to_another(tmp_path):
    config = f"file:{tmp_path}/a mirror=file:{tmp_path}/b {DAILY}"
    succeed(config, "next", "a")
    # Both pass the check that tells a fingerprint from a damaged one.
    lower, higher = (10**15 + (1 - 10**15) % 997 + 997 * step for step in (0, 1))
    put_mark(tmp_path / "a", "a\twidth", higher)
    put_mark(tmp_path / "b", "a\twidth", lower)
    for command in ("repair", "check"):
        assert 'delete the mark "width"' in fail(config, command)
    assert rows(config)["a"]["marks"]["width"]["mirrors"] == [lower]
    shutil.rmtree(tmp_path / "b/a%09width")
    succeed(config, "repair")
    assert rows(config)["a"]["marks"]["width"]["mirrors"] == [higher]


def test_next_keeps_to_what_a_slow_layout_can_issue(tmp_path):
    config = f"file:{tmp_path} timeout=400ms kind=time bits=41,10,2"
    done = subprocess.run(
        [RELEASE / "idgen", "--config", config, "next", "-n", "9000"], capture_output=True, check=True
    )
    assert len(set(done.stdout.split())) == 9000


def test_check_notices_a_section_that_is_nearly_a_sequences_name(tmp_path):
    command = [RELEASE / "idgen", "--config", f"file:{tmp_path} [mesages] kind=time"]
    subprocess.run([*command, "next", "messages"], check=True)
    assert 'section "mesages", but "messages" has no section' in subprocess.check_output([*command, "check"], text=True)
