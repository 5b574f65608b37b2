"""What must be the same with and without the C extension, and which of the two is at work."""

import gc
import inspect
import itertools
import os
import sys
import weakref
from collections.abc import Iterator
from unittest import mock

import idgen
import pytest
from support.common import wait_until

WANTS_EXTENSION = os.environ.get("IDGEN_TEST_PYTHON") != "ctypes"


def test_a_buffered_draw_enters_python_only_without_the_extension(generator):
    orders, entered = generator.sequence("orders"), []
    orders.next()
    gc.collect()
    sys.setprofile(lambda frame, event, _: event == "call" and entered.append(frame.f_code.co_name))
    try:
        drawn = [orders.next(), next(orders), orders.__next__(), orders.next_text()]
    finally:
        sys.setprofile(None)
    assert drawn == [2, 3, 4, "5"]
    assert entered == ([] if WANTS_EXTENSION else ["next"] * 3 + ["next_text", "buffered_text"])
    assert idgen.USES_EXTENSION is WANTS_EXTENSION


def test_a_free_threaded_python_does_not_try_the_extension(python):
    code = """if True:
        import sys, sysconfig
        sysconfig.get_config_vars()["Py_GIL_DISABLED"] = 1
        import idgen
        print(idgen.USES_EXTENSION, "idgen._draw" in sys.modules, idgen.Generator("file:ids").sequence().next())
    """
    assert python("-c", code).finish() == "False False 1\n"


def test_a_subclass_may_wrap_the_draws_and_have_attributes(generator):
    class Negated(idgen.Sequence):
        def next(self):
            self.last = super().next()
            return -self.last

    class Doubled(idgen.Sequence):
        def __next__(self):
            return 2 * super().__next__()

    negated, doubled = Negated(generator._opener, "orders"), Doubled(generator._opener, "orders")
    assert [negated.next(), negated.next(), negated.last, next(negated)] == [-1, -2, 2, 3]
    assert [*itertools.islice(doubled, 2), doubled.next()] == [8, 10, 6]


def test_the_draws_can_be_patched_and_put_back(generator):
    orders = generator.sequence("orders")
    with mock.patch.object(idgen.Sequence, "next", return_value=70):
        assert [orders.next(), generator.next("orders"), next(orders)] == [70, 70, 1]
    with mock.patch.object(idgen.Sequence, "next", autospec=True, return_value=71):
        assert orders.next() == 71
    with mock.patch.object(idgen.Sequence, "__next__", return_value=72):
        assert [next(orders), orders.next()] == [72, 2]
    with mock.patch.object(generator, "next", return_value=73):
        assert generator.next("orders") == 73
    assert [orders.next(), next(orders), generator.next("orders")] == [3, 4, 5]


def test_a_mock_with_the_spec_of_a_sequence_can_draw():
    for double in (mock.create_autospec(idgen.Sequence, instance=True), mock.create_autospec(idgen.Sequence)(1, "a")):
        double.next.return_value = 7
        assert double.next() == 7


def test_a_sequence_describes_itself_and_refuses_misuse(generator):
    orders = generator.sequence("orders")
    assert isinstance(orders, Iterator)
    assert not inspect.signature(orders.next).parameters
    assert orders.next.__doc__ == "The next ID. Waits, for at most `timeout`, only when the buffers are empty."
    with pytest.raises(TypeError):
        orders.next("orders")
    with pytest.raises(AttributeError):
        idgen.Sequence.__new__(idgen.Sequence).next()


def test_a_sequence_lives_as_long_as_its_method_and_leaks_nothing(tmp_path):
    gc.collect()
    classes_before = sys.getrefcount(idgen.Sequence)
    draw = idgen.Generator(f"file:{tmp_path}/ids").sequence().next
    parts = [weakref.ref(draw.__self__), weakref.ref(draw.__self__._pointer.cell)]
    gc.collect()
    assert [draw(), draw()] == [1, 2]
    del draw
    wait_until(lambda: gc.collect() >= 0 and [part() for part in parts] == [None, None])
    classes_after = sys.getrefcount(idgen.Sequence)
    assert classes_after == classes_before
