"""ZooKeeper: nodes, logins, sessions and ensembles."""

import subprocess

import pytest
from support.deployments import AWKWARD_LOGIN, Ensemble
from support.load import SMALL_LEASES, Load, failure_of
from support.servers import ZooKeeper, wait_until


def zk_cli(server, *commands):
    """Runs ZooKeeper's own command line client."""
    command = [*server.java(), "org.apache.zookeeper.ZooKeeperMain", "-server", server.address]
    return subprocess.run(command, input="\n".join([*commands, ""]).encode(), capture_output=True, check=True).stdout


def test_a_login_keeps_others_from_its_nodes(shell, znode):
    private = znode.replace("//", f"//{AWKWARD_LOGIN}@")
    assert [shell(f"store={private} step=100").next("orders") for _ in range(2)] == [1, 101]
    for stranger in (znode, znode.replace("//", "//app:hunter2@")):
        message = failure_of("CONFIG", shell, stranger)
        assert "ACL" in message
        assert "hunter2" not in message
    assert shell(f"{znode}-neighbour").next("orders") == 1


def test_a_node_that_holds_no_mark_is_refused_and_an_empty_one_is_zero(shell, zookeeper):
    zk_cli(zookeeper, "create /ids", "create /ids/empty", "create /ids/text 41", "create /ids/eight AAAAAAAA")
    host = shell(zookeeper.url)
    assert host.next("empty") == 1
    assert host.next("eight") == int.from_bytes(b"AAAAAAAA", "big") + 1
    assert "/ids/text" in failure_of("CORRUPT", host.next, "text")


def test_a_restart_under_load_fails_no_call(shell, zookeeper):
    with Load([shell(f"store={zookeeper.url} {SMALL_LEASES} timeout=18s") for _ in range(2)], "orders") as load:
        load.progress()
        zookeeper.kill()
        zookeeper.start()
        load.progress()


def test_an_unanswered_handshake_is_given_up_in_time_for_another(shell, shared_zookeeper, znode, proxy):
    network = proxy(shared_zookeeper, znode)
    host = shell(f"store={network.url} timeout=4s")
    host.discard()
    network.silence()
    before = network.requests
    with Load([host], "orders") as load:
        wait_until(lambda: network.requests > before)
        network.heal()
        load.progress()


def test_an_expired_session_is_replaced(shell, cleanup):
    server = cleanup(ZooKeeper("maxSessionTimeout=600"))
    host = shell(f"store={server.url} step=100")
    host.advance("orders", 41)
    wait_until(lambda: "Expiring session" in server.log())
    assert host.next("orders") == 42


def test_a_lost_reply_leaves_a_gap(shell, shared_zookeeper, znode, proxy):
    network = proxy(shared_zookeeper, znode)
    with Load([shell(f"store={url} {SMALL_LEASES}") for url in (network.url, znode)], "orders") as load:
        for _ in range(20):
            load.progress(10)
            network.hold_replies()
            wait_until(lambda: network.held)
            network.cut()
            network.release()


@pytest.mark.parametrize("fault", ["kill", "freeze"])
def test_losing_the_leader_under_load_fails_no_call(shell, cleanup, fault):
    ensemble = cleanup(Ensemble())
    addresses = [node.address for node in ensemble.nodes]
    urls = [f"zk://{','.join(addresses[first:] + addresses[:first])}/ids" for first in range(3)]
    with Load([shell(f"store={url} {SMALL_LEASES} timeout=12s") for url in urls], "orders") as load:
        load.progress()
        getattr(ensemble.leader(), fault)()
        load.progress()


def test_zookeeper_serves_as_a_ledger(shell, redis, znode):
    config = f"store={redis.url} ledger={znode} step=100"
    assert shell(config).next("orders") == 1
    redis.command("FLUSHALL")
    assert shell(config).next("orders") == 101
    assert redis.command("GET", "idgen:orders") == "200"


@pytest.mark.parametrize(
    ("url", "cause"),
    [("zk://{}", "path"), ("zk://{}/a//b", "path"), ("zk://{}/a/../b", "path"), ("zk://app@{}/ids", "password")],
)
def test_a_bad_url_is_explained(shell, shared_zookeeper, url, cause):
    assert cause in failure_of("CONFIG", shell, url.format(shared_zookeeper.address))
