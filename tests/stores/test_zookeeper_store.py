"""ZooKeeper: nodes, logins, sessions and ensembles."""

import socket
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import pytest
from support import idgen_command
from support.deployments import AWKWARD_LOGIN, Ensemble
from support.load import SMALL_LEASES, Load, failure_of
from support.process import HOST
from support.servers import ZooKeeper, wait_until
from support.zookeeper import zk_cli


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
    [
        ("zk://{}", "path"),
        ("zk://{}/a//b", "path"),
        ("zk://{}/a/../b", "path"),
        ("zk://app@{}/ids", "password"),
        ("zk://{}/ids?holds=first", "last or next"),
    ],
)
def test_a_bad_url_is_explained(shell, shared_zookeeper, url, cause):
    assert cause in failure_of("CONFIG", shell, url.format(shared_zookeeper.address))


def test_holds_next_keeps_the_node_above_every_id_in_use(shell, znode):
    shell(znode).advance("orders", 41)
    for floor, stored in [(7, 41), (41, 42), (41, 42), (50, 51), (2**63 - 1, 2**63 - 1)]:
        shell(f"{znode}?holds=next").advance("orders", floor)
        assert idgen_command.listed(znode) == {"orders": stored}


@pytest.mark.parametrize("holds", ["last", "next"])
def test_a_claim_that_moves_nothing_writes_nothing(shell, shared_zookeeper, znode, holds):
    shell(znode).advance("orders", 41)
    url = f"{znode}?holds={holds}"
    shell(url).advance("orders", 7)
    failure_of("EXHAUSTED", shell(f"{url} max_id=30").next, "orders")
    failure_of("EXHAUSTED", shell(f"{url} max_id=50").reserve, "orders", 10)
    assert idgen_command.run(url, "check")[0] == 0
    assert b"dataVersion = 0\n" in zk_cli(shared_zookeeper, f"stat {urlsplit(znode).path}/orders")
    assert shell(f"{url} max_id=50").reserve("orders", 9) == 42


def test_check_names_every_node_that_cannot_be_written(shell, shared_zookeeper, znode):
    host = shell(znode)
    for number in range(300):
        host.advance(str(number), 1)
    zk_cli(shared_zookeeper, *(f"setAcl {urlsplit(znode).path}/{name} world:anyone:r" for name in (0, 299)))
    status, report = idgen_command.run(znode, "check")
    assert status == 1 and "2 danger(s)" in report
    assert 'sequence "0" cannot be leased' in report and 'sequence "299" cannot be leased' in report


def test_sessions_are_closed_with_no_trace_in_the_log(shell, zookeeper):
    idle, leaving = (shell(f"store={zookeeper.url} step=100") for _ in range(2))
    assert (idle.next("orders"), leaving.next("orders")) == (1, 101)
    leaving.close()
    assert idgen_command.listed(zookeeper.url) == {"orders": 200}
    wait_until(lambda: "zk_global_sessions\t0" in zookeeper.report("mntr"), 20, "the sessions to close")
    assert "EndOfStreamException" not in zookeeper.log() and "Expiring session" not in zookeeper.log()


def test_close_does_not_wait_for_a_silent_server(shell, shared_zookeeper, znode, proxy):
    network = proxy(shared_zookeeper, znode)
    host = shell(f"store={network.url} timeout=1h")
    network.silence()
    before = network.requests
    with ThreadPoolExecutor(1) as other:
        other.submit(host.close).result(timeout=20)
    wait_until(lambda: network.requests > before, what="the request to close the session")


def test_init_gets_into_a_full_server_once_there_is_room(shell, cleanup, proxy):
    server = cleanup(ZooKeeper("maxClientCnxns=2"))
    taken = []

    def is_full():
        taken.append(cleanup(socket.create_connection((HOST, server.port))))
        return "Too many connections" in server.log()

    wait_until(is_full)
    network = proxy(server)
    with ThreadPoolExecutor(1) as other:
        opening = other.submit(shell, f"store={network.url} timeout=60s")
        wait_until(lambda: opening.done() or network.accepted > 2)
        for connection in taken:
            connection.close()
        assert opening.result().next("orders") == 1


@pytest.mark.parametrize("local_sessions", ["false", "true"])
def test_a_read_only_server_leases_nothing_and_is_called_so(shell, cleanup, local_sessions):
    alone = Ensemble().nodes[0]
    alone.args += [f"localSessionsEnabled={local_sessions}"]
    alone.env["JAVA_TOOL_OPTIONS"] = "-Dreadonlymode.enabled=true"
    cleanup(alone)
    assert "Mode: read-only" in alone.report("srvr")
    assert "is read-only" in failure_of("UNAVAILABLE", shell, f"store={alone.url} timeout=30s")


def test_refusals_are_in_words_and_check_finds_them(shell, cleanup, proxy):
    server = cleanup(ZooKeeper("enforceQuota=true"))
    nodes = ["/ids", "/ids/locked '' world:anyone:r", "/ids/hidden '' world:anyone:w", "/closed '' world:anyone:rw"]
    # The client's session outlives it, and so does its ephemeral node.
    nodes += ["/full", "-e /passing"]
    zk_cli(server, *(f"create {node}" for node in nodes), "setquota -N 1 /full")
    network = proxy(server, f"zk://app:secret@{server.address}/odd")
    network.rewrite_requests(b"auth", b"none")
    for url, name, cause in [
        (f"zk://{server.address}/passing", "orders", "under an ephemeral node"),
        (f"zk://{server.address}/closed", "orders", "was refused"),
        (f"zk://{server.address}/full", "orders", "would exceed a quota"),
        (network.url, "orders", "does not accept the ACL"),
        (server.url, "locked", "access to /ids/locked was refused"),
    ]:
        host = shell(f"store={url} timeout=1h")
        assert cause in failure_of("CONFIG", host.next, name)
        status, report = idgen_command.run(url, "check")
        assert status == 1 and cause in report
    assert host.next("orders") == 1
    marks = idgen_command.listed(server.url)
    assert marks["locked"] == 0 and "was refused" in marks["hidden"]


def test_check_makes_no_node(zookeeper):
    before = zookeeper.report("srvr").partition("Node count")[2]
    assert idgen_command.run(f"zk://{AWKWARD_LOGIN}@{zookeeper.address}/a/b/c", "check")[0] == 0
    assert zookeeper.report("srvr").partition("Node count")[2] == before != ""


def test_a_long_list_is_read_in_batches(shell, shared_zookeeper, znode, proxy):
    host = shell(znode)
    for number in range(1, 601):
        host.advance(str(number), number)
    network = proxy(shared_zookeeper, znode)
    assert idgen_command.listed(network.url) == {str(number): number for number in range(1, 601)}
    assert network.requests < 60
