"""The arrangements of servers that are soaked. To add one, write a function and list it in `SETUPS`.

Each function gets `start`, which enters a server or a proxy for the length of the soak.
"""

from collections.abc import Callable
from dataclasses import dataclass

from support.proxy import Proxy
from support.replication import ReplicatedPair
from support.servers import MariaDB, Redis

from . import lanes


@dataclass(frozen=True)
class Setup:
    # Config texts that name the stores, which the clients take in turn. They go through different
    # proxies, so that a network fault parts some clients from a server and not others.
    routes: list
    lanes: dict
    # Reads the marks that decide, by name, once the faults have ended.
    marks: Callable


def redis_with_ledger(start):
    redis, mariadb = start(Redis()), start(MariaDB())
    stores, ledgers = ([start(Proxy(server)) for _ in range(2)] for server in (redis, mariadb))
    return Setup(
        routes=[f"store={store.url} ledger={ledger.url}" for store in stores for ledger in ledgers],
        lanes={
            "redis": lanes.of_redis(redis),
            "mariadb": lanes.of_durable_server(mariadb),
            "network": lanes.of_network(stores + ledgers),
        },
        marks=lambda: _marks_in(mariadb),
    )


def mysql_switchover(start):
    """The account is one that `read_only` does not bind, and no Redis is there to hide a stale lease."""
    pair = start(ReplicatedPair())
    addresses = [start(Proxy(pair.primary, pair.admin_url)) for _ in range(2)]
    return Setup(
        routes=[f"store={address.url}" for address in addresses],
        lanes={"mariadb": lanes.of_replicated_pair(pair, addresses), "network": lanes.of_network(addresses)},
        marks=lambda: _marks_in(pair.primary),
    )


def _marks_in(mariadb):
    return {name: int(mark) for name, mark in mariadb.sql("SELECT name, value FROM idgen_sequence")}


SETUPS = {"ledger": redis_with_ledger, "switchover": mysql_switchover}
