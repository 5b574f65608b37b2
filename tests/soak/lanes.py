"""The faults of each thing that can break. A set-up picks its lanes from here."""

import time

from .nemesis import Lane

# Seconds. Some faults outlast the clients' timeout, and most do not.
FAULT_LENGTHS = (0.02, 0.05, 0.1, 0.2, 0.7)
SLOW_REPLIES = (0.02, 0.08)


def of_redis(redis):
    def kill(dice):
        redis.kill()
        (redis.folder / "dump.rdb").unlink(missing_ok=True)
        _linger(dice)
        redis.start()

    def freeze(dice):
        _freeze(redis, dice)

    def flush(_):
        redis.command("FLUSHALL")

    def rewind(dice):
        redis.command("SAVE")
        time.sleep(dice.uniform(0.1, 0.5))
        redis.kill()
        redis.start()

    return Lane(1.0, [kill, freeze, flush, rewind])


def of_durable_server(server):
    """The pauses are long, since nothing is leased while the server is down."""

    def kill(_):
        server.kill()
        server.start()

    def freeze(dice):
        _freeze(server, dice)

    return Lane(3.5, [kill, freeze])


def of_rewound_ledger(ledger, settle):
    """Only an intact front store that has seen every lease can make up for it, so no other fault may overlap."""

    def rewind(_):
        settle()
        ledger.rewind()
        settle()

    return Lane(8.0, [rewind], exclusive=True)


def of_mirrors(proxies_by_store, settle):
    """Hurts one store at a time, or the way to it, and lets it catch up before the next fault."""

    def faults_of(store, proxies):
        def kill(_):
            store.kill()
            store.revive()

        def freeze(dice):
            _freeze(store.server, dice)

        def empty(_):
            store.empty()

        def rewind(_):
            store.rewind()

        return [kill, freeze, empty, rewind, *of_network(proxies).faults]

    def then_settle(fault, number):
        def settled(dice):
            fault(dice)
            settle()

        settled.__name__ = f"{fault.__name__}_{number}"
        return settled

    each = enumerate(proxies_by_store.items())
    return Lane(0.1, [then_settle(fault, number) for number, store in each for fault in faults_of(*store)])


def of_replicated_pair(pair, proxies):
    """`proxies` are the addresses that are meant to lead to the primary."""

    def switchover(dice):
        """Open connections stay with the old primary, and each address lags behind for a time of its own."""
        primary = pair.switchover()
        for proxy in dice.sample(proxies, len(proxies)):
            proxy.redirect(primary)
            _linger(dice)

    return Lane(3.0, [switchover])


def of_network(proxies):
    def cut_connections(dice):
        dice.choice(proxies).cut()

    def lose_replies(dice):
        """The store makes the claim, and the client never hears of it."""
        proxy = dice.choice(proxies)
        proxy.hold_replies()
        _linger(dice)
        proxy.cut()
        proxy.release()

    def delay_requests(dice):
        """A claim arrives late, perhaps after its client has given up and others have moved on."""
        proxy = dice.choice(proxies)
        proxy.hold_requests()
        _linger(dice)
        proxy.release()

    def slow_replies(dice):
        """Every request is answered in time, but a lease of many requests is not."""
        proxy = dice.choice(proxies)
        usual, proxy.latency = proxy.latency, dice.choice(SLOW_REPLIES)
        _linger(dice)
        proxy.latency = usual

    return Lane(1.0, [cut_connections, lose_replies, delay_requests, slow_replies])


def of_clients(clients):
    def kill(dice):
        clients.replace(dice.randrange(len(clients.configs)))

    return Lane(2.5, [kill])


def _linger(dice):
    time.sleep(dice.choice(FAULT_LENGTHS))


def _freeze(server, dice):
    server.freeze()
    _linger(dice)
    server.thaw()
