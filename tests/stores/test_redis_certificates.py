"""Certificates and PEM files that cannot be used are refused, with the cause."""

import os
import shlex
import subprocess
import time

import pytest
from support.certs import Authority, self_signed
from support.common import wait_until
from support.load import failure_of
from support.servers import Redis

FOR_LOCALHOST = "subjectAltName=DNS:localhost"


@pytest.fixture
def serve(cleanup):
    """serve(cert, key) starts a Redis with them, and returns a config that trusts `cert`."""

    def start(cert, key):
        server = Redis()
        server.args = ["--port", 0, "--tls-port", server.port, "--tls-auth-clients", "no"]
        server.args += ["--tls-cert-file", cert, "--tls-key-file", key]
        return f"store=rediss://localhost:{cleanup(server).port}?cacert={cert} ledger=none"

    return start


@pytest.mark.parametrize(
    ("extensions", "cause"),
    [
        ([FOR_LOCALHOST, "basicConstraints=critical,CA:TRUE"], "CA:TRUE"),
        ([], "X.509 version 1"),
        (["basicConstraints=CA:FALSE"], "no subjectAltName"),
    ],
)
def test_the_error_says_how_to_make_a_certificate_that_works(shell, serve, tmp_path, extensions, cause):
    message = failure_of("CONFIG", shell, serve(*self_signed(tmp_path, *extensions)))
    assert cause in message
    command = message.partition("make one with: ")[2].replace("HOST", "localhost")
    subprocess.run(shlex.split(command), cwd=tmp_path, check=True, capture_output=True)
    assert shell(serve(tmp_path / "tls.crt", tmp_path / "tls.key")).next("orders") == 1


def test_an_expired_certificate_is_called_so(shell, serve, tmp_path):
    files = self_signed(tmp_path, FOR_LOCALHOST, days=0)
    expiry = int(time.time())
    wait_until(lambda: int(time.time()) > expiry)
    assert "has expired; renew it" in failure_of("CONFIG", shell, serve(*files))


def test_a_certificate_for_another_host_is_shown_with_both_names(shell, serve, tmp_path):
    files = self_signed(tmp_path, "subjectAltName=DNS:cache.example,IP:192.0.2.1")
    assert "is for cache.example, 192.0.2.1, and not for localhost" in failure_of("CONFIG", shell, serve(*files))


def test_a_version_1_client_certificate_is_called_so(shell, redis, tmp_path):
    cert, key = self_signed(tmp_path)
    config = f"store=rediss://{redis.address}?cacert={cert}&cert={cert}&key={key} ledger=none"
    assert "the client certificate is X.509 version 1" in failure_of("CONFIG", shell, config)


@pytest.mark.parametrize("parameter", ["cacert", "cert", "key"])
def test_a_pem_file_must_be_regular_and_small(shell, redis, tmp_path, parameter):
    authority = Authority(tmp_path)
    files = dict(zip(["cacert", "cert", "key"], [authority.cert, *authority.issue("client")], strict=True))
    fifo, huge = tmp_path / "fifo", tmp_path / "huge"
    os.mkfifo(fifo)
    huge.touch()
    os.truncate(huge, 3 << 30)
    for path, cause in [(fifo, "regular file"), ("/dev/zero", "regular file"), (huge, "larger than 4 MiB")]:
        query = "&".join(f"{name}={file}" for name, file in (files | {parameter: path}).items())
        message = failure_of("CONFIG", shell, f"store=rediss://{redis.address}?{query} ledger=none")
        assert f"cannot read {parameter}" in message and cause in message
