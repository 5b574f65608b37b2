"""What the rest of a Python program can do while a draw runs or waits."""

import asyncio
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import idgen
import pytest
from support.common import wait_until

pytestmark = pytest.mark.timeout(120)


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


@pytest.mark.parametrize("by_name", [True, False])
def test_the_event_loop_runs_while_many_tasks_wait_on_one_thread(link, remote, by_name):
    draw = (lambda: remote.next_async("orders")) if by_name else remote.sequence("orders").next_async
    link.hold_replies()

    async def main():
        tasks = [asyncio.create_task(draw()) for _ in range(1000)]
        while not (waiting(remote) and link.held):
            await asyncio.sleep(0.001)
        assert waiting(remote) == 1
        assert not any(task.done() for task in tasks)
        link.release()
        return await asyncio.gather(*tasks)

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


def test_all_waiting_tasks_hear_of_one_failure(link):
    async def main(orders):
        return await asyncio.gather(*(orders.next_async() for _ in range(500)), return_exceptions=True)

    with idgen.Generator(link.config.replace("timeout=1h", "timeout=1s")) as generator:
        link.silence()
        outcomes = asyncio.run(main(generator.sequence("orders")))
        assert {type(outcome) for outcome in outcomes} == {idgen.UnavailableError}
        assert generator.stats()["sequences"][0]["stalls"] == 1


@pytest.mark.parametrize("settings", ["step=1 max_step=1", "order=strict"])
def test_a_task_has_one_timeout_however_many_calls_come_before_its_own(link, cleanup, settings):
    generator = cleanup(idgen.Generator(f"store={link.url} ledger=none timeout=1s {settings}"))
    orders, users = generator.sequence("orders"), "users"
    draws = [orders.next_async, orders.next_text_async]
    draws += [lambda: generator.next_async(users), lambda: generator.next_text_async(users)]
    orders.next(), generator.next(users)
    # Each call ends well within the timeout, but serving all tasks would take several timeouts.
    link.delay = 0.1

    async def main():
        groups = (asyncio.gather(*(draw() for _ in range(1000)), return_exceptions=True) for draw in draws)
        return await asyncio.gather(*groups)

    for outcomes in asyncio.run(main()):
        served = [outcome for outcome in outcomes if not isinstance(outcome, idgen.UnavailableError)]
        assert len(set(map(int, served))) == len(served) < 1000
        assert any("no lease within 1s" in str(outcome) for outcome in outcomes)
    link.heal()
    # The tasks that gave up in the queue cost no ID.
    assert asyncio.run(orders.next_async()) < 1500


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
