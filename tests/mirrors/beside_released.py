"""Plain counters on released nodes beside new ones. `make soak-released` builds those commits and runs this."""

import time

import pytest
from support.load import Load

from .nodes import BUSY, assert_distinct, lease
from .releases import Build
from .stores import mirrored


@pytest.fixture(params=["b4b17fc", "77787bf"])
def released(request, cleanup):
    return lambda config: cleanup(Build.of(request.param).shell(config))


@pytest.mark.parametrize("old_nodes", [1, 4])
def test_both_versions_share_a_ledger_while_its_front_store_is_hurt(old_nodes, trio, shell, released):
    ledger, _, front = trio
    config = f"store={front.url} ledger={ledger.url} {BUSY}"
    nodes = [released(config) for _ in range(old_nodes)] + [shell(config) for _ in range(2)]
    with Load(nodes, "orders") as load:
        load.progress(2000)
        for fault in [front.empty, front.rewind, front.kill, front.revive, front.freeze, front.revive]:
            fault()
            load.progress(500)
            time.sleep(1)  # for the periodic check to find the front store back


@pytest.mark.parametrize("old", [0, 2], ids=["from MariaDB", "from Redis"])
def test_released_nodes_on_the_old_store_alone_draw_beside_mirrors(old, trio, shell, released):
    pair = [trio[old], trio[1]]
    nodes = [released(f"{pair[0].alone} {BUSY}") for _ in range(3)]
    nodes += [shell(f"{mirrored(pair)} {BUSY}") for _ in range(3)]
    with Load(nodes, "orders") as load:
        load.progress(3000)
    for node in nodes[:3]:
        node.close()
    last_mirrored = lease(nodes[-1], "orders")
    assert_distinct([*load.ids, last_mirrored, *shell(pair[1].alone).draw("orders", 1000)])
