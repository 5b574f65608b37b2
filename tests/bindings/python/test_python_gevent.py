"""The binding in a gevent program, with and without monkey-patching."""

import http.client
import socket

import pytest
from support.common import wait_until
from support.process import HOST

pytestmark = pytest.mark.timeout(120)

PATCHINGS = ["never", "first", "in a forked worker"]


@pytest.mark.parametrize("is_strict", [False, True], ids=["trend", "strict"])
@pytest.mark.parametrize("patching", PATCHINGS)
def test_other_greenlets_run_while_some_wait_for_a_stalled_store(link, python, patching, is_strict):
    config = f"store={link.url} ledger=none timeout=1h order=strict" if is_strict else link.config
    host = python("-m", "greenlets", "wait_for_a_stalled_store", patching, env={"IDGEN_CONFIG": config})
    host.expect("is open")
    link.hold_replies()
    host.go_on()
    host.expect("runs on")
    link.release()
    host.go_on()
    assert host.finish() == "16\nrefused\n"


@pytest.mark.parametrize("patching", PATCHINGS)
def test_twenty_greenlets_and_the_listener_log_at_once(redis, python, tmp_path, patching):
    config = f"store={redis.url} ledger=none step=2 max_step=2 timeout=60s"
    assert python("-m", "greenlets", "log_from_everywhere", patching, env={"IDGEN_CONFIG": config}).finish() == ""
    lines = (tmp_path / "log").read_text().splitlines()
    assert len({line for line in lines if line.startswith("app ")}) == 1000
    assert sum("of 'orders' took" in line for line in lines) >= 40


def test_asyncio_tasks_draw_in_strict_order_in_a_patched_program(python):
    host = python("-m", "greenlets", "run_asyncio_tasks", "first", env={"IDGEN_CONFIG": "store=file:ids order=strict"})
    assert host.finish() == "True\n"


def test_replacing_a_listener_waits_for_its_greenlets(python):
    host = python("-m", "greenlets", "replace_a_running_listener", "first", env={"IDGEN_CONFIG": "file:ids"})
    assert host.finish() == "True\n"


@pytest.mark.parametrize("preload", [[], ["--preload"]], ids=["plain", "preload"])
def test_gunicorns_gevent_worker_serves_on_while_requests_wait(link, python, tmp_path, cleanup, preload):
    door = cleanup(socket.create_server((HOST, 0)))
    options = [*preload, "--worker-class=gevent", f"--bind=fd://{door.fileno()}", "--no-control-socket"]
    python("-m", "gunicorn", *options, "gevent_app:app", env={"IDGEN_CONFIG": link.config}, pass_fds=[door.fileno()])

    def request(path):
        connection = http.client.HTTPConnection(*door.getsockname())
        connection.request("GET", path, headers={"Connection": "close"})
        return connection

    def answer(connection):
        return int(connection.getresponse().read())

    assert answer(request("/waiting")) == 0
    link.hold_replies()
    draws = [request("/next") for _ in range(20)]
    wait_until(lambda: answer(request("/waiting")) == 20)
    link.release()
    assert len(set(map(answer, draws))) == 20
    wait_until(lambda: "of 'orders' took" in (tmp_path / "log").read_text())
