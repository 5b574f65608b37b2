"""Stores that are far away or slow. `make bench-distance` counts the round trips of a first ID."""

import itertools
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.common import wait_until

from .nodes import ON_DEMAND, assert_distinct, lease
from .stores import mirrored

HOURLY = "format={date:%y%m%d%H}{n:6}"
KINDS = {
    "counter": "start=1",
    "share": "increment=2",
    "strict": "order=strict",
    "scrambled": "kind=scrambled key=0123456789abcdef",
    "time": "kind=time",
    "reset": f"{HOURLY} reset=hour",
}
SECTIONS = " ".join(f"[{name}] {keys}" for name, keys in KINDS.items())
EPOCH_MS = 1_577_836_800_000


@pytest.fixture
def lines(trio, proxy, shell):
    """A proxy before each store. The tables exist, as they do after a deployment's first draw."""
    shell(mirrored(trio)).next("first")
    return [proxy(store.server, store.url) for store in trio]


def delay(lines, seconds):
    for line in lines:
        line.latency = seconds


def side_by_side(work, items):
    with ThreadPoolExecutor(len(items)) as threads:
        return list(threads.map(work, items))


def turns_to_the_first_id(lines, node, name):
    """The round trips of the store that had most."""
    before = [line.turns for line in lines]
    node.next(name)
    return max(line.turns - turns for line, turns in zip(lines, before, strict=True))


def test_a_first_id_asks_no_store_often(lines, shell):
    config = f"{mirrored(lines)} timeout=60s prefetch=0% runway=0s {SECTIONS}"
    for name, most in [("first", 6), *((name, 30) for name in KINDS)]:
        with shell(config) as node:
            assert 0 < turns_to_the_first_id(lines, node, name) <= most, name


def test_a_new_name_of_each_kind_is_served_at_80_ms_within_the_default_timeout(lines, shell):
    nodes = {name: shell(f"{mirrored(lines)} {SECTIONS}") for name in KINDS}
    delay(lines, 0.08)
    assert all(side_by_side(lambda name: nodes[name].next(name), KINDS))
    assert {node.stats()["health"]["store_failures"] for node in nodes.values()} == {0}


def test_a_plain_counter_gets_an_hourly_reset_at_40_ms(trio, lines, shell):
    shell(f"{mirrored(trio)} step=5 max_step=5 prefetch=0% runway=0s [a] {HOURLY}").next("a")
    node = shell(f"{mirrored(lines)} [a] {HOURLY} reset=hour")
    delay(lines, 0.04)
    assert node.next_text("a").endswith("000006") and node.stats()["health"]["store_failures"] == 0


def test_new_processes_find_the_free_slots_among_900_held_ones_at_80_ms(trio, lines, shell):
    held_until = int(time.time() * 1000) - EPOCH_MS + 600_000
    for store in trio[:2]:
        store.sql(
            f"INSERT INTO idgen_sequence SELECT CONCAT('a', CHAR(9), 'slot ', seq), {held_until} FROM seq_0_to_899"
        )
    shell(f"{mirrored(trio)} [a] kind=time").advance("a", 0)
    nodes = [shell(f"{mirrored(lines)} [a] kind=time") for _ in range(16)]
    delay(lines, 0.08)
    slots = [id_ >> 12 & 1023 for id_ in side_by_side(lambda node: node.next("a"), nodes)]
    assert_distinct(slots)
    assert min(slots) >= 900


@pytest.mark.parametrize("slow", [0, 2], ids=["the first store", "the last store"])
def test_a_store_that_is_slow_costs_a_first_lease_no_more_than_a_silent_one(slow, lines, shell):
    """Each reply comes within the quarter of `timeout` after which a store counts as silent, but five do not."""
    nodes = {name: shell(f"{mirrored(lines)} timeout=6s {SECTIONS}") for name in KINDS}
    lines[slow].latency = 1.3
    assert all(side_by_side(lambda name: nodes[name].next(name), KINDS))
    assert all(node.stats()["sequences"][0]["stall_seconds"] < 3 for node in nodes.values())


@pytest.mark.parametrize("set_up", ["mirrors", "ledger"])
def test_a_far_node_gets_leases_beside_near_ones_that_lease_without_a_pause(set_up, trio, lines, shell):
    def config(stores):
        named = mirrored(stores) if set_up == "mirrors" else f"store={stores[2].url} ledger={stores[0].url}"
        return f"{named} timeout=60s"

    near = [shell(f"{config(trio)} step=1000 max_step=1000 runway=0s") for _ in range(2)]
    far = shell(f"{config(lines)} {ON_DEMAND}")
    delay(lines, 0.04)
    done, firsts = threading.Event(), []

    def lease_until_done(node):
        while not done.is_set():
            firsts.append(lease(node, "a"))

    with ThreadPoolExecutor(len(near)) as threads:
        busy = [threads.submit(lease_until_done, node) for node in near]
        try:
            wait_until(lambda: len(firsts) > 100)
            far_firsts = [lease(far, "a") for _ in range(8)]
        finally:
            done.set()
        for each in busy:
            each.result()
    leases = sorted([(first, 1000) for first in firsts] + [(first, 10) for first in far_firsts])
    assert all(first + size <= following for (first, size), (following, _) in itertools.pairwise(leases))
    stats = far.stats()["sequences"][0]
    assert stats["skipped"] < 10 * stats["leases"], "it lost more rounds than it won"
