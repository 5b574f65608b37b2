"""The arrangements of servers that are soaked. To add one, write a function and list it in `SETUPS`.

Each function gets `start`, which enters a server or a proxy for the length of the soak. It also gets
`latency`, the seconds by which replies are late on one of the two ways to each server.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass

from mirrors.stores import RedisStore, SqlStore, mirrored
from support import idgen_command
from support.common import wait_until
from support.proxy import Proxy
from support.replication import ReplicatedPair
from support.servers import MariaDB, Redis

from . import lanes, takeovers
from .clients import KINDS
from .history import COUNTERS, PLAIN


@dataclass(frozen=True)
class Setup:
    # Config texts that name the stores, which the clients take in turn. They go through different
    # proxies, so that a network fault parts some clients from a server and not others.
    routes: list
    # Makes the lanes, by name, for the running clients.
    lanes: Callable
    # Reads the marks that decide, by name, once the faults have ended.
    marks: Callable
    timeout: str = "500ms"
    # Whether a failed call fails the soak. With latency, a few may be overtaken; see run.py.
    strict: bool = False


def redis_with_ledger(start, latency):
    front, ledger = RedisStore(start(Redis())), SqlStore(start(MariaDB()))
    fronts, ledgers = (_two_proxies(start, store, latency) for store in (front, ledger))
    return Setup(
        routes=[f"store={first.url} ledger={second.url}" for first in fronts for second in ledgers],
        lanes=lambda clients: {
            "redis": lanes.of_redis(front.server),
            "mariadb": lanes.of_durable_server(ledger.server),
            "network": lanes.of_network(fronts + ledgers),
            "ledger": lanes.of_rewound_ledger(ledger, lambda: _settle([front, ledger], clients)),
        },
        marks=ledger.marks,
    )


def three_mirrors(start, latency):
    stores = [SqlStore(start(MariaDB())), SqlStore(start(MariaDB())), RedisStore(start(Redis()))]
    proxies = {store: _two_proxies(start, store, latency) for store in stores}
    return Setup(
        routes=[mirrored(route) for route in zip(*proxies.values(), strict=True)],
        lanes=lambda clients: {"stores": lanes.of_mirrors(proxies, lambda: _settle(stores, clients))},
        # The mark that a majority holds.
        marks=lambda: {name: sorted(store.mark(name) or 0 for store in stores)[1] for name in COUNTERS},
        # A store is skipped after a quarter of this, which the longest faults outlast.
        timeout="2s",
        strict=True,
    )


def _two_proxies(start, store, latency):
    return [start(Proxy(store.server, store.url, latency=each)) for each in (0, latency)]


def _settle(stores, clients):
    """Waits until no client skips a store, and every store has caught up with all leases so far.

    For the plain counters, only the clients' own leases bring that about. The kinds have marks that nobody leases
    from for a while, such as the slot of a killed client, and those need `idgen repair`, as the manual says.
    """
    since = time.time()
    wait_until(lambda: clients.require_alive() or clients.see_every_store_up(since), 60, "every store to be seen up")
    held = [store.marks() for store in stores]
    highest = {name: max(marks.get(name, 0) for marks in held) for name in PLAIN}

    def has_caught_up(store):
        marks = store.marks()
        return all(marks.get(name, -1) >= mark for name, mark in highest.items())

    for store in stores:
        wait_until(lambda store=store: has_caught_up(store), 60, f"{store.address} to catch up")
    status, output = idgen_command.run(f"{mirrored(stores)} {KINDS} {takeovers.SECTIONS}", "repair")
    assert status == 0, output


def mysql_switchover(start, latency):
    """The account is one that `read_only` does not bind, and no Redis is there to hide a stale lease."""
    pair = start(ReplicatedPair())
    addresses = [start(Proxy(pair.primary, pair.admin_url, latency=each)) for each in (0, latency)]
    return Setup(
        routes=[f"store={address.url}" for address in addresses],
        lanes=lambda _: {"mariadb": lanes.of_replicated_pair(pair, addresses), "network": lanes.of_network(addresses)},
        marks=lambda: _marks_in(pair.primary),
    )


def _marks_in(mariadb):
    rows = mariadb.sql(f"SELECT name, value FROM idgen_sequence WHERE name IN {COUNTERS}")
    return {name: int(mark) for name, mark in rows}


SETUPS = {"ledger": redis_with_ledger, "mirrors": three_mirrors, "switchover": mysql_switchover}
