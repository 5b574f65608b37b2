"""The lines that the logger "idgen" gets with no call by the user, wherever Python runs."""

import asyncio
import logging
import sys
import threading

import idgen
import pytest
from support.common import wait_until

pytestmark = pytest.mark.timeout(120)


def lines(caplog, word):
    return [(each.name, each.levelname, each.message) for each in caplog.records if word in each.message]


def test_an_outage_that_the_buffers_hide_has_one_line_at_each_end(link, caplog):
    caplog.set_level(logging.INFO)
    with idgen.Generator(link.config) as generator:
        (orders := generator.sequence("orders")).next()
        link.refuse()
        orders.take(95)
        wait_until(lambda: lines(caplog, "failing"))
        assert (orders.next(), generator.sequence("users").try_next()) == (97, None)
        link.heal()
        wait_until(generator.sequence("users").try_next)
        wait_until(lambda: lines(caplog, "work again"))
    failing, working = lines(caplog, "leases")
    assert (failing[:2], working[:2]) == (("idgen", "WARNING"), ("idgen", "INFO"))
    assert link.url in failing[2] and "buffered" in failing[2]


def test_a_name_stays_text_in_its_line(open_generator, caplog):
    open_generator("max_id=100 step=80").next("100%s 订单")
    assert wait_until(lambda: lines(caplog, "100%s 订单"))[0][:2] == ("idgen", "WARNING")


def test_a_handler_that_hangs_or_raises_holds_up_no_draw_and_no_later_line(open_generator, caplog, monkeypatch):
    entered, may_return, reported = threading.Event(), threading.Event(), []

    def hang_and_raise(record):
        if entered.is_set():
            return True
        entered.set()
        may_return.wait()
        raise ZeroDivisionError

    monkeypatch.setattr(logging.getLogger("idgen"), "filters", [hang_and_raise])
    monkeypatch.setattr(sys, "excepthook", lambda kind, *_: reported.append(kind))
    generator = open_generator("max_id=100 step=80")
    try:
        generator.next("first")
        entered.wait()
        assert [generator.next("second"), asyncio.run(generator.next_async("third"))] == [1, 1]
    finally:
        may_return.set()
    wait_until(lambda: lines(caplog, "third"))
    assert reported == [ZeroDivisionError]


@pytest.mark.parametrize("place", ["a worker", "gevent", "a gevent worker", "a sub-interpreter"])
def test_lines_arrive_and_the_exit_is_clean(link, python, place):
    host = python("-m", "logging_host", place, env={"IDGEN_CONFIG": link.config})
    host.expect("has drawn")
    link.refuse()
    host.go_on()
    host.expect("has logged")
    link.heal()
    host.go_on()
    assert host.finish() == "WARNING INFO\n"


def test_with_logging_left_as_it_is_a_warning_goes_to_stderr(python):
    code = "import idgen; ids = idgen.Generator('store=file:ids max_id=100 step=80'); ids.next('orders'); ids.close()"
    assert 'the range of "orders" runs low' in python("-c", code).communicate()[1]


def test_a_sub_interpreter_refuses_a_listener_that_python_would_call_elsewhere(python):
    code = """if True:
        import sys, idgen
        sys.version_info = max(tuple(sys.version_info), (3, 12))
        with idgen.Generator("file:ids") as ids:
            try:
                ids.set_listener(print)
            except idgen.InvalidError as error:
                print(ids.next(), error, flush=True)
    """
    output = python("-c", f"import _testcapi; _testcapi.run_in_subinterp({code!r})").finish()
    assert output.startswith("1 ") and "WSGIApplicationGroup" in output


def test_a_sub_interpreter_may_end_while_a_generator_opens(link, python):
    code = "import idgen; idgen.Generator(lazy=True).sequence().try_next()"
    link.silence()
    env = {"IDGEN_CONFIG": link.config.replace("timeout=1h", "timeout=300ms")}
    assert python("-c", f"import _testcapi; print(_testcapi.run_in_subinterp({code!r}))", env=env).finish() == "0\n"
