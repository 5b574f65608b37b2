"""Fixtures for every system test. A `shared_` server serves a whole worker, so no test may harm it."""

import contextlib
import uuid

import pytest
from support.hosts import Shell
from support.proxy import Proxy
from support.servers import MariaDB, Redis, ZooKeeper


@pytest.fixture
def cleanup():
    """cleanup(thing) enters a context manager, such as a server, for the length of the test."""
    with contextlib.ExitStack() as stack:
        yield stack.enter_context


@pytest.fixture
def redis(cleanup):
    return cleanup(Redis())


@pytest.fixture
def mariadb(cleanup):
    return cleanup(MariaDB())


@pytest.fixture
def zookeeper(cleanup):
    return cleanup(ZooKeeper())


@pytest.fixture(scope="session")
def shared_mariadb():
    with MariaDB() as server:
        yield server


@pytest.fixture(scope="session")
def shared_zookeeper():
    with ZooKeeper() as server:
        yield server


@pytest.fixture
def database(shared_mariadb):
    """The URL of an empty database. `shared_mariadb.sql(text, database)` reaches it."""
    return shared_mariadb.new_database()


@pytest.fixture
def znode(shared_zookeeper):
    """The URL of an unused ZooKeeper path."""
    return f"{shared_zookeeper.url}/{uuid.uuid4().hex}"


@pytest.fixture(params=["file", "redis", "mysql", "redis+ledger", "zk", "mirrors"])
def any_store(request, tmp_path):
    """The config text of an empty store of each kind. More pairs may be appended."""
    fixture = request.getfixturevalue
    return {
        "file": lambda: f"store=file:{tmp_path}/ids",
        "redis": lambda: f"store={fixture('redis').url} ledger=none",
        "mysql": lambda: f"store={fixture('database')}",
        "redis+ledger": lambda: f"store={fixture('redis').url} ledger={fixture('database')}",
        "zk": lambda: f"store={fixture('znode')}",
        "mirrors": lambda: f"store={fixture('redis').url} mirror={fixture('database')} mirror=file:{tmp_path}/ids",
    }[request.param]()


@pytest.fixture
def shell(cleanup):
    """shell(config, env=None) starts a `Shell`."""
    return lambda config, env=None: cleanup(Shell(config, env))


@pytest.fixture
def proxy(cleanup):
    """proxy(server, url=None, delay=0) starts a `Proxy`."""
    return lambda *args, **options: cleanup(Proxy(*args, **options))
