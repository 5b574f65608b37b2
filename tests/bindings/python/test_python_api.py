"""Draws, errors and statistics through the Python binding."""

import copy
import itertools
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor

import idgen
import pytest
from prometheus_client.parser import text_string_to_metric_families
from support.common import wait_until
from support.header import STATUSES

LAST_ID = 2**63 - 1


def test_every_way_of_drawing_counts_through_one_sequence(generator):
    orders = generator.sequence("orders")
    assert [generator.next("orders"), orders.next(), next(orders), orders.try_next()] == [1, 2, 3, 4]
    assert orders.reserve(3) == range(5, 8)
    assert list(itertools.islice(orders, 5000)) == list(range(8, 5008))
    assert generator.next("users") == 1
    assert orders.name == "orders"


def test_the_default_sequence_and_the_names_are_those_of_c(generator, shell, tmp_path):
    c_host = shell(f"file:{tmp_path}/ids")
    for floor, name in enumerate([None, "订单", "a/b", "🙂" * 32], 1):
        c_host.advance(name, floor * 100)
        assert generator.next(*filter(None, [name])) == floor * 100 + 1
    assert generator.sequence().next() == generator.next(idgen.DEFAULT_SEQUENCE) - 1 == 102


def test_without_a_config_the_environment_gives_it(monkeypatch, tmp_path):
    monkeypatch.delenv("IDGEN_CONFIG", raising=False)
    with pytest.raises(idgen.ConfigError, match="IDGEN_CONFIG"):
        idgen.Generator()
    monkeypatch.setenv("IDGEN_CONFIG", f"file:{tmp_path}/ids")
    with idgen.Generator() as generator:
        assert generator.next() == 1


def test_try_next_gives_none_and_starts_a_refill(generator):
    orders = generator.sequence("orders")
    assert orders.try_next() is None
    assert wait_until(orders.try_next) == 1


def test_reservations_that_do_not_wait_take_only_what_is_buffered(open_generator):
    orders = open_generator("step=10 max_id=10").sequence("orders")
    assert orders.try_reserve(3) is None
    assert wait_until(lambda: orders.try_reserve(3)) == range(1, 4)
    assert [orders.reserve_up_to(2), orders.reserve_up_to(100)] == [range(4, 6), range(6, 11)]
    for call in (orders.try_reserve, orders.reserve_up_to):
        with pytest.raises(idgen.ExhaustedError, match="max_id"):
            call(1)


def test_reservations_above_the_step_leave_a_lone_thread_no_gap(open_generator):
    orders = open_generator("step=10").sequence("orders")
    drawn = [each for count in (25, 1, 300, 7, 5000) for each in (*orders.reserve(count), orders.next())]
    assert drawn == list(range(1, len(drawn) + 1))


def test_discard_drops_the_buffered_ids(generator):
    assert generator.next("orders") == 1
    generator.discard()
    assert generator.next("orders") > 1000


def test_ids_are_exact_to_the_very_last_and_then_iteration_raises(generator):
    orders = generator.sequence("orders")
    orders.advance(2**53)
    assert orders.next() == 2**53 + 1
    orders.advance(LAST_ID - 3)
    assert orders.next() == LAST_ID - 2
    assert list(orders.reserve(2)) == [LAST_ID - 1, LAST_ID]
    with pytest.raises(idgen.ExhaustedError, match="max_id"):
        list(orders)


def test_threads_share_no_id(generator):
    orders = generator.sequence("orders")
    with ThreadPoolExecutor(8) as pool:
        drawn = list(pool.map(lambda _: list(itertools.islice(orders, 20_000)), range(8)))
    assert all(ids == sorted(ids) for ids in drawn)
    assert len(set().union(*drawn)) == 8 * 20_000


def test_a_draw_between_any_two_instructions_of_another_repeats_no_id(python):
    # A signal handler or a finalizer could make such a draw in the middle of another.
    code = """if True:
        import sys, idgen
        generator = idgen.Generator("file:ids")
        orders = generator.sequence()
        drawn = [orders.next()]
        def intrude(frame, *_):
            frame.f_trace_opcodes = True
            drawn.append(orders.next())
            return intrude
        sys.settrace(intrude)
        # The extension's draw has no instructions, but that of a name has a few.
        drawn += [orders.next(), generator.next(), generator.next()]
        sys.settrace(None)
        print(*drawn)
    """
    drawn = sorted(map(int, python("-c", code).finish().split()))
    assert len(drawn) > 8
    assert drawn == list(range(1, len(drawn) + 1))


@pytest.mark.parametrize(
    ("name", "cause"),
    [("orders\0x", "NUL"), ("", "empty|1 to 128"), ("x" * 129, "128"), ("a\nb", "control"), ("\ud800", "UTF-8")],
)
def test_a_bad_name_is_refused_with_its_cause(generator, name, cause):
    for call in (generator.next, generator.sequence):
        with pytest.raises(idgen.InvalidError, match=cause):
            call(name)
    assert generator.stats()["sequences"] == []


@pytest.mark.parametrize("number", [2**63, 2**64 + 5, -(2**63) - 1, 10**5000], ids=["2^63", "2^64+5", "low", "huge"])
def test_an_integer_beyond_int64_is_refused_and_not_cut(generator, number):
    orders = generator.sequence("orders")
    for call in (orders.reserve, orders.try_reserve, orders.reserve_up_to, orders.advance):
        with pytest.raises(idgen.InvalidError, match="64-bit"):
            call(number)
    assert orders.next() == 1


def test_a_wrong_type_is_a_type_error_that_names_the_argument(generator):
    orders = generator.sequence("orders")
    for call, value, argument in [
        (idgen.Generator, b"file:ids", "config"),
        (generator.next, None, "name"),
        (generator.next, ["orders"], "name"),
        (generator.sequence, b"orders", "name"),
        (generator.set_listener, "print", "listener"),
        (orders.reserve, 2.0, "count"),
        (orders.advance, "7", "floor"),
    ]:
        with pytest.raises(TypeError, match=f"the {argument} must be"):
            call(value)


def test_a_bad_config_is_refused_with_its_cause(tmp_path):
    with pytest.raises(idgen.ConfigError, match="NUL"):
        idgen.Generator(f"store=file:{tmp_path}/ids\0 max_id=5")
    with pytest.raises(idgen.ConfigError, match="stpe.*step"):
        idgen.Generator(f"store=file:{tmp_path}/ids stpe=5")


def test_numbers_out_of_range_get_the_librarys_message(generator):
    with pytest.raises(idgen.InvalidError, match="at least 1, not 0"):
        generator.sequence().reserve(0)
    with pytest.raises(ValueError, match="-1"):
        generator.sequence().advance(-1)


def test_unknown_names_take_up_no_room(open_generator):
    generator = open_generator("create=false max_sequences=1")
    for name in ("ordres", "odrers"):
        with pytest.raises(idgen.UnknownSequenceError, match=name):
            generator.next(name)
    generator.sequence("orders").advance(41)
    assert generator.next("orders") == 42
    with pytest.raises(idgen.LimitError, match="max_sequences"):
        generator.sequence("users")


def test_faults_of_the_store_become_their_own_errors(redis):
    with idgen.Generator(f"store={redis.url} ledger=none timeout=1s") as generator:
        redis.command("SET", "idgen:damaged", "not a number")
        with pytest.raises(idgen.CorruptError, match="damaged"):
            generator.next("damaged")
        redis.kill()
        with pytest.raises(idgen.UnavailableError, match="no lease within 1s"):
            generator.next("orders")


def test_each_status_of_the_header_has_an_exception_that_survives_pickling():
    statuses = {name: number for number, name in STATUSES.items() if number}
    assert len(statuses) == len(idgen.Error.__subclasses__())
    for name, status in statuses.items():
        kind = getattr(idgen, name.title().replace("_", "") + "Error")
        error = pickle.loads(pickle.dumps(kind("why")))
        assert (type(error), error.status, str(error)) == (kind, int(status), "why")


def test_handles_refuse_to_be_pickled_or_copied(generator):
    for handle, duplicate in itertools.product([generator, generator.sequence()], [pickle.dumps, copy.copy]):
        with pytest.raises(TypeError, match="fork"):
            duplicate(handle)


def test_stats_and_metrics_count_the_draws(generator):
    name = 'say "订单"'
    generator.sequence(name).reserve(7)
    assert [(each["name"], each["issued"]) for each in generator.stats()["sequences"]] == [(name, 7)]
    families = {family.name: family for family in text_string_to_metric_families(generator.metrics())}
    assert [(each.labels, each.value) for each in families["idgen_ids_issued"].samples] == [({"sequence": name}, 7)]


def test_every_call_after_close_raises(open_generator):
    with open_generator() as generator:
        orders = generator.sequence("orders")
        orders.next()
    generator.close()
    for call in [
        *(generator.next, generator.sequence, generator.discard, generator.stats, generator.metrics),
        *(orders.next, orders.try_next, lambda: orders.reserve(1), lambda: orders.advance(1)),
        *(lambda: orders.try_reserve(1), lambda: orders.reserve_up_to(1)),
        *(lambda: generator.next("orders"), lambda: generator.set_listener(print)),
    ]:
        with pytest.raises(idgen.ClosedError, match="closed"):
            call()


def test_close_while_others_draw_or_wait_gives_them_closed(link):
    generator = idgen.Generator(link.config.replace("step=100 max_step=100", "step=1000000000"))
    flowing, stalled = generator.sequence("flowing"), generator.sequence("stalled")
    flowing.next()
    link.hold_replies()
    outcomes = []

    def draw(sequence):
        try:
            for _ in sequence:
                pass
        except idgen.Error as error:
            outcomes.append(type(error))

    threads = [threading.Thread(target=draw, args=(each,), daemon=True) for each in [stalled, flowing] * 2]
    for thread in threads:
        thread.start()
    wait_until(lambda: sum(each["waiting"] for each in generator.stats()["sequences"]) == 2)
    generator.close()
    wait_until(lambda: len(outcomes) == 4)
    assert outcomes == [idgen.ClosedError] * 4
