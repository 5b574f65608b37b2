"""The command's decode of texts, its draws for a date or a shard, and its list of many names."""

import datetime
import json

import pytest
from support.every_kind import succeed
from support.idgen_command import listed, run


@pytest.fixture
def store(tmp_path):
    return f"store=file:{tmp_path}"


@pytest.mark.parametrize(
    ("keys", "given", "parts"),
    [
        ("", "007", {"n": 7}),
        ("format=A{n:4}", "7", {"n": 7}),
        ("format={n:4}", "0007", {"id": 7, "n": 7}),
        ("format={n:base32}", "0000000000012", {"id": 34, "n": 34}),
        ("format={date:%y}{n:4}", "260007", {"id": 7, "n": 7}),
        ("format={date:%y}{n:4} reset=year", "260007", {"n": 7, "period": "2026"}),
        ("format={date:%m%y}{n:4} reset=month", "1270007", {"n": 7, "period": "2027-01"}),
    ],
)
def test_digits_are_read_as_the_number_or_the_text_that_they_can_be(store, keys, given, parts):
    assert json.loads(succeed(f"{store} {keys}", "decode", "a", given)) == {"kind": "counter"} | parts


def test_digits_that_can_be_both_are_a_number_with_a_warning(store):
    config = f"{store} format={{n:base32}} max_id=1000"
    assert succeed(config, "decode", "a", 12).splitlines() == [
        '{"kind":"counter","n":12}',
        "idgen: warning: 12 was read as a number; it is also a text: try --text",
    ]
    assert json.loads(succeed(config, "decode", "a", 12, "--text"))["n"] == 34


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("decode dated 2613260007", "no day or time"),
        ("decode dated -7", "at least 1"),
        ("decode datde D-7", "'D' is not a digit"),
        ("next a --shard 16/16", "from 0 to 15, not 16"),
        ("next a --shard -1/16", "not -1"),
        ("next a --shard 5", "as in 5/16"),
        ("next a --shard 5/99999999999999999999", "as in 5/16"),
        ("next inv-a --shard 5/16", "with a reset"),
        ("next a --date 2026-12-25", "no backdate"),
        ("next inv-a --date 2020-01-01", "the earliest that its backdate allows"),
        ("next inv-a --date 9999-01-01", "in the future"),
        ("next inv-a --date 30.03.2027", "is not a date"),
        ("next inv-a --date 2027-03-30 --shard 5/16", "cannot be used with"),
        ("next inv-", "{name} would be empty"),
        ("list --sort size", "name, left"),
    ],
)
def test_bad_input_names_its_cause_and_moves_no_mark(store, arguments, cause):
    sections = "[dated] format={date:%y%m%d}{n:4} [inv-*] format={name}/{date:%Y}/{n} reset=year backdate=9d"
    status, printed = run(f"{store} {sections}", *arguments.split())
    assert status in (1, 2) and cause in printed, printed
    assert listed(store) == {}


@pytest.mark.parametrize(
    ("keys", "count"), [("", 2500), ("increment=3", 2500), ("order=strict", 5), ("kind=time", 300)]
)
def test_many_ids_of_one_shard(store, keys, count):
    ids = [int(id_) for id_ in succeed(f"{store} [a] {keys}", "next", "a", "--shard", "5/4096", "-n", count).split()]
    assert ids == sorted(set(ids)) and [id_ % 4096 for id_ in ids] == [5] * count


def test_a_shards_last_ids_are_printed_before_the_failure(store):
    status, printed = run(f"{store} max_id=40", "next", "--shard", "5/16", "-n", "9")
    assert status == 1 and printed.splitlines()[:3] == ["5", "21", "37"] and "shard 5/16 has 0 IDs left" in printed


def test_advance_says_that_earlier_periods_need_their_own_marks(store):
    config = f"{store} format={{date:%F}}/{{n:2}} reset=day backdate=3d"
    day = str(datetime.datetime.now(datetime.UTC).date() - datetime.timedelta(2))
    assert "raise each with --mark PERIOD" in succeed(config, "advance", "a", 7)
    assert "warning" not in succeed(config, "advance", "a", 98, "--mark", day)
    status, printed = run(config, "next", "a", "--date", day, "-n", "2")
    assert status == 1 and printed.startswith(f"{day}/99\n") and f"in the period of {day}" in printed


def test_list_takes_a_pattern_and_can_put_first_what_is_nearest_to_its_end(store):
    config = f"{store} max_id=1000 [inv-big] max_id=1000000"
    for name, floor in {"inv-a": 10, "inv-b": 990, "inv-big": 900_000, "inv-?": 500, "orders": 999}.items():
        succeed(config, "advance", name, floor)

    def names(*arguments):
        return [row["name"] for row in json.loads(succeed(config, "list", "--json", *arguments))]

    assert names("inv-*", "--sort", "left") == ["inv-b", "inv-big", "inv-?", "inv-a"]
    assert (names("inv-?"), names("*b*"), names("inv"), names("--sort=left")[0]) == (
        ["inv-?"],
        ["inv-b", "inv-big"],
        [],
        "orders",
    )
