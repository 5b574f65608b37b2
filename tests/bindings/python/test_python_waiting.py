"""What the rest of a Python program can do while a draw runs or waits."""

import _thread
import asyncio
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import idgen
import pytest
from support.common import wait_until

pytestmark = pytest.mark.timeout(120)

TASKS = 10_000


@pytest.fixture
def remote(link, cleanup):
    return cleanup(idgen.Generator(link.config))


def waiting(generator):
    return sum(sequence["waiting"] for sequence in generator.stats()["sequences"])


@pytest.fixture
def rival():
    """A thread that runs whenever the GIL is given up, and never takes it by force. Gives its list of turns."""
    turns, done = [], threading.Event()

    def run():
        while not done.is_set():
            turns.append(None)
            time.sleep(0)

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    thread = threading.Thread(target=run)
    thread.start()
    yield turns
    done.set()
    thread.join()
    sys.setswitchinterval(interval)


def test_buffered_draws_never_hand_the_gil_to_a_busy_thread(open_generator, rival):
    generator = open_generator("step=10000000")
    orders = generator.sequence("orders")
    orders.next()
    turns = len(rival)
    for _ in range(20_000):
        orders.next(), orders.try_next(), generator.next("orders"), generator.sequence("orders").next()
        orders.reserve(2), orders.try_reserve(2), orders.reserve_up_to(2)
        orders.take(2), orders.next_text(), generator.next_text("orders"), orders.decode(1)
    assert len(rival) == turns
    # The rival does notice a call that gives the GIL up.
    wait_until(lambda: generator.stats() and len(rival) > turns)


@pytest.mark.parametrize("on_main_thread", [True, False])
@pytest.mark.parametrize("call", ["next", "reserve", "reserve_up_to"])
def test_other_threads_run_while_a_call_waits_for_a_stalled_store(link, remote, on_main_thread, call):
    orders = remote.sequence("orders")
    link.hold_replies()

    def draw():
        return orders.next() if call == "next" else getattr(orders, call)(1)[0]

    def end_the_stall():
        wait_until(lambda: waiting(remote))
        link.release()

    with ThreadPoolExecutor(1) as pool:
        other = pool.submit(end_the_stall if on_main_thread else draw)
        mine = draw() if on_main_thread else end_the_stall()
        assert {mine, other.result()} == {1, None}


LISTS_AND_TEXTS = ["take", "next_text", "next_text by name", "next_text_async"]


@pytest.mark.parametrize(
    ("call", "settings"),
    [
        (call, "")
        for call in ["open", "lazy open", "next by name", "next", "next_async", "reserve", "advance", *LISTS_AND_TEXTS]
    ]
    + [(call, kind) for call in ["next", "next_async", "take"] for kind in ["order=strict", "kind=time"]],
)
def test_ctrl_c_ends_a_wait_and_the_generator_goes_on(link, python, call, settings):
    config = f"store={link.url} ledger=none timeout=1h {settings}" if settings else link.config
    host = python("-m", "interrupted", call, env={"IDGEN_CONFIG": config})
    host.expect("is open")
    link.hold_replies()
    host.go_on()
    link.wait_until_held()
    host.send_signal(signal.SIGINT)
    host.expect("was interrupted")
    link.release()
    host.go_on()
    assert int(host.finish()) >= 1


@pytest.mark.parametrize(("by_name", "order"), [(True, "trend"), (False, "strict")])
def test_ten_thousand_waiting_tasks_hold_no_thread_and_hold_up_no_other_sequence(link, cleanup, by_name, order):
    generator = cleanup(idgen.Generator(f"store={link.url} ledger=none timeout=1h [orders] order={order}"))
    draw = (lambda: generator.next_async("orders")) if by_name else generator.sequence("orders").next_async
    link.hold_requests(b"orders")
    threads = _thread._count()

    async def main():
        tasks = [asyncio.create_task(draw()) for _ in range(TASKS)]
        await asyncio.sleep(0)
        assert waiting(generator) == TASKS
        assert [await generator.next_async("users") for _ in range(2)] == [1, 2]
        # The proxy has a few.
        assert _thread._count() - threads < 20
        assert not any(task.done() for task in tasks)
        link.release()
        return await asyncio.gather(*tasks)

    assert sorted(asyncio.run(main())) == list(range(1, TASKS + 1))
    assert generator.stats()["sequences"][0]["leases"] < 20


def test_a_thousand_strict_tasks_are_all_served_by_a_distant_store(redis, proxy):
    async def main(orders):
        return await asyncio.gather(*(orders.next_async() for _ in range(1000)))

    with idgen.Generator(f"store={proxy(redis, delay=0.08).url} ledger=none timeout=2s order=strict") as generator:
        assert sorted(asyncio.run(main(generator.sequence("orders")))) == list(range(1, 1001))


def test_tasks_are_woken_together_and_not_one_by_one(link, remote):
    """Each wake hands the GIL to the loop, so 10,000 of them beside a busy loop would take most of a minute."""

    async def main():
        loop = asyncio.get_running_loop()
        with mock.patch.object(loop, "call_soon_threadsafe", wraps=loop.call_soon_threadsafe) as wakes:
            tasks = [asyncio.create_task(remote.next_async()) for _ in range(1000)]
            await asyncio.sleep(0)
            link.release()
            wait_until(lambda: wakes.called and not waiting(remote))
            assert wakes.call_count == 1
        return await asyncio.gather(*tasks)

    link.hold_replies()
    assert len(set(asyncio.run(main()))) == 1000


def test_cancelling_the_task_that_waits_leaves_the_others_served(link, remote):
    orders = remote.sequence("orders")
    link.hold_replies()

    async def main():
        first, second = (asyncio.create_task(orders.next_async()) for _ in range(2))
        while not waiting(remote):
            await asyncio.sleep(0.001)
        first.cancel()
        await asyncio.wait([first])
        link.release()
        return first.cancelled(), await second

    assert asyncio.run(main()) == (True, 2)


@pytest.mark.parametrize("order", ["trend", "strict"])
def test_ten_thousand_tasks_all_fail_by_their_own_timeout_with_its_cause(link, order):
    async def main(draws):
        return await asyncio.gather(*(draw() for draw in draws * (TASKS // 4)), return_exceptions=True)

    with idgen.Generator(f"store={link.url} ledger=none timeout=1s order={order}") as generator:
        link.silence()
        orders = generator.sequence("orders")
        by_name = [lambda: generator.next_async("users"), lambda: generator.next_text_async("users")]
        outcomes = asyncio.run(main([orders.next_async, orders.next_text_async, *by_name]))
        assert {type(outcome) for outcome in outcomes} == {idgen.UnavailableError}
        assert all("no lease within 1s" in str(outcome) for outcome in outcomes)


def test_close_wakes_the_tasks_that_wait(link, remote):
    async def main():
        tasks = asyncio.gather(*(remote.next_async() for _ in range(10)), return_exceptions=True)
        await asyncio.sleep(0)
        await asyncio.to_thread(remote.close)
        return await tasks

    link.hold_replies()
    assert [type(outcome) for outcome in asyncio.run(main())] == [idgen.ClosedError] * 10


def test_a_late_exit_handler_may_wait_for_a_task_that_was_waiting_before(link, python):
    code = """if True:
        import asyncio, atexit, threading, time
        from steps import reach
        atexit.register(lambda: (reach("is leaving"), print(draw.result() > 0)))
        import idgen
        ids, loop = idgen.Generator(), asyncio.new_event_loop()
        threading.Thread(target=loop.run_forever, daemon=True).start()
        draw = asyncio.run_coroutine_threadsafe(ids.next_async("orders"), loop)
        while not any(each["waiting"] for each in ids.stats()["sequences"]):
            time.sleep(0.001)
    """
    link.hold_requests(b"orders")
    host = python("-c", code, env={"IDGEN_CONFIG": link.config})
    host.expect("is leaving")
    link.release()
    host.go_on()
    assert host.finish() == "True\n"


def test_a_buffered_async_draw_does_not_yield(generator):
    generator.next("orders")
    for expected, draw in [(2, generator.next_async("orders")), (3, generator.sequence("orders").next_async())]:
        with pytest.raises(StopIteration) as returned:
            draw.send(None)
        assert returned.value.value == expected


def test_async_draws_raise_what_the_others_do(generator):
    orders = generator.sequence("orders")
    with pytest.raises(idgen.InvalidError, match="NUL"):
        asyncio.run(generator.next_async("orders\0"))
    generator.close()
    with pytest.raises(idgen.ClosedError):
        asyncio.run(orders.next_async())


def test_a_wait_still_works_in_an_exit_handler_and_in_a_last_finalizer(python):
    code = """if True:
        import atexit, os, idgen
        class Last:
            def __del__(self, generator=idgen.Generator("file:ids"), write=os.write):
                write(1, b"finalizer %d" % generator.next("b"))
        last = Last()
        atexit.register(lambda: print("handler", idgen.Generator("file:ids").next("a"), flush=True))
    """
    assert python("-c", code).finish() == "handler 1\nfinalizer 1"
