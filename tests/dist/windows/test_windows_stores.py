"""Programs for Windows on real servers, which run on Linux."""

import re
import socketserver
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.certs import Authority
from support.common import ROOT
from support.process import HOST
from support.servers import Redis

from ..packages import CROSS
from . import wine

# Wine 8 has no Unix sockets.
LEFT_OUT = ["a_batch_fails_only_for_what_a_claim_would", "on_a_socket"]
KINDS = ["", "order=strict", "kind=time", "kind=scrambled key=0123456789abcdef", "reset=year format={date:%Y}-{n}"]


class ServeUntilHungUp(socketserver.StreamRequestHandler):
    def handle(self):
        names = self.rfile.readline().decode().split()
        command = [sys.executable, ROOT / "tests/support/serve.py", *names]
        subprocess.run(command, stdin=self.connection, stdout=self.connection, check=False)


@pytest.mark.timeout(1800)
def test_the_conformance_suite_passes():
    with socketserver.ThreadingTCPServer((HOST, 0), ServeUntilHungUp) as servers:
        threading.Thread(target=servers.serve_forever).start()
        try:
            options = ["--test-threads=2", *(f"--skip={name}" for name in LEFT_OUT)]
            address = f"{HOST}:{servers.server_address[1]}"
            output = wine.run(CROSS / "conformance.exe", *options, cwd=ROOT, IDGEN_TEST_SERVERS=address)
        finally:
            servers.shutdown()
    for store in ("file", "redis_over_tls", "sentinel", "cluster", "mysql_over_tls", "zookeeper"):
        assert f"test {store} ... ok" in output


@pytest.mark.parametrize("kind", KINDS)
def test_windows_and_linux_draw_from_one_mariadb_with_no_duplicate(kind, exe, linux_command, database):
    count = 100 if "strict" in kind else 20_000
    arguments = ["--config", f"store={database} timeout=60s {kind}", "next", "orders", "-n", str(count)]
    script = 'for round in 1 2 3 4 5; do "$@"; done'
    commands = [[wine.WINE, exe], [linux_command]] * 2
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    nodes = [subprocess.Popen(["sh", "-ec", script, "sh", *command, *arguments], **pipes) for command in commands]
    with ThreadPoolExecutor(len(nodes)) as pool:
        drawn = [id_ for output in pool.map(wine.finish, nodes) for id_ in output.split()]
    assert len(set(drawn)) == len(drawn) == 4 * 5 * count


def test_mirrors_of_every_store_serve(on_windows, on_linux, redis, database, znode):
    config = f"store={redis.url} mirror={database} mirror={znode} mirror=file:ids timeout=60s"
    assert [int(command("next", "a", config=config)) for command in (on_windows, on_linux, on_windows)] == [1, 2, 3]


@pytest.mark.parametrize(("server", "request_"), [("mariadb", b"idgen_sequence"), ("redis", b"orders")])
def test_a_request_that_gets_no_reply_ends_at_the_timeout(server, request_, on_windows, proxy, request):
    link = proxy(request.getfixturevalue(server))
    config = f"store={link.url} ledger=none timeout={{}}"
    assert on_windows("next", "orders", config=config.format("60s")) == "1\n"
    link.hold_requests(containing=request_)
    assert re.search("timed out|no answer", on_windows("next", "orders", config=config.format("3s"), status=1))
    assert link.held


def test_tls_trusts_the_systems_roots_and_no_others(on_windows, exe, cleanup, tmp_path):
    authority, redis = Authority(tmp_path), Redis()
    cert, key = authority.issue("server")
    redis.args = ["--port", 0, "--tls-port", redis.port, "--tls-auth-clients", "no"]
    redis.args += ["--tls-cert-file", cert, "--tls-key-file", key]
    config = f"ledger=none timeout=60s store=rediss://localhost:{cleanup(redis).port}"
    refusal = on_windows("next", config=config, status=1)
    assert "certificate" in refusal and "found no CA" not in refusal
    assert on_windows("next", config=f"{config}?cacert={wine.path(authority.cert)}") == "1\n"
    assert wine.run(exe, "next", IDGEN_CONFIG=config, SSL_CERT_FILE=wine.path(authority.cert)) == "2\n"
