"""The manual's tables and procedures for the kinds."""

import hashlib
import json
import re
import shutil
import time

import pytest
from support import ff1
from support.common import ROOT
from support.every_kind import rows, succeed
from support.idgen_command import run
from support.snippets import snippets

KEY = "an-example-key-do-not-use"
# Each system's own constants: its epoch, the milliseconds in a tick, and the shifts of time and of the worker.
FORMULAS = {
    "the default": (1577836800000, 1, 22, 12),
    "Twitter's Snowflake": (1288834974657, 1, 22, 12),
    "Leaf's Snowflake": (1288834974657, 1, 22, 12),
    "CosId's `MillisecondSnowflakeId`": (1577203200000, 1, 22, 12),
    "within JavaScript's 2^53": (1577836800000, 10, 15, 7),
}


def table(page, heading):
    """The rows of the table whose first line starts with `heading`. A cell that is all code loses its backticks."""
    lines = (ROOT / page).read_text().split(f"\n{heading}")[1].split("\n\n")[0].splitlines()[2:]
    assert lines
    return [[re.sub(r"^`([^`]*)`$", r"\1", cell.strip()) for cell in line.strip("|").split("|")] for line in lines]


def draw(config, name, count=1):
    return [int(id) for id in succeed(config, "next", name, "-n", count).split()]


def delete(folder, pattern):
    for mark in list(folder.glob(pattern)):
        shutil.rmtree(mark)


@pytest.fixture
def store(tmp_path):
    return f"store=file:{tmp_path}"


def test_the_tests_own_ff1_gives_nists_samples():
    key = bytes.fromhex("2B7E151628AED2A6ABF7158809CF4F3CEF4359D8D580AA4F7F036D6F04FC6A94")
    assert ff1.encrypt(key, b"", 10, 10, 123456789) == 6657667009
    assert ff1.encrypt(key, b"9876543210", 10, 10, 123456789) == 1001623463


@pytest.mark.parametrize(("name", "settings", "ids"), table("docs/maintainers/formats.md", "| name | settings | first"))
def test_the_vectors_follow_from_the_specification_and_from_the_library(store, name, settings, ids):
    keys = {"start": 1, "increment": 1, "offset": 1, "max_id": 2**63 - 1}
    keys |= {key: int(value) for key, value in re.findall(r"(\w+)=(\d+)", settings)}
    increment = keys["increment"]
    first = keys["start"] + (keys["offset"] - keys["start"]) % increment
    size = (keys["max_id"] - first) // increment + 1
    cipher = (hashlib.sha256(KEY.encode()).digest(), name.encode(), 2, max((size - 1).bit_length(), 20))

    def scramble(x):
        y = ff1.encrypt(*cipher, x)
        return first + y * increment if y < size else scramble(y)

    config = f"{store} [{name}] kind=scrambled key={KEY} {settings}"
    ids = [int(id) for id in ids.split(",")]
    assert ids == [scramble(x) for x in range(3)] == draw(config, name, 3)
    assert json.loads(succeed(config, "decode", name, ids[2])) == {"kind": "scrambled", "n": first + 2 * increment}


@pytest.mark.parametrize(("layout", "settings", "rate", "ends"), table("docs/kinds.md", "| layout | settings"))
def test_a_layout_is_that_of_its_system_and_keeps_to_its_slots(store, layout, settings, rate, ends):
    epoch, tick, time_shift, worker_shift = FORMULAS[layout]
    config = f"{store} [a] {settings} slots=128-255"
    began = time.time() * 1000
    ids = draw(config, "a", 200) + draw(config, "a", 200)
    for id in ids:
        assert began - tick <= (id >> time_shift) * tick + epoch <= time.time() * 1000 + 1000
        assert 128 <= id % 2**time_shift >> worker_shift <= 255

    theirs = 123_456_789 << time_shift | 37 << worker_shift | 5
    parts = json.loads(succeed(config, "decode", "a", theirs))
    assert (parts["unix_ms"], parts["slot"], parts["count"]) == (epoch + 123_456_789 * tick, 37, 5)
    assert rate == f"{2**worker_shift * 1000 // tick:,}" and rows(config)["a"]["ends"].startswith(ends)
    assert (run(config, "decode", "a", str(2**53))[0] == 1) == ("2^53" in layout)


@pytest.mark.parametrize(("purpose", "section", "shown"), table("docs/guides/choose.md", "| your [kind of ID]"))
def test_the_guide_shows_what_each_kind_prints(store, monkeypatch, purpose, section, shown):
    monkeypatch.setenv("USER_ID_KEY", KEY)
    printed = succeed(f"{store} {section}", "next", section[1:].partition("]")[0]).strip()
    if "kind=time" in section:
        assert re.fullmatch(re.sub("[0-9a-f]", "[0-9a-f]", shown) + r"\d?", printed), purpose
    else:
        without_date = re.compile(r"(?<=[-/])20\d+(?=[-/])")
        assert without_date.sub("", printed) == without_date.sub("", shown), purpose


def test_each_name_gets_the_section_that_the_manual_says(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (config,) = snippets("docs/config.md", "ini")
    for name, _, first in table("docs/config.md", "| name | section"):
        assert draw(config, name) == [int(first)]


@pytest.mark.parametrize(
    ("settings", "sites"),
    [
        ("increment=2", ["offset=1", "offset=2"]),
        ("increment=2 format={date:%Y}{n:6} reset=year", ["offset=1", "offset=2"]),
        (f"increment=2 kind=scrambled key={KEY} max_id=2000000", ["offset=1", "offset=2"]),
        ("kind=time bits=41,1,4 tick=1s", ["slots=0", "slots=1"]),
    ],
)
def test_two_sites_with_a_store_each_never_meet(tmp_path, settings, sites):
    count = 16 if "time" in settings else 3000
    ids = [id for site in sites for id in draw(f"file:{tmp_path}/{site[-1]} [a] {settings} {site}", "a", count)]
    assert len(set(ids)) == 2 * count


def test_a_section_by_mistake_is_undone(store, tmp_path):
    draw(store, "a", 5)
    draw(f"{store} [a] kind=time", "a")
    assert run(store, "next", "a")[0] == 1
    floor = rows(store)["a"]["marks"]["floor"]["store"]
    delete(tmp_path, "a*")
    succeed(store, "advance", "a", floor)
    assert draw(store, "a") == [6]


def test_a_layout_is_changed_on_purpose(store, tmp_path):
    (old,) = draw(f"{store} [a] kind=time", "a")
    delete(tmp_path, "a%09s*")
    assert "in the future" in run(f"{store} [a] kind=time epoch=2024-01-01", "advance", "a", str(old))[1]
    config = f"{store} [a] kind=time epoch=2015-01-01"
    succeed(config, "advance", "a", old)
    assert draw(config, "a")[0] > old
    assert "differs" in run(f"{store} [a] kind=time", "next", "a")[1]


def test_a_format_is_changed_on_purpose_and_a_width_freely(store, tmp_path):
    def last_part(format):
        return run(f"{store} [a] reset=year format={format}", "next", "a")[1].strip().rpartition("-")[2]

    assert [last_part("A{date:%Y}-{n:3}"), last_part("A{date:%Y}-{n:4}")] == ["001", "0002"]
    assert "differs" in last_part("B{date:%Y}-{n:4}")
    delete(tmp_path, "a%09settings")
    succeed(f"{store} [a] reset=year format=B{{date:%Y}}-{{n:4}}", "advance", "a", 0)
    assert last_part("B{date:%Y}-{n:4}") == "0003"


def test_old_periods_are_deleted_and_nothing_else(shared_mariadb, database):
    config = f"{database} [orders*] reset=day format={{date:%F}}-{{n}}"
    for name, period in [("orders", "2024-12-31"), ("orders", "2025-01-01"), ("orders2", "2024-12-31")]:
        succeed(config, "advance", name, 5, "--mark", period)

    def labels():
        return {(name, label) for name, row in rows(config).items() for label in row["marks"]}

    before = labels()
    shared_mariadb.sql(snippets("docs/text.md", "sql")[0], database)
    assert before - labels() == {("orders", "2024-12-31")}
