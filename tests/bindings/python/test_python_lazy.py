"""A generator that opens at its first draw."""

import _thread
import asyncio
import gc
import itertools
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import idgen
import pytest
from support.common import wait_until

pytestmark = pytest.mark.timeout(120)

FIRST_CALLS = {
    "next by name": (lambda ids, orders: ids.next("orders"), 1),
    "next_text by name": (lambda ids, orders: ids.next_text("orders"), "1"),
    "next_async of another name": (lambda ids, orders: asyncio.run(ids.next_async("users")), 1),
    "next_text of another name": (lambda ids, orders: ids.next_text("users"), "1"),
    "next": (lambda ids, orders: orders.next(), 1),
    "iteration": (lambda ids, orders: list(itertools.islice(orders, 2)), [1, 2]),
    "next_async": (lambda ids, orders: asyncio.run(orders.next_async()), 1),
    "next_text": (lambda ids, orders: orders.next_text(), "1"),
    "next_text_async": (lambda ids, orders: asyncio.run(orders.next_text_async()), "1"),
    "try_next": (lambda ids, orders: wait_until(orders.try_next), 1),
    "try_reserve": (lambda ids, orders: wait_until(lambda: orders.try_reserve(2)), range(1, 3)),
    "take": (lambda ids, orders: orders.take(2), [1, 2]),
    "reserve": (lambda ids, orders: orders.reserve(2), range(1, 3)),
    "reserve_up_to": (lambda ids, orders: orders.reserve_up_to(2)[0], 1),
    "advance": (lambda ids, orders: orders.advance(7) or orders.next(), 8),
    "decode": (lambda ids, orders: orders.decode(5), {"kind": "counter", "n": 5}),
    "next_in_shard": (lambda ids, orders: orders.next_in_shard(5, 16), 5),
    "stats": (lambda ids, orders: ids.stats()["sequences"], []),
    "open": (lambda ids, orders: ids.open(), None),
}


@pytest.fixture
def remote(link, cleanup):
    return cleanup(idgen.Generator(link.config, lazy=True))


@pytest.mark.parametrize(("call", "result"), FIRST_CALLS.values(), ids=FIRST_CALLS)
def test_any_call_can_be_the_first_and_is_tried_again_after_a_failure(monkeypatch, tmp_path, call, result):
    monkeypatch.delenv("IDGEN_CONFIG", raising=False)
    with idgen.Generator(lazy=True) as ids:
        orders = ids.sequence("orders")
        with pytest.raises(idgen.ConfigError, match="IDGEN_CONFIG"):
            call(ids, orders)
        monkeypatch.setenv("IDGEN_CONFIG", f"file:{tmp_path}/ids")
        assert wait_until(lambda: outcome_of(call, ids, orders)) == [result]
        assert "idgen_" in ids.metrics()


def outcome_of(call, *arguments):
    """The calls that never wait go on raising the last failure until an attempt has succeeded."""
    try:
        return [call(*arguments)]
    except idgen.ConfigError:
        assert call in (FIRST_CALLS["try_next"][0], FIRST_CALLS["try_reserve"][0])
        return None


def test_nothing_is_opened_before_a_draw_or_after_close(link, remote):
    orders = remote.sequence("orders")
    remote.set_listener(print)
    remote.discard()
    assert remote.metrics() == ""
    remote.close()
    remote.set_listener(None)
    calls = [call for call, _ in FIRST_CALLS.values()]
    calls += [lambda *_: remote.sequence(), lambda *_: remote.metrics(), lambda *_: remote.discard()]
    for call in [*calls, lambda *_: remote.set_listener(print)]:
        with pytest.raises(idgen.ClosedError, match="closed"):
            call(remote, orders)
    assert link.accepted == 0


def test_a_store_that_is_down_fails_each_draw_until_it_is_back(link, remote):
    orders = remote.sequence("orders")
    link.refuse()
    for _ in range(2):
        with pytest.raises(idgen.UnavailableError):
            orders.next()
        assert orders.try_next() is None
    link.heal()
    assert wait_until(orders.try_next) == 1


def test_a_fault_in_the_opening_thread_reaches_the_caller(remote):
    with (
        mock.patch("idgen._opener.Handle", side_effect=MemoryError),
        pytest.raises(idgen.InternalError, match="Memory"),
    ):
        remote.next()
    assert remote.next() == 1


def test_a_bad_name_fails_only_its_own_draws(remote):
    bad, good = remote.sequence("x" * 129), remote.sequence("orders")
    for call in (bad.next, bad.try_next):
        with pytest.raises(idgen.InvalidError, match="128"):
            call()
    assert good.next() == 1


def test_threads_that_draw_first_share_one_attempt(link, remote):
    orders, ready = remote.sequence("orders"), threading.Barrier(17)
    link.hold_replies()
    with ThreadPoolExecutor(16) as pool:
        draws = [pool.submit(lambda: (ready.wait(), orders.next())[1]) for _ in range(16)]
        ready.wait()
        link.wait_until_held()
        assert orders.try_next() is None
        link.release()
        assert sorted(draw.result() for draw in draws) == list(range(1, 17))
    assert link.accepted <= 2


def test_close_wakes_those_who_wait_and_frees_what_opens_later(link, remote):
    link.hold_replies()
    with ThreadPoolExecutor(2) as pool:
        draws = [pool.submit(remote.next) for _ in range(2)]
        link.wait_until_held()
        remote.close()
        assert [type(draw.exception()) for draw in draws] == [idgen.ClosedError] * 2
    link.release()
    wait_until(lambda: link.open == 0)


def test_the_event_loop_runs_while_tasks_wait_for_the_open_on_one_thread(link, remote):
    draws = [remote.sequence("orders").next_async, lambda: remote.next_text_async("orders")]
    link.hold_replies()
    threads = _thread._count()

    async def main():
        tasks = [asyncio.create_task(draw()) for draw in draws * 100]
        while not link.held:
            await asyncio.sleep(0.001)
        # One opens, one reads the log's lines, and the proxy has a few.
        assert _thread._count() - threads < 10
        link.release()
        return await asyncio.gather(*tasks)

    assert sorted(map(int, asyncio.run(main()))) == list(range(1, 201))


def test_a_tasks_one_timeout_includes_the_open(link, cleanup):
    generator = cleanup(idgen.Generator(f"store={link.url} ledger=none timeout=1h", lazy=True))
    link.hold_requests(b"orders")
    # By this clock, the open takes the whole hour.
    with mock.patch("idgen._opener.time") as clock, pytest.raises(idgen.UnavailableError, match="within 3600s"):
        clock.monotonic.side_effect = [0, 3600]
        asyncio.run(generator.next_async("orders"))


@pytest.mark.parametrize("call", ["orders.try_next()", "orders.next()", "ids.close()"])
def test_a_signal_handler_may_close_at_any_line_of_a_lazy_generators_call(python, call):
    code = f"""if True:
        import contextlib, itertools, signal, sys, idgen
        signal.signal(signal.SIGTERM, lambda *_: ids.close())
        for place in itertools.count():
            ids, lines = idgen.Generator("memory:", lazy=True), itertools.count()
            orders = ids.sequence()
            def interrupt(*_):
                if next(lines) == place:
                    signal.raise_signal(signal.SIGTERM)
                return interrupt
            with contextlib.suppress(idgen.ClosedError):
                sys.settrace(interrupt)
                {call}
            sys.settrace(None)
            if next(lines) <= place:
                break
            with contextlib.suppress(idgen.ClosedError):
                sys.exit(f"{{orders.next()}} was drawn after a close at line {{place}}")
        print(place)
    """
    assert int(python("-c", code).finish()) > 30


def test_a_finalizer_may_close_one_generator_while_its_thread_closes_another(python):
    code = """if True:
        import sys, threading, idgen
        first, second = idgen.Generator("file:ids"), idgen.Generator("file:ids")
        # Stands in for the collector, which can run at any call.
        threading.setprofile(lambda frame, *_: frame.f_code.co_filename.endswith("_opener.py") and second.close())
        (closer := threading.Thread(target=first.close)).start()
        closer.join()
        try:
            second.next()
        except idgen.ClosedError as error:
            print(error)
    """
    assert python("-c", code).finish() == "the generator is closed\n"


def test_the_last_listener_set_before_the_open_hears_of_the_first_lease(remote):
    old, new = [], []
    remote.set_listener(old.append)
    remote.set_listener(new.append)
    remote.next("orders")
    assert old == []
    assert "orders" in {event.name for event in new}


def test_a_forgotten_generator_is_freed_whether_or_not_it_opened(link):
    def use_and_forget(draws):
        generator = idgen.Generator(link.config, lazy=True)
        generator.set_listener(lambda event: generator)
        assert [generator.next() for _ in range(draws)] == [1] * draws
        return weakref.ref(generator)

    forgotten = [use_and_forget(0), use_and_forget(1)]
    wait_until(lambda: gc.collect() >= 0 and [each() for each in forgotten] == [None, None] and link.open == 0)


@pytest.mark.parametrize(
    "before_fork", ["pass", "orders.try_next(); reach('is opening')", "print(orders.next(), flush=True)"]
)
def test_a_fork_before_during_or_after_the_open_repeats_no_id(link, python, before_fork):
    code = f"""if True:
        import os, idgen
        from steps import reach
        orders = idgen.Generator(lazy=True).sequence()
        {before_fork}
        if child := os.fork():
            assert os.wait()[1] == 0
        elif "opening" in {before_fork!r}:
            reach("has forked")
        print(*orders.take(150), flush=True)
    """
    if is_during := "opening" in before_fork:
        link.hold_replies()
    host = python("-c", code, env={"IDGEN_CONFIG": link.config})
    if is_during:
        host.expect("is opening")
        link.wait_until_held()
        host.go_on()
        host.expect("has forked")
        link.release()
        host.go_on()
    drawn = host.finish().split()
    assert len(set(drawn)) == len(drawn) >= 300


def test_greenlets_run_while_one_opens(link, python):
    code = """if True:
        from gevent import monkey; monkey.patch_all()
        import gevent, idgen
        from steps import reach
        orders = idgen.Generator(lazy=True).sequence()
        draws = [gevent.spawn(orders.next) for _ in range(5)]
        gevent.sleep(0.01)
        reach("runs on")
        print(*sorted(draw.get() for draw in draws))
    """
    link.hold_replies()
    host = python("-c", code, env={"IDGEN_CONFIG": link.config})
    host.expect("runs on")
    link.wait_until_held()
    link.release()
    host.go_on()
    assert host.finish() == "1 2 3 4 5\n"


def test_a_first_draw_in_a_last_finalizer_does_not_wait_for_a_thread(python):
    code = """if True:
        import os, weakref, idgen
        weakref.finalize(os, int)  # Its first use imports a module, which a last finalizer cannot do.
        class Last:
            def __del__(self, generator=idgen.Generator("file:ids", lazy=True), write=os.write):
                write(1, b"%d" % generator.next())
        last = Last()
    """
    assert python("-c", code).finish() == "1"
