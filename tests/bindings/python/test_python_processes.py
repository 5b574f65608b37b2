"""Forks and exits of real Python processes, with a refill under way."""

import http.client
import json
import socket

import pytest
from support.common import wait_until
from support.process import HOST

pytestmark = pytest.mark.timeout(120)

WAYS_TO_LEAVE = ["kept", "collected", "closed", "a daemon thread waits", "listener set by a later exit handler"]


def assert_unharmed_and_unique(parent, children):
    # The parent's buffer and the refill that was under way both came through the fork.
    assert parent[:200] == list(range(1, 201))
    for drawn in (parent, *children):
        assert len(drawn) > 300
        assert drawn == sorted(drawn)
    everything = sum(children, parent)
    assert len(set(everything)) == len(everything)


def test_multiprocessing_children_forked_mid_refill_draw_unique_ids(link, python):
    host = python("-m", "forking_pool", env={"IDGEN_CONFIG": link.config})
    host.stall_a_refill(link)
    host.expect("has forked")
    link.release()
    host.go_on()
    parent, *children = json.loads(host.finish())
    assert len(children) == 3
    assert_unharmed_and_unique(parent, children)


def test_gunicorn_workers_forked_mid_refill_draw_unique_ids(link, python, tmp_path):
    with socket.create_server((HOST, 0)) as door:
        port = door.getsockname()[1]
        options = ["--preload", "--workers=2", f"--bind=fd://{door.fileno()}", "--no-control-socket"]
        options += ["--config=python:web_hooks", "--log-level=warning", "web_app:app"]
        server = python("-m", "gunicorn", *options, env={"IDGEN_CONFIG": link.config}, pass_fds=[door.fileno()])
    server.stall_a_refill(link)
    server.expect("worker is up")
    server.expect("worker is up")
    link.release()
    drawn_by = {}

    def both_workers_have_served():
        # A connection that has sent nothing yet occupies a worker, so the next goes to the other.
        connections = [http.client.HTTPConnection(HOST, port) for _ in range(2)]
        for connection in connections:
            connection.connect()
        for connection in reversed(connections):
            connection.request("GET", "/")
            reply = json.load(connection.getresponse())
            drawn_by.setdefault(reply["pid"], []).extend(reply["ids"])
            connection.close()
        return len(drawn_by) == 2

    wait_until(both_workers_have_served)
    server.terminate()
    assert_unharmed_and_unique(json.loads(server.finish()), drawn_by.values())


@pytest.mark.parametrize("way", WAYS_TO_LEAVE)
def test_leaving_main_during_a_stalled_refill_exits_cleanly_within_a_second(link, python, way):
    host = python("-m", "leaving", way, env={"IDGEN_CONFIG": link.config})
    host.stall_a_refill(link)
    assert host.finish(timeout=1) == ""


@pytest.mark.parametrize("way", WAYS_TO_LEAVE)
def test_a_refill_that_ends_while_the_interpreter_shuts_down_does_no_harm(link, python, way):
    host = python("-m", "leaving", way, "--linger", env={"IDGEN_CONFIG": link.config})
    host.stall_a_refill(link)
    host.expect("is finalizing")
    link.release()
    host.go_on()
    assert host.finish() == ""


def test_a_child_does_not_wait_for_an_async_draw_of_its_parent(link, python):
    code = """if True:
        import asyncio, os, idgen
        from steps import reach
        orders = idgen.Generator().sequence()
        reach("is open")
        try:
            asyncio.run(asyncio.wait_for(orders.next_async(), 0.01))
        except asyncio.TimeoutError:
            if os.fork() == 0:
                reach("has forked")
                print(asyncio.run(orders.next_async()))
            else:
                assert os.wait()[1] == 0
    """
    host = python("-c", code, env={"IDGEN_CONFIG": link.config})
    host.expect("is open")
    link.hold_replies()
    host.go_on()
    link.wait_until_held()
    host.expect("has forked")
    link.release()
    host.go_on()
    assert int(host.finish()) == 101


def test_forked_children_draw_for_shards_and_dates_beside_their_parent(any_store, python):
    config = (
        f"{any_store} timeout=30s [time] kind=time [inv-*] format={{name}}/{{date:%F}}/{{n}} reset=week backdate=7d"
    )
    drawn = json.loads(python("-m", "forking_picks", env={"IDGEN_CONFIG": config}).finish())
    counted, timed, dated = zip(*drawn, strict=True)
    assert len(set(counted)) == len(set(timed)) == 41 and {id_ % 16 for id_ in counted + timed} == {5}
    assert sorted(dated) == list(range(1, 42))
