"""The Python calls on each kind of sequence."""

import asyncio
import datetime
import itertools
import re
import uuid

import idgen
import pytest
from support.common import ROOT

pytestmark = pytest.mark.timeout(120)

KINDS = (ROOT / "tests/bindings/kinds.conf").read_text()
WITH_NUMBERS = ["plain", "strict", "share", "time", "scrambled", "daily", "label"]
TEXTS = {
    "plain": "1",
    "strict": "1",
    "share": "103",
    "time": r"\d{18,19}",
    "scrambled": r"\d{8}",
    "daily": r"\d{6}00000001",
    "label": "订单🙂-000001",
    "invoice": r"发票/\d{4}/00001",
    "uuid": "[-0-9a-f]{36}",
    "long": "x{117}🙂000001",
}


@pytest.fixture
def kinds(open_generator):
    return open_generator(f"\n{KINDS}")


@pytest.fixture
def strict(link, cleanup):
    return cleanup(idgen.Generator(f"store={link.url} ledger=none timeout=1h order=strict")).sequence("orders")


def at_once(*draws):
    async def main():
        return await asyncio.gather(*(draw() for draw in draws), return_exceptions=True)

    return asyncio.run(main())


@pytest.mark.parametrize("name", WITH_NUMBERS)
def test_every_way_of_drawing_gives_new_ids(kinds, name):
    ids = [kinds.next(name), kinds.next(name)]
    sequence = kinds.sequence(name)
    ids += [sequence.next(), *itertools.islice(sequence, 3), *sequence.take(20), *sequence.take(0)]
    ids += [sequence.reserve_up_to(5)[0], *at_once(*[sequence.next_async, lambda: kinds.next_async(name)] * 10)]
    assert len(set(ids)) == 47 and all(type(id_) is int and id_ >= 1 for id_ in ids)


@pytest.mark.parametrize(("name", "first"), TEXTS.items(), ids=TEXTS)
def test_every_way_of_drawing_text_gives_new_text(kinds, name, first):
    texts = [kinds.next_text(name), kinds.next_text(name)]
    sequence = kinds.sequence(name)
    texts += [sequence.next_text(), *at_once(*[sequence.next_text_async, lambda: kinds.next_text_async(name)] * 5)]
    assert re.fullmatch(first, texts[0])
    assert len(set(texts)) == 13 and all(type(text) is str for text in texts)


def test_tasks_that_want_text_get_neither_numbers_nor_their_failures(kinds):
    invoices = kinds.sequence("invoice")
    for draws in [
        [invoices.next_async, invoices.next_text_async],
        [lambda: kinds.next_async("invoice"), lambda: kinds.next_text_async("invoice")],
    ]:
        assert [type(outcome) for outcome in at_once(*draws * 5)] == [idgen.InvalidError, str] * 5


def test_text_from_an_unknown_name_takes_no_room(open_generator):
    generator = open_generator("create=false max_sequences=1")
    with pytest.raises(idgen.UnknownSequenceError):
        generator.next_text("typo")
    generator.sequence().advance(5)
    assert generator.next_text() == "6"


def test_take_gives_a_list_from_the_buffer_or_the_store(kinds):
    assert kinds.sequence("plain").take(2) == [1, 2]
    assert kinds.sequence("plain").take(2) == [3, 4]
    assert kinds.sequence("share").take(3) == [103, 113, 123]
    assert kinds.sequence("time").take(0) == []


@pytest.mark.parametrize("count", [-1, 10_000_001, 2**40, 2**63, 2**64 + 1])
def test_a_negative_or_huge_count_is_refused_and_costs_no_id(kinds, count):
    with pytest.raises(idgen.InvalidError, match="count"):
        kinds.sequence("plain").take(count)
    assert kinds.next("plain") == 1


def test_decode_gives_a_dict(kinds):
    parts = {"kind": "time", "time": "2020-01-01T00:00:01.000Z", "unix_ms": 1577836801000, "slot": 5, "count": 9}
    assert kinds.sequence("time").decode(1000 << 22 | 5 << 12 | 9) == parts
    assert kinds.sequence("scrambled").decode(kinds.next("scrambled")) == {"kind": "scrambled", "n": 10_000_000}
    assert kinds.sequence("daily").decode(kinds.next("daily"))["n"] == 1


def test_decode_takes_a_text_or_a_uuid(kinds):
    assert kinds.sequence("inv-acme").decode("acme/2026-27/0007 ") == {"kind": "counter", "n": 7, "period": "2026"}
    drawn = kinds.next_uuid("uuid")
    assert kinds.sequence("uuid").decode(drawn)["unix_ms"] == drawn.int >> 80
    for text, cause in [("1\0", "NUL"), ("\ud800", "UTF-8"), ("one", "not a digit")]:
        with pytest.raises(idgen.InvalidError, match=cause):
            kinds.sequence("plain").decode(text)


def test_a_draw_takes_a_shard(kinds):
    orders = kinds.sequence("plain")
    for shard, shards, cause in [(-1, 16, "not -1"), (5, -16, "not -16"), (2**32 + 5, 16, "32-bit"), (0, 4097, "4096")]:
        with pytest.raises(idgen.InvalidError, match=cause):
            orders.next_in_shard(shard, shards)
    assert [orders.next_in_shard(5, 16), orders.next_in_shard(5, 16), orders.next_text_in_shard(5, 16)] == [5, 21, "37"]
    assert at_once(lambda: orders.next_in_shard_async(5, 16), lambda: orders.next_text_in_shard_async(5, 16)) == [
        53,
        "69",
    ]


def test_a_draw_takes_a_date(cleanup):
    config = "memory:?now=2027-04-05 format={date:%y%m%d}{n:2} reset=day backdate=7d"
    daily, day = cleanup(idgen.Generator(config, lazy=True)).sequence("a"), datetime.date(2027, 3, 30)
    for wrong in ["2027-03-30", datetime.datetime.fromisoformat("2027-03-30T00:00+00:00")]:
        with pytest.raises(TypeError, match=r"datetime\.date"):
            daily.next_on(wrong)
    with pytest.raises(idgen.InvalidError, match="0001-01-01 is before 2027-03-29"):
        daily.next_text_on(datetime.date.min)
    assert [daily.next_on(day), daily.next_text_on(day)] == [27033001, "27033002"]
    assert [asyncio.run(daily.next_on_async(day)), asyncio.run(daily.next_text_on_async(day))] == [27033003, "27033004"]


def test_every_way_of_drawing_a_uuid_gives_a_later_one(kinds):
    drawn, events = [kinds.next_uuid("uuid")], kinds.sequence("uuid")
    drawn += [events.next_uuid(), *at_once(events.next_uuid_async), *at_once(lambda: kinds.next_uuid_async("uuid"))]
    assert [(type(each), each.version) for each in drawn] == [(uuid.UUID, 7)] * 4
    assert drawn == sorted(set(drawn))


@pytest.mark.parametrize("settings", ["", "format=00000000000070008{n:15}", "kind=time format=urn:uuid:{uuid7}"])
def test_other_text_is_not_taken_for_a_uuid(open_generator, settings):
    with pytest.raises(idgen.InvalidError, match=r"'orders' gives .* format=\{uuid7\}"):
        open_generator(settings).next_uuid("orders")


def test_max_id_needs_no_store_and_no_password():
    with idgen.Generator("store=mysql://app:${NOT_SET}@127.0.0.1:0/ids [small] max_id=500", lazy=True) as lazy:
        assert [lazy.sequence("small").max_id, lazy.sequence("large").max_id] == [500, 2**63 - 1]
        assert lazy.metrics() == ""


def test_a_call_that_cannot_work_says_why(kinds):
    time = kinds.sequence("time")
    for call, error, cause in [
        (lambda: time.reserve(2), idgen.InvalidError, "take"),
        (lambda: time.reserve_up_to(0), idgen.InvalidError, "at least 1"),
        (lambda: time.decode(0), idgen.InvalidError, "at least 1"),
        (lambda: time.decode(2**64 + 1), idgen.InvalidError, "64-bit"),
        (lambda: time.decode(1.0), TypeError, "must be an int"),
        (lambda: time.take(1.5), TypeError, "must be an int"),
        (lambda: kinds.next("invoice"), idgen.InvalidError, "next_text"),
        (lambda: kinds.sequence("invoice").take(1), idgen.InvalidError, "next_text"),
        (lambda: kinds.next_text("a\0"), idgen.InvalidError, "NUL"),
        (lambda: kinds.next_text([]), TypeError, "must be a str"),
    ]:
        with pytest.raises(error, match=cause):
            call()
    kinds.close()
    for call in [time.next_text, lambda: time.take(1), lambda: time.take(0), lambda: kinds.next_text("new")]:
        with pytest.raises(idgen.ClosedError):
            call()


def test_strict_order_gives_nothing_without_waiting_and_leaves_no_gap(strict):
    assert [strict.next(), strict.try_next(), strict.try_reserve(2), strict.next()] == [1, None, None, 2]
    assert [strict.take(2), strict.reserve(2), strict.next_text()] == [[3, 4], range(5, 7), "7"]


def test_a_task_is_served_even_if_no_thread_can_be_started(strict, monkeypatch):
    monkeypatch.setattr(idgen._requests._shared, "start", lambda: False)
    assert at_once(strict.next_async, strict.next_async) == [1, 2]
