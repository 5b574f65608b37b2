"""Sentinel and Cluster, while their members change."""

import subprocess

import pytest
from support import idgen_command
from support.common import RELEASE
from support.deployments import Cluster, Sentinel
from support.load import SMALL_LEASES, Load, failure_of, once_available
from support.process import HOST
from support.servers import Redis, RedisError, wait_until

KEY = "idgen:orders"


@pytest.fixture
def sentinel(cleanup):
    return cleanup(Sentinel())


@pytest.fixture
def cluster(cleanup):
    return cleanup(Cluster())


def mark_on(node):
    return int(node.command("GET", KEY) or 0)


def start_failover(sentinel):
    def accepted():
        try:
            return sentinel.sentinels[-1].command("SENTINEL", "FAILOVER", Sentinel.NAME)
        except RedisError as error:
            assert "NOGOODSLAVE" in str(error)
            return False

    wait_until(accepted)


@pytest.mark.parametrize("fault", ["kill", "freeze", "still up"])
def test_a_failover_under_load_fails_no_call_and_repeats_no_id(shell, sentinel, database, fault):
    old, new = sentinel.data_nodes
    hosts = [shell(f"store={sentinel.url} ledger={database} {SMALL_LEASES} timeout=8s") for _ in range(2)]
    with Load(hosts, "orders") as load:
        load.progress()
        if fault == "still up":
            start_failover(sentinel)
        else:
            getattr(old, fault)()
        wait_until(lambda: sentinel.primary() is new, 60)
        highest = max(load.ids)
        wait_until(lambda: mark_on(new) > highest + 100, what="leases to reach the new primary")
        load.progress()


def test_a_waiting_caller_moves_on_from_a_silent_primary_before_its_timeout(shell, sentinel):
    old, new = sentinel.data_nodes
    host = shell(f"store=redis+sentinel://{sentinel.sentinels[-1].address}/ids ledger=none timeout=12s")
    old.freeze()
    assert host.next("orders") == 1
    assert mark_on(new) > 0


def test_sentinels_that_are_down_silent_or_reset_are_passed_over(shell, sentinel):
    reset, silent, _ = sentinel.sentinels
    reset.command("SENTINEL", "REMOVE", Sentinel.NAME)
    config = f"store={sentinel.url} ledger=none step=100 timeout=2s"
    assert shell(config).next("orders") == 1
    reset.kill()
    silent.freeze()
    assert shell(config).next("orders") == 101


def test_a_sentinel_that_names_a_dead_primary_is_passed_over(shell, sentinel, redis):
    redis.kill()
    stale = sentinel.sentinels[0]
    stale.command("SENTINEL", "REMOVE", Sentinel.NAME)
    stale.command("SENTINEL", "MONITOR", Sentinel.NAME, HOST, redis.port, 2)
    assert shell(f"store={sentinel.url} ledger=none").next("orders") == 1


def test_check_calls_a_failover_a_danger_unless_there_is_a_ledger(sentinel, database):
    for url in (sentinel.url, sentinel.primary().url):
        status, report = idgen_command.run(f"store={url} ledger=none", "check")
        assert status == 1 and "failover can repeat IDs" in report
        assert idgen_command.run(f"store={url} ledger={database}", "check")[0] == 0


def test_a_wrong_sentinel_url_is_explained(shell, cleanup):
    sentinel = cleanup(Sentinel(secured=True))
    for right, wrong, cause in [
        ("/ids/", "/other/", "no primary named"),
        ("ask-secret", "hunter2", "Sentinel 127.0.0.1"),
        ("data-secret", "hunter2", "login was refused"),
    ]:
        message = failure_of("CONFIG", shell, f"store={sentinel.url.replace(right, wrong)} ledger=none")
        assert cause in message
        assert "hunter2" not in message and "-secret" not in message


def test_a_slot_moved_under_load_fails_no_call_and_repeats_no_id(shell, cleanup):
    cluster = cleanup(Cluster(secured=True))
    source = cluster.owner(KEY)
    target = next(node for node in cluster.nodes if node is not source)
    slot = source.command("CLUSTER", "KEYSLOT", KEY)
    source_id, target_id = (node.command("CLUSTER", "MYID") for node in (source, target))
    listed = ",".join(node.address for node in cluster.nodes)
    urls = [cluster.url.replace(listed, node.address) for node in cluster.nodes]
    hosts = [shell(f"store={url} ledger=none {SMALL_LEASES}") for url in urls]
    with Load(hosts, "orders") as load:
        load.progress()
        target.command("CLUSTER", "SETSLOT", slot, "IMPORTING", source_id)
        source.command("CLUSTER", "SETSLOT", slot, "MIGRATING", target_id)
        load.progress()
        source.command("MIGRATE", HOST, target.port, KEY, 0, 10_000, "AUTH", target.password)
        load.progress()
        for node in (target, source):
            node.command("CLUSTER", "SETSLOT", slot, "NODE", target_id)
        load.progress()
    assert mark_on(target) >= max(load.ids)


def test_the_marks_of_every_cluster_node_are_listed(shell, cluster):
    config = f"store={cluster.url} ledger=none"
    host, names = shell(config), [f"sequence-{number}" for number in range(12)]
    for name in names:
        host.advance(name, 7)
    assert {cluster.owner(f"idgen:{name}") for name in names} == set(cluster.nodes)
    listing = subprocess.check_output([RELEASE / "idgen", "--config", config, "list"], text=True)
    assert set(names) <= set(listing.split())


def test_a_cluster_is_used_after_its_only_listed_node_is_gone(shell, cluster):
    owner = cluster.owner(KEY)
    listed = next(node for node in cluster.nodes if node is not owner)
    host = shell(f"store=redis+cluster://{listed.address} ledger=none")
    assert "redis+cluster://" in failure_of("CONFIG", shell(f"store={listed.url} ledger=none").next, "orders")
    listed.kill()
    assert host.next("orders") == 1


def test_a_dead_cluster_node_stops_only_its_own_names(shell, cluster):
    for node in cluster.nodes:
        node.command("CONFIG", "SET", "cluster-require-full-coverage", "no")
    dead = cluster.owner(KEY)
    others = [name for name in map(str, range(12)) if cluster.owner(f"idgen:{name}") is not dead]
    host = once_available(shell, f"store={cluster.url} ledger=none timeout=1s")
    dead.kill()
    assert f"node {dead.address}" in failure_of("UNAVAILABLE", host.next, "orders")
    assert {host.next(name) for name in others} == {1}


def test_a_cluster_replica_takes_over_under_load(shell, cluster, cleanup, database):
    owner = cluster.owner(KEY)
    replica = Redis("--cluster-enabled", "yes")
    bus_port = replica.another_port()
    replica.args += ["--cluster-port", bus_port]
    cleanup(replica)
    owner.command("CONFIG", "SET", "repl-diskless-sync-delay", 0)
    for node in cluster.nodes:
        node.command("CLUSTER", "MEET", HOST, replica.port, bus_port)
    wait_until(lambda: replica.command("CLUSTER", "NODES").count("master") == 4)
    replica.command("CLUSTER", "REPLICATE", owner.command("CLUSTER", "MYID"))
    wait_until(lambda: "master_link_status:up" in replica.command("INFO", "replication"))
    wait_until(lambda: "cluster_state:ok" in replica.command("CLUSTER", "INFO"))

    config = f"store=redis+cluster://{owner.address} ledger={database} {SMALL_LEASES}"
    with Load([shell(config), shell(config)], "orders") as load:
        load.progress()
        owner.kill()
        replica.command("CLUSTER", "FAILOVER", "TAKEOVER")
        load.progress()
        highest = max(load.ids)
        wait_until(lambda: mark_on(replica) > highest + 100, what="leases to reach the new primary")


def test_check_tries_a_claim_on_every_cluster_node(cluster, tmp_path):
    config = f"store={cluster.url} ledger=file:{tmp_path}"
    assert idgen_command.run(config, "check")[0] == 0
    for node in cluster.nodes:
        node.command("CONFIG", "SET", "min-replicas-to-write", 1)
        status, report = idgen_command.run(config, "check")
        assert status == 1 and f"node {node.address}: NOREPLICAS" in report
        node.command("CONFIG", "SET", "min-replicas-to-write", 0)


def test_a_mark_is_listed_while_its_slot_moves(cluster):
    source = cluster.owner(KEY)
    target = next(node for node in cluster.nodes if node is not source)
    source.command("SET", KEY, 41)
    slot = source.command("CLUSTER", "KEYSLOT", KEY)
    target.command("CLUSTER", "SETSLOT", slot, "IMPORTING", source.command("CLUSTER", "MYID"))
    source.command("CLUSTER", "SETSLOT", slot, "MIGRATING", target.command("CLUSTER", "MYID"))
    source.command("MIGRATE", HOST, target.port, KEY, 0, 10_000)
    assert idgen_command.listed(f"store={cluster.url} ledger=none") == {"orders": 41}
