"""What every way of deploying a store must do."""

import subprocess
import time

import pytest
from support.deployments import DEPLOYMENTS
from support.hosts import build_host
from support.load import SMALL_LEASES, UNBUFFERED, Load, failure_of, next_once_recovered, once_available

TIMEOUT = 1
# Far above a busy machine's delays, and below the stores' and the kernel's own timeouts.
SLACK = 3


# twemproxy has tests of its own, in `make test-proxies`.
@pytest.fixture(scope="module", params=[name for name in DEPLOYMENTS if name != "twemproxy"])
def deployment(request):
    with DEPLOYMENTS[request.param]() as servers:
        yield servers


@pytest.fixture
def config(deployment):
    return f"store={deployment.url}" + (" ledger=none" if deployment.url.startswith("redis") else "")


def test_processes_share_a_sequence(shell, config):
    with Load([shell(f"{config} {SMALL_LEASES} timeout=30s") for _ in range(3)], "shared") as load:
        load.progress()


def test_forked_children_draw_on_connections_of_their_own(config):
    command = [build_host("fork"), f"{config} timeout=30s", "12"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.startswith("15 ")


def test_a_silent_store_fails_calls_on_time_and_is_used_again_later(shell, deployment, config):
    host = once_available(shell, f"{config} {UNBUFFERED} timeout={TIMEOUT}s")
    before = next_once_recovered(host, "frozen")
    deployment.freeze()
    try:
        began = time.monotonic()
        failure_of("UNAVAILABLE", host.draw, "frozen", 5)
        failure_of("UNAVAILABLE", shell, f"{config} timeout=100ms")
        assert time.monotonic() - began < TIMEOUT + SLACK
    finally:
        deployment.thaw()
    assert next_once_recovered(host, "frozen") > before


def test_a_restarted_store_is_found_again(shell, deployment, config):
    host = shell(f"{config} {UNBUFFERED} timeout=30s")
    before = host.next("restarted")
    deployment.kill()
    deployment.start()
    after = host.draw("restarted", 5)
    assert after == sorted(set(after))
    assert after[0] > before
