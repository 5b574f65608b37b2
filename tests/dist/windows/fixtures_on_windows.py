"""Stands in for the conftest.py of tests/bindings/python, whose servers and hosts need Linux."""

import contextlib
import sys
import types

import idgen
import pytest

# support.common imports it, for a function that these tests do not call.
sys.modules["fcntl"] = types.ModuleType("fcntl")
ON_LINUX_ONLY = {"shell", "redis", "link", "python", "any_store", "database", "proxy"}


def pytest_collection_modifyitems(config, items):
    left_out = [item for item in items if ON_LINUX_ONLY & set(item.fixturenames)]
    items[:] = [item for item in items if item not in left_out]
    config.hook.pytest_deselected(items=left_out)


@pytest.fixture
def cleanup():
    with contextlib.ExitStack() as stack:
        yield stack.enter_context


@pytest.fixture
def open_generator(cleanup, tmp_path):
    return lambda pairs="": cleanup(idgen.Generator(f"store=file:{tmp_path}/ids {pairs}"))


@pytest.fixture
def generator(open_generator):
    return open_generator()
