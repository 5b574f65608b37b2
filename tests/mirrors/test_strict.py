"""`order=strict` on several stores leaves no gap while nothing fails. `make bench-strict` measures the cost."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from .stores import mirrored

DRAWS = 320


@pytest.mark.parametrize("count", [4, 16])
@pytest.mark.parametrize("set_up", ["mirrors", "ledger"])
def test_nodes_that_draw_without_a_pause_lose_no_number(set_up, count, trio, shell):
    stores = mirrored(trio) if set_up == "mirrors" else f"store={trio[2].url} ledger={trio[0].url}"
    nodes = [shell(f"{stores} timeout=60s order=strict") for _ in range(count)]
    with ThreadPoolExecutor(count) as threads:
        drawn = list(threads.map(lambda node: node.draw("a", DRAWS // count), nodes))
    assert sorted(id_ for ids in drawn for id_ in ids) == list(range(1, DRAWS + 1))
    assert {node.stats()["sequences"][0]["skipped"] for node in nodes} == {0}
