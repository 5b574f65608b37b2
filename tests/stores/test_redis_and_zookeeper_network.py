"""The network code that Redis and ZooKeeper share: hung lookups, slow replies and the cap on connections."""

import subprocess
import time

import pytest
from support import idgen_command
from support.common import ROOT, wait_until
from support.deployments import DEPLOYMENTS
from support.load import UNBUFFERED, failure_of, next_once_recovered, once_available
from support.process import HOST

# The bytes by which a claim for 1000 IDs above 1 is told from one that only reads the mark.
WRITES = {"redis": b"$4\r\n1000\r\n", "zk": (1001).to_bytes(8, "big")}


@pytest.fixture(params=["redis", "zk"])
def line(request, proxy):
    servers = {"redis": ["redis"], "zk": ["shared_zookeeper", "znode"]}
    return proxy(*map(request.getfixturevalue, servers[request.param]))


@pytest.fixture(scope="module")
def resolver(tmp_path_factory):
    library = tmp_path_factory.mktemp("shim") / "hung_resolver.so"
    source = ROOT / "tests/stores/hung_resolver.c"
    subprocess.run(["cc", "-O2", "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC", source, "-o", library], check=True)
    return library


# MySQL looks its host up with the same code.
@pytest.mark.parametrize("kind", ["redis-tls", "zookeeper", "mariadb-tls"])
def test_a_lookup_that_never_returns_is_left_behind(shell, cleanup, resolver, tmp_path, kind):
    url, is_hung = cleanup(DEPLOYMENTS[kind]()).url.replace(HOST, "localhost"), tmp_path / "hung"
    env = {"LD_PRELOAD": str(resolver), "RESOLVER_IS_HUNG": str(is_hung)}
    host = once_available(shell, f"store={url} ledger=none timeout=1s", env)
    is_hung.touch()
    host.discard()
    failure_of("UNAVAILABLE", host.next, "orders")
    wait_until(lambda: any("cannot look up localhost" in event["message"] for event in host.events()))
    is_hung.unlink()
    assert next_once_recovered(host, "orders") == 1


def test_a_reply_that_drips_is_given_up_on(shell, line):
    host = once_available(shell, f"store={line.url} ledger=none {UNBUFFERED} timeout=1s")
    # A long number makes Redis's reply take 13 seconds, and ZooKeeper's take longer.
    once_available(lambda: host.advance("orders", 10**18) or True)
    line.drip = 0.5
    failure_of("UNAVAILABLE", host.next, "orders")
    line.heal()
    began = time.monotonic()
    assert next_once_recovered(host, "orders") > 10**18
    assert time.monotonic() - began < 6


def test_writes_that_stall_and_then_all_land_burn_about_one_lease(shell, line):
    config = f"store={line.url} ledger=none step=1000 max_id={2**31 - 1}"
    host = once_available(shell, f"{config} timeout=300ms")
    once_available(lambda: host.advance("orders", 1) or True)
    line.hold_requests(WRITES[line.url.partition(":")[0]])
    wait_until(lambda: failure_of("UNAVAILABLE", host.next, "orders") and line.held >= 6, what="six stalled writes")
    host.kill()
    line.release()
    wait_until(lambda: line.open == 0)
    assert idgen_command.listed(config)["orders"] in (1001, 2001)


def test_a_refused_name_keeps_the_connection_and_holds_no_place(shell, line):
    host = shell(f"store={line.url} ledger=none create=false max_sequences=2 {UNBUFFERED}")
    for number in range(10):
        failure_of("UNKNOWN_SEQUENCE", host.next, f"typo{number}")
    assert line.accepted == 1
    host.advance("orders", 41)
    assert host.next("orders") == 42


def test_max_connections_caps_a_generator(shell, line):
    host = shell(f"store={line.url}?max_connections=2 ledger=none timeout=60s")
    line.delay = 0.02
    names = [f"name{number}" for number in range(20)]
    for name in names:
        failure_of("WOULD_BLOCK", host.try_next, name)
    assert [host.next(name) for name in names] == [1] * 20
    assert line.accepted == 2
