"""The moves of docs/mirrors.md, read from the page and followed under load."""

import itertools
import re

import pytest
from support import idgen_command
from support.load import Load
from support.snippets import snippets

from .nodes import BUSY, assert_distinct

STORE = re.compile(r"(?<==)[A-Z]+\b")
# Each is a list of (verb, config).
MOVES = [
    [tuple(re.split(r"\s{2,}", line)) for line in block.splitlines()]
    for block in snippets("docs/mirrors.md", "text")
    if block.startswith("today")
]


def quorums(config):
    stores = STORE.findall(config)
    if "ledger=" in config:
        return [{stores[-1]}]
    return [set(some) for some in itertools.combinations(stores, len(stores) // 2 + 1)]


def test_any_two_configs_that_are_live_together_have_a_store_in_every_two_majorities():
    assert len(MOVES) == 4
    for move in MOVES:
        configs = [config for verb, config in move if verb != "repair with"]
        for before, after in itertools.pairwise(configs):
            assert all(old & new for old in quorums(before) for new in quorums(after)), (before, after)


@pytest.mark.parametrize(
    "move, dead_from_the_start, lost_at_the_end",
    [
        pytest.param(0, None, "OLD", id="to another store"),
        pytest.param(1, None, "A", id="from one store to three"),
        pytest.param(2, None, "A", id="from a ledger to three"),
        pytest.param(3, None, "A", id="replacing one of three"),
        pytest.param(3, "C", "A", id="replacing a dead one of three"),
    ],
)
def test_a_move_under_load_repeats_no_id_and_fails_no_call(
    move, dead_from_the_start, lost_at_the_end, trio, new_store, shell
):
    a, b, c = trio
    stores = {"OLD": a, "NEW": b, "A": a, "B": b, "C": c, "REDIS": c, "D": new_store("folder")}
    quiet, busy = {}, []

    def real(config):
        return STORE.sub(lambda word: stores[word[0]].url, config) + f" {BUSY}"

    def draw_a_quiet_name(node):
        """No other node draws it until the end, so only a repair can carry it over."""
        name = f"quiet {len(quiet)}"
        quiet[name] = node.draw(name, 5)

    (_, first), *steps = MOVES[move]
    if dead_from_the_start:
        stores[dead_from_the_start].kill()
    nodes = [shell(real(first)) for _ in range(3)]
    draw_a_quiet_name(nodes[0])
    for verb, config in steps:
        # The nodes are replaced one at a time, and each mix of old and new ones draws together.
        for slot in range(len(nodes)) if verb == "roll to" else [None]:
            if slot is not None:
                draw_a_quiet_name(nodes[slot])
                nodes[slot].kill()
                nodes[slot] = shell(real(config))
            with Load(nodes, "busy") as load:
                if slot is None:
                    status, output = idgen_command.run(real(config), "repair")
                    assert status == 0, output
                load.progress()
            busy += load.ids

    stores[lost_at_the_end].kill()
    last = shell(real(config))
    for name, ids in [*quiet.items(), ("busy", busy)]:
        assert_distinct(ids)
        assert last.next(name) > max(ids), name
