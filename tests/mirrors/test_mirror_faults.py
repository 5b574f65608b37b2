"""Any one store may be down, lost or rewound. With too few, calls fail cleanly."""

import shutil
import time
from collections import defaultdict

import pytest
from support.common import wait_until
from support.load import Load, failure_of, next_once_recovered
from support.mysql import session

from .nodes import BUSY, ON_DEMAND, assert_distinct, lease, stores_of, wait_until_healed
from .stores import mirrored


@pytest.mark.parametrize("fault", ["kill", "freeze", "empty", "rewind"])
def test_no_duplicate_and_no_failed_call_as_each_store_in_turn_is_hurt(fault, trio, shell):
    config = f"{mirrored(trio)} {BUSY} timeout=2s"
    drawn = defaultdict(list)
    old, busy = shell(config), [shell(config) for _ in range(2)]
    drawn["quiet"] += old.draw("quiet", 25)
    for turn, store in enumerate(trio):
        with Load(busy, "busy") as load:
            load.progress()
            getattr(store, fault)()
            new = shell(config)
            # The new process goes first, since it knows no mark that could hide a store's loss.
            for node, names in [(new, [*drawn, "busy", f"new {turn}"]), (old, [*drawn, f"newer {turn}"])]:
                for name in names:
                    drawn[name] += node.draw(name, 25)
            load.progress()
            store.revive()
            load.progress()
        drawn["busy"] += load.ids
        wait_until_healed(old, new, *busy)
        marks = store.marks()
        assert all(marks[name] >= max(ids) for name, ids in drawn.items()), "the store was not brought up to date"
    for ids in drawn.values():
        assert_distinct(ids)


@pytest.mark.parametrize(
    "layout",
    ["store={a} mirror={b} mirror={redis}", "store={redis} mirror={b} mirror={a}", "store={redis} ledger={a}"],
)
def test_no_duplicate_while_mysql_is_halved_every_50_ms_under_8_generators(layout, trio, shell):
    a, b, redis = trio
    nodes = [shell(f"{layout.format(a=a.url, b=b.url, redis=redis.url)} {BUSY} timeout=30s") for _ in range(8)]
    with Load(nodes, "orders") as load, session(a.server, a.url) as run:
        load.progress(10)
        for _ in range(60):
            run("UPDATE idgen_sequence SET value = value DIV 2")
            time.sleep(0.05)
        load.progress(10)
    assert len(load.ids) > 600


def test_five_stores_bear_the_loss_of_two_but_not_of_three(new_store, shell):
    stores = [new_store(kind) for kind in ["redis", "mysql", "redis", "folder", "redis"]]
    config = f"{mirrored(stores)} {ON_DEMAND} timeout=2s"
    node = shell(config)
    assert lease(node, "a") == 1
    stores[0].freeze()
    stores[2].kill()
    assert lease(node, "a") == 11
    assert shell(config).next("a") == 21
    stores[4].kill()
    assert "needs 3 of 5 stores" in failure_of("UNAVAILABLE", lease, node, "a")


@pytest.mark.parametrize("fault", ["kill", "freeze"])
@pytest.mark.parametrize("survivor", [0, 2])
def test_too_few_stores_fail_a_call_in_time_by_name_and_burn_nothing(fault, survivor, trio, shell):
    node = shell(f"{mirrored(trio)} {ON_DEMAND} timeout=1s")
    assert lease(node, "a") == 1
    up, down = trio[survivor], trio[:survivor] + trio[survivor + 1 :]
    for store in down:
        getattr(store, fault)()
    time.sleep(0.06)  # For 50 ms after a lease, a small claim trusts that the stores are still there.
    for _ in range(2):
        began = time.monotonic()
        message = failure_of("UNAVAILABLE", lease, node, "a")
        assert time.monotonic() - began < 1.5
        assert all(store.address in message for store in down) and up.address not in message
        assert up.mark("a") == 10
    assert node.stats()["sequences"][0]["lease_failures"] >= 2
    for store in down:
        store.revive()
    assert next_once_recovered(node, "a") == 11


@pytest.mark.parametrize("with_ledger", [False, True])
def test_a_refused_reservation_leaves_the_marks_alone_when_the_first_store_is_behind(with_ledger, trio, shell):
    a, b, redis = trio
    stores = f"store={redis.url} ledger={a.url}" if with_ledger else mirrored([redis, a, b])
    node = shell(f"{stores} {ON_DEMAND} max_id=2147483647")
    node.advance("a", 1_100_000_000)
    a.advance("a", 1_200_000_000)
    failure_of("EXHAUSTED", node.reserve, "a", 10**9)
    assert a.mark("a") == redis.mark("a") == 1_200_000_000


def test_a_large_reservation_burns_nothing_however_lately_the_stores_answered(trio, proxy, shell):
    a, b, redis = trio
    lines = [proxy(store.server, store.url) for store in (a, b)]
    node = shell(f"{mirrored([redis, *lines])} {ON_DEMAND} max_id=2147483647 timeout=1s")
    assert lease(node, "a") == 1
    for line in lines:
        line.refuse()
    failure_of("UNAVAILABLE", node.reserve, "a", 1_200_000_000)
    assert redis.mark("a") == 10


def test_a_process_starts_while_one_mirrors_database_is_gone(trio, shell):
    gone = trio[1]
    gone.sql(f"DROP DATABASE {gone.url.rpartition('/')[2]}")
    node = shell(mirrored(trio))
    assert node.next("a") == 1
    assert [store["up"] for store in node.stats()["health"]["stores"]] == [True, False, True]
    assert "1049" in failure_of("CONFIG", shell, mirrored(trio[:2]))


def test_one_mirror_adds_no_availability_and_the_silent_store_is_named(trio, shell):
    a, _, redis = trio
    node = shell(f"{mirrored([a, redis])} timeout=2s")
    redis.freeze()
    message = failure_of("UNAVAILABLE", node.next, "a")
    assert redis.address in message and a.address not in message


def test_a_silent_store_delays_one_lease_and_is_then_skipped(trio, shell):
    node = shell(f"{mirrored(trio)} {ON_DEMAND} timeout=4s")
    trio[0].freeze()
    assert node.draw("a", 100) == list(range(1, 101))
    assert 1 <= node.stats()["sequences"][0]["stall_seconds"] < 2


def test_a_store_that_returns_is_handed_the_marks_that_it_missed_with_nobody_drawing(trio, shell):
    node = shell(f"{mirrored(trio)} {ON_DEMAND} timeout=2s")
    trio[1].kill()
    names = [f"name {number}" for number in range(50)]
    for name in names:
        node.draw(name, 15)
    assert [store["behind"] for store in stores_of(node)] == [0, 50, 0]
    trio[1].revive()
    wait_until_healed(node)
    assert trio[1].marks() == dict.fromkeys(names, 20)
    assert [store["repairs"] for store in stores_of(node)] == [0, 50, 0]


def test_a_locked_row_is_no_fault_of_its_store_and_is_raised_once_it_is_free(trio, shell):
    node = shell(f"{mirrored(trio)} {ON_DEMAND} timeout=8s")
    node.next("locked")
    with session(trio[0].server, trio[0].url) as run:
        run("BEGIN")
        run("SELECT * FROM idgen_sequence WHERE name = 'locked' FOR UPDATE")
        assert lease(node, "locked") == 11
        assert node.next("free") == 1
        assert trio[0].marks() == {"locked": 10, "free": 10}
        failures = stores_of(node)[0]["failures"]
        wait_until(lambda: stores_of(node)[0]["failures"] > failures, what="a try at handing over the mark")
        assert (stores_of(node)[0]["up"], stores_of(node)[0]["behind"]) == (True, 1)
    wait_until_healed(node)
    assert trio[0].mark("locked") == 20


@pytest.mark.parametrize(
    "command, cause",
    [
        (["SET", "idgen:bad", "rubbish"], "not hold a number"),
        (["ACL", "SETUSER", "default", "resetkeys", "~*good"], "ACL"),
    ],
)
def test_a_name_that_one_store_refuses_is_leased_from_the_others_with_a_warning(command, cause, trio, shell):
    redis = trio[2].server
    node = shell(f"{mirrored(trio)} {ON_DEMAND}")
    redis.command(*command)
    assert node.draw("bad", 25) == list(range(1, 26))
    assert node.next("good") == 1 and redis.command("GET", "idgen:good") == "10"
    assert node.stats()["health"]["store_down"] is None
    assert {event["name"] for event in node.events() if cause in event["message"]} == {"bad"}


def test_a_ledgers_folder_that_vanishes_is_not_replaced_by_an_empty_one(new_store, shell):
    front, ledger = new_store("redis"), new_store("folder")
    node = shell(f"store={front.url} ledger={ledger.url} {ON_DEMAND} timeout=500ms")
    node.next("a")
    folder = ledger.url.removeprefix("file:")
    shutil.move(folder, f"{folder}.away")
    for _ in range(2):
        assert folder in failure_of("UNAVAILABLE", lease, node, "a")
    shutil.move(f"{folder}.away", folder)
    assert next_once_recovered(node, "a") > 10
