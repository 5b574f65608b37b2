"""Listeners, logging, and what the garbage collector may do to a generator."""

import gc
import logging
import os
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import idgen
import pytest
from idgen import EventType, Phase
from support.common import wait_until

pytestmark = pytest.mark.timeout(120)


def thread_exists(native_id):
    return os.path.exists(f"/proc/self/task/{native_id}")


def logged_events(caplog):
    """The logger also gets the library's own lines."""
    return [record for record in caplog.records if hasattr(record, "idgen_event")]


def test_a_listener_sees_a_claim_before_and_after(generator):
    events = []
    generator.set_listener(events.append)
    generator.sequence("订单").reserve(2000)
    wait_until(lambda: any(event.name and event.phase is Phase.AFTER for event in events))
    first = min(event.number for event in events if event.name)
    wait_until(lambda: sum(event.number == first for event in events) == 2)
    before, after = (event for event in events if event.number == first)
    assert (before.phase, after.phase) == (Phase.BEFORE, Phase.AFTER)
    assert {before.type, after.type} <= {EventType.REFILL, EventType.PREFETCH}
    assert (after.name, after.error, after.warning) == ("订单", None, None)
    assert before.duration_seconds == 0 < after.duration_seconds < 60
    assert 0 < after.queued_seconds < 60


def test_failures_are_logged_as_warnings_and_claims_as_debug(open_generator, caplog):
    caplog.set_level(logging.DEBUG, "idgen")
    generator = open_generator("create=false")
    generator.set_listener(idgen.log_events())
    with pytest.raises(idgen.UnknownSequenceError):
        generator.next("orders")
    failure = wait_until(lambda: logged_events(caplog))[0]
    assert (failure.name, failure.levelname) == ("idgen", "WARNING")
    assert "'orders' failed" in failure.message
    assert isinstance(failure.idgen_event.error, idgen.UnknownSequenceError)
    generator.sequence("orders").advance(1)
    success = wait_until(lambda: logged_events(caplog)[1:])[0]
    assert (success.levelname, success.idgen_event.name) == ("DEBUG", "orders")


def test_a_store_that_is_down_before_its_ledger_is_logged(redis, tmp_path, caplog):
    with idgen.Generator(f"store={redis.url} ledger=file:{tmp_path}/ids") as generator:
        generator.set_listener(idgen.log_events(logging.getLogger("shop")))
        generator.next("orders")
        redis.kill()
        generator.sequence("orders").reserve(5000)
        record = wait_until(lambda: logged_events(caplog))[0]
    assert (record.name, record.levelname, record.idgen_event.error) == ("shop", "WARNING", None)
    assert record.idgen_event.warning in record.message


@pytest.mark.parametrize("ending", ["replace", "remove", "close"])
def test_the_call_that_ends_a_listener_waits_for_it(generator, ending):
    entered, may_return = threading.Event(), threading.Event()
    generator.set_listener(lambda event: (entered.set(), may_return.wait()))
    generator.sequence().try_next()
    entered.wait()
    replacement = (lambda event: None) if ending == "replace" else None
    with ThreadPoolExecutor(1) as pool:
        ended = pool.submit(generator.close if ending == "close" else lambda: generator.set_listener(replacement))
        try:
            with pytest.raises(TimeoutError):
                ended.result(timeout=0.6)
        finally:
            may_return.set()
        ended.result()


def test_after_close_a_listener_can_be_removed_but_not_set(generator):
    generator.close()
    generator.set_listener(None)
    with pytest.raises(idgen.ClosedError):
        generator.set_listener(print)


@pytest.mark.parametrize("ending", ["replace", "remove", "close", "refuse"])
def test_a_listener_that_has_ended_is_let_go(generator, ending):
    def listener(event):
        pass

    ended = weakref.ref(listener)
    if ending == "refuse":
        generator.close()
        with pytest.raises(idgen.ClosedError):
            generator.set_listener(listener)
    else:
        generator.set_listener(listener)
        generator.next()
    del listener
    if ending == "close":
        generator.close()
    elif ending != "refuse":
        generator.set_listener(repr if ending == "replace" else None)
    wait_until(lambda: gc.collect() >= 0 and ended() is None)


@pytest.mark.parametrize("ending", ["generator.close()", "generator.set_listener(None)"])
def test_the_interpreter_may_exit_while_a_daemon_thread_ends_a_listener(python, ending):
    code = f"""if True:
        import atexit, sys, threading, time, idgen

        class Lingerer:
            def __del__(self, sleep=time.sleep):
                sleep(0.1)  # The right outcome is that nothing happens, so there is no condition to wait for.
                self.generator.close()

        entered, may_return = threading.Event(), threading.Event()
        generator = idgen.Generator("file:ids")
        generator.set_listener(lambda event: (entered.set(), may_return.wait(), time.sleep(0.05)))
        generator.sequence().try_next()
        entered.wait()
        threading.Thread(target=lambda: {ending}, daemon=True).start()
        time.sleep(0.6)  # Nothing shows that the thread has begun to wait. If it has not, the test still passes.
        atexit.register(may_return.set)
        sys.lingerer = Lingerer()
        sys.lingerer.generator = generator
    """
    assert python("-c", code).finish() == ""


def test_only_the_newest_listener_is_told(generator):
    old, new = [], []
    generator.set_listener(old.append)
    generator.set_listener(new.append)
    generator.next("heard")
    generator.set_listener(None)
    generator.next("unheard")
    assert (old, {event.name for event in new} - {""}) == ([], {"heard"})


def test_inside_a_listener_a_call_that_would_wait_raises(generator):
    outcomes = []

    def listener(event):
        if event.name == "orders" and event.phase is Phase.BEFORE:
            for call in (lambda: generator.next("users"), lambda: generator.set_listener(None), generator.stats):
                try:
                    outcomes.append(type(call()))
                except idgen.Error as error:
                    outcomes.append(type(error))
        elif event.name == "orders":
            outcomes.append("still listening")

    generator.set_listener(listener)
    assert generator.next("orders") == 1
    wait_until(lambda: len(outcomes) == 4)
    assert outcomes == [idgen.WouldBlockError, idgen.WouldBlockError, dict, "still listening"]


def test_a_listener_may_close_its_generator(generator):
    generator.set_listener(lambda event: generator.close())
    with pytest.raises(idgen.ClosedError):
        generator.next()


def test_what_a_listener_raises_is_reported_and_costs_no_id(generator, monkeypatch):
    reported = []
    monkeypatch.setattr("sys.unraisablehook", lambda report: reported.append(report.exc_type))
    generator.set_listener(lambda event: 1 / 0)
    assert generator.next() == 1
    generator.close()
    assert set(reported) == {ZeroDivisionError}


def test_a_sequence_keeps_its_generator_and_listener_alive(tmp_path):
    events = []
    generator = idgen.Generator(f"file:{tmp_path}/ids")
    generator.set_listener(events.append)
    orders = generator.sequence("orders")
    del generator
    gc.collect()
    assert orders.next() == 1
    assert "orders" in {event.name for event in events}


def test_a_forgotten_generator_ends_its_threads_even_if_its_listener_refers_to_it(tmp_path):
    threads = set()

    def use_and_forget():
        generator = idgen.Generator(f"file:{tmp_path}/ids")
        generator.set_listener(lambda event: (generator, threads.add(threading.get_native_id())))
        generator.next()
        assert any(map(thread_exists, threads))
        return weakref.ref(generator)

    forgotten = use_and_forget()
    wait_until(lambda: gc.collect() >= 0 and forgotten() is None)
    wait_until(lambda: not any(map(thread_exists, threads)))


def test_dropping_a_generator_does_not_wait_for_a_listener_that_needs_our_lock(tmp_path):
    lock, threads = threading.Lock(), set()

    def listener(event):
        threads.add(threading.get_native_id())
        with lock:
            pass

    with lock:
        generator = idgen.Generator(f"file:{tmp_path}/ids")
        generator.set_listener(listener)
        generator.sequence().try_next()
        wait_until(lambda: threads)
        del generator
        gc.collect()
        assert any(map(thread_exists, threads))
    wait_until(lambda: not any(map(thread_exists, threads)))


def test_a_finalizer_that_draws_from_a_collected_generator_gets_closed(tmp_path):
    outcomes = []

    class Order:
        def __del__(self):
            for call in (self.sequence.next, self.generator.stats, self.generator.close):
                try:
                    outcomes.append(call())
                except idgen.Error as error:
                    outcomes.append(type(error))

    order = Order()
    order.cycle, order.generator = order, idgen.Generator(f"file:{tmp_path}/ids")
    order.sequence = order.generator.sequence()
    wait_until(order.sequence.try_next)
    opener = weakref.ref(order.generator._opener)
    wait_until(lambda: sys.getrefcount(opener()) == 3, what="the opening thread to let go")
    del order
    gc.collect()
    assert outcomes == [idgen.ClosedError, idgen.ClosedError, None]
