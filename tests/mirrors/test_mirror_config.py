"""Which stores may be mirrored, what `init` needs of them, and the hosts that can use them."""

import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from bindings.sql.engines import PluginServer, sqlite
from support.common import JAR, RELEASE, ROOT
from support.hosts import build_host
from support.load import Load, failure_of

from .nodes import BUSY, ON_DEMAND, assert_distinct, stores_of
from .stores import mirrored


def environment(config):
    bindings = {"IDGEN_LIBRARY": str(RELEASE / "libidgen.so"), "PYTHONPATH": str(ROOT / "bindings/python/src")}
    return os.environ | bindings | {"IDGEN_CONFIG": config}


@pytest.mark.parametrize(
    "kinds",
    ["zk folder", "folder redis", "redis zk mysql", "folder mysql zk redis", "mysql redis folder zk redis"],
)
def test_any_mix_of_two_to_five_stores_agrees_and_goes_by_the_highest_mark(kinds, new_store, shell):
    stores = [new_store(kind) for kind in kinds.split()]
    stores[-1].advance("订单/a", 1000)
    nodes = [shell(f"{mirrored(stores)} {ON_DEMAND} timeout=30s") for _ in range(3)]
    with Load(nodes, "订单/a") as load:
        load.progress(200)
    assert min(load.ids) > 1000
    for node in nodes:
        node.close()
    last = shell(f"{mirrored(stores)} {ON_DEMAND}").next("订单/a")
    assert [store.mark("订单/a") for store in stores] == [last + 9] * len(stores)


def test_every_binding_and_both_sql_plugins_take_mirrors(trio, cleanup, tmp_path):
    config, name, programs = f"{mirrored(trio)} timeout=30s", "订单😀", ROOT / "tests/bindings/polyglot"
    linking = [f"-I{ROOT}/include", f"-L{RELEASE}", "-lidgen", f"-Wl,-rpath,{RELEASE}"]
    subprocess.run(["c++", "-std=c++17", programs / "draw.cpp", *linking, "-o", tmp_path / "draw"], check=True)
    mysql = cleanup(PluginServer(config)).create_functions()
    trio[0].kill()

    def printed_by(*command):
        return subprocess.check_output(command, input="\n", env=environment(config), text=True).split()

    draws = [
        printed_by(tmp_path / "draw"),
        printed_by("java", "-cp", JAR, programs / "Draw.java"),
        printed_by(sys.executable, programs / "draw.py"),
        sqlite(f"SELECT idgen_nextval('{name}');", config=config),
        mysql.sql(f"SELECT idgen_nextval('{name}')")[0],
    ]
    assert all(draws)
    ids = [int(word) for words in draws for word in words]
    assert_distinct(ids)
    assert trio[1].mark(name) >= max(ids) and trio[2].mark(name) >= max(ids)


def test_forks_under_load_give_no_duplicate_and_no_hang(trio):
    assert subprocess.check_output([build_host("fork"), mirrored(trio), "20"], text=True).startswith("25 ")


def test_a_forked_child_draws_while_a_store_is_down_and_keeps_its_own_health(trio):
    script = """if True:
        import os, idgen
        ids = idgen.Generator()
        ids.next("parent's")
        if os.fork():
            os.wait()
        print(ids.next("shared"), [store["behind"] for store in ids.stats()["health"]["stores"]], flush=True)
    """
    trio[2].kill()
    output = subprocess.check_output([sys.executable, "-c", script], env=environment(f"{mirrored(trio)} {ON_DEMAND}"))
    assert output.decode().splitlines() == ["1 [0, 0, 1]", "11 [0, 0, 2]"]


@pytest.mark.parametrize(
    "config, cause",
    [
        ("file:a mirror=file:b mirror=file:c mirror=file:d mirror=file:e mirror=file:f", "mirror"),
        ("file:a ledger=file:b mirror=file:c", "a ledger or mirrors, not both"),
        ("{redis}/0 mirror={redis}/1 mirror={redis}/2", "add mirror=mysql://..., or ledger=none"),
        ("file:a mirror=file:b mirror=file:a", "store and mirror2 are the same store"),
        ("file:a mirror=file:b mirror=file:b", "mirror1 and mirror2 are the same store"),
        ("file:a mirror=file:b mirror=reddis://nowhere", "mirror2: unknown URL scheme"),
        ("mirror=file:a mirror=file:b", "names no store"),
    ],
)
def test_an_unsound_config_is_refused_with_its_cause(config, cause, redis, shell, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert cause in failure_of("CONFIG", shell, config.format(redis=redis.url))
    assert not list(tmp_path.iterdir())


def test_stores_that_are_all_redis_need_ledger_none(new_store, shell):
    assert shell(f"{mirrored(new_store('redis') for _ in range(3))} ledger=none").next("a") == 1


@pytest.mark.parametrize("processes", [1, 8])
@pytest.mark.parametrize(
    "layout, roles",
    [
        ("store={one} mirror={same}", ["store", "mirror1"]),
        ("store={one} mirror={other} mirror={same}", ["store", "mirror2"]),
        ("store={other} mirror={one} mirror={same}", ["mirror1", "mirror2"]),
        ("store={one} ledger={same}", ["store", "ledger"]),
    ],
)
def test_one_store_under_two_addresses_is_an_error_that_says_so(layout, roles, processes, trio, proxy, shell):
    one, _, other = trio
    same = proxy(one.server, one.url)
    nodes = [shell(layout.format(one=one.url, same=same.url, other=other.url)) for _ in range(processes)]
    with ThreadPoolExecutor(processes) as threads:
        messages = list(threads.map(lambda node: failure_of("CONFIG", node.next, "a"), nodes))
    for message in messages:
        assert f"{roles[0]} mysql://{one.address}" in message and f"{roles[1]} mysql://{same.address}" in message
        assert "are the same store" in message
    burnt = one.marks()
    assert "same store" in failure_of("CONFIG", nodes[0].next, "b")
    assert one.marks() == burnt


@pytest.mark.parametrize("step", [1, 10])
@pytest.mark.parametrize("alone", [0, 1])
def test_busy_nodes_on_one_store_alone_never_make_two_stores_look_like_one(alone, step, trio, shell):
    pair, steps = [trio[0], trio[2]], f"step={step} max_step={step} runway=0s"
    configs = [mirrored(pair), mirrored(pair), pair[alone].alone, pair[alone].alone]
    with Load([shell(f"{config} {steps}") for config in configs], "a") as load:
        load.progress(100 * step)


def test_with_create_false_a_name_is_known_if_any_store_has_it(trio, shell):
    node = shell(f"{mirrored(trio)} {ON_DEMAND} create=false")
    failure_of("UNKNOWN_SEQUENCE", node.next, "typo")
    for number, store in enumerate(trio):
        store.advance(f"only in {number}", 500)
        assert node.next(f"only in {number}") == 501
    node.advance("made", 7)
    expected = {"only in 0": 510, "only in 1": 510, "only in 2": 510, "made": 7}
    assert [store.marks() for store in trio] == [expected] * 3


def test_with_create_false_only_a_majority_can_say_that_a_name_is_unknown(new_store, shell):
    stores = [new_store(kind) for kind in ["redis", "mysql", "redis"]]
    node = shell(f"{mirrored(stores)} create=false timeout=500ms")
    stores[0].kill()
    failure_of("UNKNOWN_SEQUENCE", node.next, "a")
    stores[2].kill()
    failure_of("UNAVAILABLE", node.next, "a")
    assert stores[1].marks() == {}


def test_the_last_ids_are_issued_once_even_if_a_store_forgets_them(trio, shell):
    config = f"{mirrored(trio)} {BUSY} max_id=25"
    assert shell(config).draw("a", 25) == list(range(1, 26))
    for store in trio:
        store.empty()
        failure_of("EXHAUSTED", shell(config).next, "a")
        assert store.mark("a") == 25


@pytest.mark.parametrize("fault", ["kill", "freeze"])
def test_init_needs_a_majority(fault, new_store, shell):
    stores = [new_store(kind) for kind in ["redis", "mysql", "redis"]]
    config = f"{mirrored(stores)} timeout=2s"
    getattr(stores[0], fault)()
    assert [store["up"] for store in stores_of(shell(config))] == [False, True, True]
    getattr(stores[2], fault)()
    message = failure_of("UNAVAILABLE", shell, config)
    assert stores[0].address in message and stores[2].address in message and stores[1].address not in message


def test_init_waits_longer_for_a_slow_store_that_it_cannot_do_without(new_store, proxy, shell):
    dead, slow = new_store("redis"), new_store("redis")
    dead.kill()
    line = proxy(slow.server)
    line.hold_replies()
    threading.Timer(1.3, line.release).start()
    node = shell(f"{mirrored([dead, line, new_store('mysql')])} timeout=4s")
    assert [store["up"] for store in stores_of(node)] == [False, True, True]


@pytest.mark.parametrize("wrong", range(3))
def test_bad_credentials_at_any_one_store_fail_init_and_are_not_shown(wrong, trio, shell):
    store = trio[wrong]
    scheme, place = store.url.split("://")
    config = mirrored(trio).replace(store.url, f"{scheme}://app:hunter2@{place.rpartition('@')[2]}")
    message = failure_of("CONFIG", shell, config)
    assert store.address in message and "hunter2" not in message
