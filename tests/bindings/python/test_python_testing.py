"""What users' own tests get from idgen.testing and the pytest plugin."""

import asyncio
import datetime
import unittest

import idgen
import pytest
from idgen.testing import in_memory
from support.snippets import snippets

SECTIONS = """create=false
[bills] reset=year format={date:%Y}-{n:4}
[hours] format={date:%d-%H}-{n}
[messages] kind=time
[coupons] kind=scrambled key=${NOT_SET} start=10000000 max_id=99999999
"""


@pytest.fixture
def config(link):
    yield f"store={link.url}?password_env=NOT_SET ledger=none {SECTIONS}"
    assert link.accepted == 0


@pytest.fixture
def service(config, cleanup):
    return cleanup(idgen.Generator(config, lazy=True))


def test_every_run_gives_the_same_ids_from_the_real_sections(config, service):
    bills, runs = service.sequence("bills"), []
    for _ in range(2):
        with in_memory(now="2026-12-25"), idgen.Generator(config) as eager:
            runs.append([bills.next_text(), service.next("messages"), service.next("coupons"), eager.next("orders")])
    assert runs[0] == runs[1]
    assert (runs[0][0], runs[0][3]) == ("2026-0001", 1)
    with pytest.raises(idgen.ConfigError, match="NOT_SET"):
        bills.next_text()


@pytest.mark.parametrize(
    ("now", "text"),
    [
        ("2026-12-25T12:00:00Z", "25-12-1"),
        (datetime.date(2026, 12, 24), "24-00-1"),
        (datetime.datetime(2026, 12, 25, 1, 0, 0, 5, datetime.timezone(datetime.timedelta(hours=2))), "24-23-1"),
    ],
)
def test_the_time_is_a_text_a_date_or_a_datetime(service, now, text):
    with in_memory(now=now):
        assert service.next_text("hours") == text


def test_a_bad_time_is_refused_with_its_cause(service):
    with pytest.raises(TypeError, match="now"):
        in_memory(now=2026)
    with in_memory(now="christmas"), pytest.raises(idgen.ConfigError, match="now: expected a date"):
        service.next("orders")


def test_blocks_nest_and_an_open_generator_goes_on_where_it_was(generator):
    orders, events = generator.sequence("orders"), []
    orders.advance(70)
    assert orders.next() == 71
    with in_memory():
        generator.set_listener(events.append)
        assert [orders.next(), generator.next("orders")] == [1, 2]
        with in_memory():
            assert next(orders) == 1
        assert (orders.next(), generator.stats()["store"]) == (3, "memory:")
    assert orders.next() == 72
    generator.next("users")
    assert {"orders", "users"} <= {event.name for event in events}


def test_a_generator_that_is_closed_in_a_block_stays_closed(generator):
    with in_memory():
        generator.close()
    with pytest.raises(idgen.ClosedError):
        generator.next()


def test_it_decorates_functions_coroutines_and_test_cases(service):
    drawn = []

    @in_memory(now="2031-01-01")
    def plain():
        drawn.append(service.next_text("bills"))

    @in_memory(now="2032-01-01")
    async def coroutine():
        drawn.append(await service.next_text_async("bills"))

    @in_memory(now="2033-01-01")
    class Case(unittest.TestCase):
        @classmethod
        def setUpClass(cls):
            drawn.append(service.next_text("bills"))

        def test_draws(self):
            drawn.append(service.next_text("bills"))

    plain(), plain(), asyncio.run(coroutine())
    assert unittest.TestSuite([Case("test_draws")]).run(unittest.TestResult()).wasSuccessful()
    assert drawn == ["2031-0001", "2031-0001", "2032-0001", "2033-0001", "2033-0002"]
    with pytest.raises(idgen.ConfigError, match="NOT_SET"):
        service.next("orders")
    with pytest.raises(TypeError, match="pytest.mark.idgen"):
        in_memory()(type("TestPlain", (), {}))


def test_the_guides_pytest_lines_cover_a_generator_that_opens_at_import(python, config, tmp_path, installed):
    conftest, marked = snippets("docs/guides/testing.md", "python")[2:]
    unmarked = """
@pytest.fixture(scope="module")
def row():
    return ids.next("orders")
@pytest.mark.parametrize("expected", [2, 3])
def test_ids_count_on(row, expected):
    assert (row, ids.next("orders")) == (1, expected)
@pytest.mark.idgen
def test_a_marked_test_starts_again():
    assert ids.next("orders") == 1
"""
    (tmp_path / "conftest.py").write_text(conftest)
    (tmp_path / "shop.py").write_text("import idgen\nids = idgen.Generator()\n")
    (tmp_path / "test_shop.py").write_text(marked + unmarked)
    env = {"IDGEN_CONFIG": config, "PYTHONPATH": str(installed), "IDGEN_LIBRARY": ""}
    env |= {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    assert "4 passed" in python("-m", "pytest", "--strict-markers", env=env).finish()


def test_a_forked_child_does_not_repeat_ids_from_memory(python):
    code = """if True:
        import logging, os, idgen.testing
        logging.disable()
        with idgen.testing.in_memory():
            ids = idgen.Generator("file:ids")
            ids.next()
            if os.fork():
                os.wait()
            else:
                try:
                    print(ids.next())
                except idgen.ConfigError as error:
                    print(error)
    """
    assert "forked child" in python("-c", code).finish()
