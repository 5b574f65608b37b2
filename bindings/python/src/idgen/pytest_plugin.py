"""Runs a whole pytest session under `idgen.testing.in_memory`. In conftest.py:

pytest_plugins = ["idgen.pytest_plugin"]
"""

import contextlib
from collections.abc import Iterator

import pytest

from .testing import in_memory


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "idgen(now=None): draw from an empty store, at a fixed time if one is given")
    session = contextlib.ExitStack()
    session.enter_context(in_memory())
    config.add_cleanup(session.close)


@pytest.fixture(autouse=True)
def _idgen_marker(request: pytest.FixtureRequest) -> Iterator[None]:
    marker = request.node.get_closest_marker("idgen")
    with in_memory(*marker.args, **marker.kwargs) if marker else contextlib.nullcontext():
        yield
