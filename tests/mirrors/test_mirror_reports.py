"""The statistics, the metrics, `idgen list` and `idgen check` show each store."""

import json
import socket
import subprocess

import pytest
from support import idgen_command
from support.common import RELEASE
from support.load import Load

from .nodes import BUSY, ON_DEMAND, lease, stores_of, wait_until_healed
from .stores import mirrored

ROLES = ["store", "mirror1", "mirror2"]


def label(store):
    return store.url.replace("app:secret@", "")


def rows(config):
    done = subprocess.run([RELEASE / "idgen", "--config", config, "list", "--json"], capture_output=True, check=False)
    return done.returncode, json.loads(done.stdout)


def test_statistics_and_metrics_follow_a_store_down_and_back(trio, shell):
    node = shell(f"{mirrored(trio)} {ON_DEMAND} timeout=2s")
    node.next("a")
    sound = {"up": True, "error": None, "behind": 0, "failures": 0, "repairs": 0}
    assert stores_of(node) == [{"role": role, "store": label(s)} | sound for role, s in zip(ROLES, trio, strict=True)]

    def gauges(name):
        lines = dict(line.rsplit(" ", 1) for line in node.metrics().splitlines() if not line.startswith("#"))
        return [int(lines[f'{name}{{role="{r}",store="{label(s)}"}}']) for r, s in zip(ROLES, trio, strict=True)]

    trio[2].kill()
    lease(node, "a"), lease(node, "b")
    health = node.stats()["health"]
    assert health["stores"][2]["error"] == health["store_down"]
    assert (health["store_down"]["status"], health["store_down"]["scope"]) == ("UNAVAILABLE", "store")
    assert health["store_failures"] == health["stores"][2]["failures"] > 0
    assert (gauges("idgen_store_up"), gauges("idgen_store_behind_marks")) == ([1, 1, 0], [0, 0, 2])
    assert "\nidgen_store_down 1\n" in node.metrics()

    trio[2].revive()
    wait_until_healed(node)
    assert (gauges("idgen_store_up"), gauges("idgen_store_behind_marks")) == ([1, 1, 1], [0, 0, 0])
    assert "\nidgen_store_down 0\n" in node.metrics() and "\nidgen_repairs_total 2\n" in node.metrics()
    assert "secret" not in node.metrics() + json.dumps(node.stats())


@pytest.mark.parametrize("layout", ["store={a} mirror={b} mirror={redis}", "store={redis} ledger={a}"])
def test_repairs_counts_a_store_that_forgot_and_no_crossed_claim(layout, trio, shell):
    a, b, redis = trio
    config = f"{layout.format(a=a.url, b=b.url, redis=redis.url)} {ON_DEMAND} timeout=60s"
    nodes = [shell(config) for _ in range(8)]
    with Load(nodes, "a") as load:
        load.progress(300)
    assert a.mark("a") > len(load.ids), "no claims crossed"
    assert [node.stats()["health"]["repairs"] for node in nodes] == [0] * 8

    (redis if "ledger" in layout else a).rewind()
    node = shell(config)
    assert node.draw("a", 30)[0] > max(load.ids)
    assert node.stats()["health"]["repairs"] == stores_of(node)[0]["repairs"] == 1


def test_list_shows_each_stores_mark_and_which_are_behind_or_down(trio, shell):
    config = f"{mirrored(trio)} max_id=1000"
    shell(config).advance("even", 100)
    shell(config).advance("uneven", 100)
    trio[1].advance("uneven", 500)
    even = {"name": "even", "store": 100, "ledger": None, "mirrors": [100, 100], "left": 900, "left_percent": 90}
    even |= {"error": None}
    uneven = even | {"name": "uneven", "mirrors": [500, 100], "left": 500, "left_percent": 50}
    assert rows(config) == (0, [even, uneven | {"behind": ["store", "mirror2"]}])

    trio[2].kill()
    status, (_, row) = rows(config)
    assert (status, row) == (1, uneven | {"mirrors": [500, None], "behind": ["store"], "down": ["mirror2"]})
    status, output = idgen_command.run(config, "list")
    *table, error = output.splitlines()
    assert table == [
        "NAME    STORE  MIRROR1  MIRROR2  LEFT  LEFT%",
        "even      100      100     down   900  90.0%",
        "uneven    100      500     down   500  50.0%  behind: store",
        "",
        f"store    {label(trio[0])}  up, behind on 1",
        f"mirror1  {label(trio[1])}  up",
        f"mirror2  {label(trio[2])}  down",
    ]
    assert status == 1 and trio[2].address in error


def test_check_names_each_store_and_one_that_is_behind_or_down(trio, shell):
    config = f"{mirrored(trio)} timeout=1s"
    shell(config).advance("a", 100)
    status, output = idgen_command.run(config, "check")
    assert status == 0 and "1 sequence(s), 0 danger(s), 0 warning(s)" in output
    assert all(f"ok       {role} {label(store)} answers" in output for role, store in zip(ROLES, trio, strict=True))

    trio[1].rewind()
    status, output = idgen_command.run(config, "check")
    assert status == 0 and "mirror1 (50) is behind another store (100)" in output and "mend: idgen repair" in output
    assert trio[1].mark("a") == 50

    trio[2].kill()
    status, output = idgen_command.run(config, "check")
    assert status == 1 and f"DANGER   mirror2: {label(trio[2])}" in output


def test_list_and_check_say_which_store_holds_a_damaged_mark(trio):
    trio[2].server.command("SET", "idgen:a", "rubbish")
    assert rows(mirrored(trio))[1][0]["error"].startswith("mirror2: ")
    assert 'DANGER   sequence "a" in mirror2' in idgen_command.run(mirrored(trio), "check")[1]


def test_check_takes_no_lease_in_flight_for_a_store_that_is_behind(trio, shell):
    with Load([shell(f"{mirrored(trio)} {BUSY}") for _ in range(2)], "a") as load:
        load.progress()
        status, output = idgen_command.run(f"{mirrored(trio)} timeout=2s", "check")
    assert status == 0 and "0 danger(s), 0 warning(s)" in output


def test_check_calls_it_a_danger_only_if_every_store_may_forget(new_store):
    caches = [new_store("redis") for _ in range(2)]
    caches[0].server.command("CONFIG", "SET", "maxmemory", "1gb", "maxmemory-policy", "allkeys-lru")
    status, output = idgen_command.run(mirrored([*caches, new_store("mysql")]), "check")
    assert status == 0 and "warning  store: " in output
    status, output = idgen_command.run(f"{mirrored(caches)} ledger=none", "check")
    assert status == 1 and "every store is a Redis" in output


@pytest.mark.parametrize(
    ("stores", "role"),
    [
        ("store={leaf} mirror={a} mirror={b}", "store"),
        ("store={a} mirror={b} mirror={leaf}", "mirror2"),
        ("store={leaf} ledger={a}", "store"),
        ("store={a} mirror={b} mirror={redis}?holds=next", "mirror2"),
        ("store={leaf} mirror={a}", None),
        ("store={redis} ledger={leaf}", None),
    ],
)
def test_check_warns_of_another_programs_counters_that_a_lease_can_go_round(stores, role, trio, tmp_path):
    trio[0].sql("CREATE TABLE leaf_alloc (biz_tag VARCHAR(128) PRIMARY KEY, max_id BIGINT NOT NULL, step INT)")
    leaf = f"{trio[0].url}?layout=leaf"
    config = stores.format(leaf=leaf, a=trio[1].url, b=f"file:{tmp_path}", redis=trio[2].url)
    status, output = idgen_command.run(config, "check")
    assert status == 0 and f"{int(bool(role))} warning(s)" in output
    assert role is None or f"warning  {role} holds another program's counters" in output


def test_next_prints_whole_lines_where_warnings_and_ids_share_a_pipe(trio):
    trio[2].kill()
    command = [RELEASE / "idgen", "--config", mirrored(trio), "next", "a", "-n", "3000"]
    # Each write to such a socket arrives by itself, so one that is no whole line shows without a race.
    reader, writer = socket.socketpair(type=socket.SOCK_SEQPACKET)
    with reader, writer, subprocess.Popen(command, stdout=writer, stderr=writer):
        writer.close()
        writes = list(iter(lambda: reader.recv(1 << 20), b""))
    (warning,) = (write for write in writes if b"idgen" in write)
    assert warning.startswith(b"idgen: warning: ") and warning.endswith(b"\n")
    lines = b"".join(writes).splitlines(keepends=True)
    lines.remove(warning)
    assert [int(line) for line in lines] == list(range(1, 3001))
