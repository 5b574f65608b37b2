"""Two MariaDB servers serve all these tests. A test may harm them, and they are revived after it."""

import uuid

import pytest
from support.servers import MariaDB, Redis

from .stores import RedisStore, SqlStore, Store


@pytest.fixture(scope="package")
def two_mariadbs():
    with MariaDB() as first, MariaDB() as second:
        yield first, second


@pytest.fixture
def trio(two_mariadbs, redis):
    """Three empty stores: MariaDB, MariaDB and Redis."""
    durable = [SqlStore(server) for server in two_mariadbs]
    yield [*durable, RedisStore(redis)]
    for store in durable:
        store.revive()


@pytest.fixture
def new_store(request, two_mariadbs, cleanup, tmp_path):
    """new_store(kind) gives an empty store. Only a Redis has a server to itself, and so may be harmed."""

    def in_zookeeper():
        server = request.getfixturevalue("shared_zookeeper")
        return Store(f"{server.url}/{uuid.uuid4().hex}", server)

    kinds = {
        "mysql": lambda: SqlStore(two_mariadbs[0]),
        "redis": lambda: RedisStore(cleanup(Redis())),
        "folder": lambda: Store(f"file:{tmp_path}/{uuid.uuid4().hex}"),
        "zk": in_zookeeper,
    }
    return lambda kind: kinds[kind]()
