"""Every kind on nodes of commit 77787bf beside new ones. `make soak-released` builds that commit and runs this."""

import contextlib
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.hosts import Failure

from .nodes import BUSY, assert_distinct
from .releases import (
    DAILY,
    NAMES,
    PLAIN,
    PRESENT,
    SCRAMBLED,
    TIME,
    Build,
    assert_goes_on,
    folders,
    seal_one_store,
    write_every_kind,
)
from .stores import mirrored

RELEASED = Build.of("77787bf")
# A limit that the manual states must be a real one, and must end with the last released node.
EITHER_BUILD = pytest.mark.parametrize("build", [RELEASED, PRESENT], ids=["released", "present"])

KINDS = {
    "share": "increment=3 offset=2",
    "strict": "order=strict",
    "time": "kind=time bits=41,4,2",
    "scrambled": SCRAMBLED,
    "daily": DAILY,
    "hourly": "format={date:%y%m%d%H}{n:6} reset=hour order=strict",
}


@pytest.mark.parametrize("writer, reader", [(RELEASED, PRESENT), (PRESENT, RELEASED)], ids=["upgrade", "roll back"])
def test_each_kind_goes_on_from_the_other_builds_marks(writer, reader, tmp_path):
    write_every_kind(writer, tmp_path)
    for name, (_, keys) in NAMES.items():
        assert_goes_on(reader, tmp_path, name, keys)


@pytest.mark.parametrize("was_plain", [False, True], ids=["a new name", "a plain counter's name"])
@pytest.mark.parametrize("set_up", ["mirrors", "ledger"])
@pytest.mark.parametrize("kind", KINDS)
def test_both_builds_draw_side_by_side(kind, set_up, was_plain, trio, cleanup):
    stores = mirrored(trio) if set_up == "mirrors" else f"store={trio[2].url} ledger={trio[0].url}"
    config = f"{stores} {BUSY} timeout=60s [a] "
    plain = next((key for key in KINDS[kind].split() if key.startswith("format=")), "")
    drawn = cleanup(RELEASED.shell(config + plain)).texts("a", 25) if was_plain else []
    nodes = [cleanup(build.shell(config + KINDS[kind])) for build in (RELEASED, PRESENT) * 2]
    # A released node makes the mark `count` only after its seal, and until then a new node takes it for lost.
    drawn += nodes[was_plain].texts("a", 1) if kind == "scrambled" else []

    with ThreadPoolExecutor(len(nodes)) as threads:
        for _ in range(3):
            drawn += [text for texts in threads.map(lambda node: node.texts("a", 40), nodes) for text in texts]
            trio[2].empty()
    assert_distinct(drawn)


@EITHER_BUILD
@pytest.mark.parametrize("meddler", ["a plain node", "a reset node", "repair"])
def test_only_a_released_node_spreads_a_seal_that_is_half_done(meddler, build, tmp_path):
    issued = seal_one_store(PRESENT, tmp_path, "a")
    config = f"{folders(tmp_path)} [a] {PLAIN if meddler == 'a plain node' else DAILY}"
    issued += build.run(config, *["repair"] if meddler == "repair" else ["next", "a"]).stdout.split()
    issued += PRESENT.draw(folders(tmp_path), "a", DAILY)
    texts = [text for text in issued if len(text) == 12 and text.isdigit()]
    assert (len(set(texts)) < len(texts)) == (build is RELEASED)


@EITHER_BUILD
@pytest.mark.parametrize("role", ["seals", "draws"])
def test_only_a_released_node_lets_a_day_before_the_seal_start_again(role, build, tmp_path):
    store = folders(tmp_path, ("a",))
    sealer, late = (build, PRESENT) if role == "seals" else (PRESENT, build)
    issued = PRESENT.draw(store, "a", PLAIN, "2025-03-01 12:00:00")
    sealer.draw(store, "a", DAILY, "2025-03-09 12:00:00")
    assert (late.draw(store, "a", DAILY, "2025-03-01 23:59:57") == issued) == (build is RELEASED)


@EITHER_BUILD
def test_only_a_released_node_starts_over_when_count_is_deleted(build, tmp_path):
    store = folders(tmp_path, ("a",))
    issued = PRESENT.draw(store, "a", SCRAMBLED)
    shutil.rmtree(tmp_path / "a/a%09count")
    again = build.run(f"{store} [a] {SCRAMBLED}", "next", "a", "-n", "3").stdout.split()
    assert again == (issued if build is RELEASED else [])


@EITHER_BUILD
def test_only_a_released_node_repeats_a_number_under_another_width(build, tmp_path, cleanup):
    store = folders(tmp_path, ("a",))
    drawn = []
    for node, day, keys in [(PRESENT, "2022-02-11", "{n:3}"), (build, "2022-10-01", "{n:4} start=2001")]:
        config = f"{store} [a] reset=day format={{date:%d%m%y}}{keys}"
        host = cleanup(node.shell(config, f"{day} 12:00:00"))
        with contextlib.suppress(Failure):
            drawn.append(host.next("a"))
        host.exit()
    assert drawn == [110222001] * (2 if build is RELEASED else 1)


@EITHER_BUILD
def test_only_a_released_host_that_is_far_ahead_takes_every_slot(build, redis):
    store = f"store={redis.url} ledger=none"
    for _ in range(6):
        build.run(f"{store} timeout=500ms [a] {TIME}", "next", "a", at="+365d")
    served = PRESENT.run(f"{store} [a] {TIME}", "next", "a", at="+0")
    assert served.returncode == 0
    assert ("every slot is held far into the future" in served.stderr) == (build is RELEASED)


@pytest.mark.parametrize("kind", ["share", "strict", "time"])
def test_draws_for_a_shard_mix_with_a_released_nodes_plain_ones(kind, trio, cleanup):
    old, new = (
        cleanup(build.shell(f"{mirrored(trio)} {BUSY} timeout=60s [a] {KINDS[kind]}")) for build in (RELEASED, PRESENT)
    )
    with ThreadPoolExecutor(2) as threads:
        plain, picked = threads.submit(old.texts, "a", 100), threads.submit(new.picked, "a", "1/4", 100)
    assert {int(id_) % 4 for id_ in picked.result()} == {1}
    assert_distinct(plain.result() + picked.result())


def test_a_released_node_shares_its_days_with_a_tenants_name_and_earlier_dates(tmp_path, cleanup):
    keys = "/{date:%F}/{n} reset=day order=strict"
    old = cleanup(RELEASED.shell(f"{folders(tmp_path)} [inv-a] format=a{keys}", "2025-03-01 12:00:00"))
    new = cleanup(
        PRESENT.shell(f"{folders(tmp_path)} [inv-*] format={{name}}{keys} backdate=9d", "2025-03-05 12:00:00")
    )
    drawn = old.texts("inv-a", 1) + new.picked("inv-a", "2025-03-01") + old.texts("inv-a", 1)
    for host in (old, new):
        host.exit()
    assert drawn == [f"a/2025-03-01/{n}" for n in (1, 2, 3)]
