"""Breaks Redis, MariaDB, the network and the clients, each on a thread of its own, so that faults overlap."""

import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

# Seconds. Some faults outlast the clients' timeout, and most do not.
FAULT_LENGTHS = (0.02, 0.05, 0.1, 0.2, 0.7)


class Nemesis:
    """Runs inside `with`, and leaves everything healthy. The seed fixes each lane's faults, lengths and pauses."""

    def __init__(self, redis, mariadb, proxies, clients, seed, log):
        self._redis, self._mariadb, self._proxies, self._clients = redis, mariadb, proxies, clients
        self._seed, self._log = seed, log
        # Each lane's mean pause in seconds, and its faults. Nothing is leased while MariaDB is down.
        self._lanes = {
            "redis": (1.0, [self.kill_redis, self.freeze_redis, self.flush_redis, self.rewind_redis]),
            "mariadb": (3.5, [self.kill_mariadb, self.freeze_mariadb]),
            "network": (1.0, [self.cut_connections, self.lose_replies, self.delay_requests]),
            "clients": (2.5, [self.kill_client]),
        }
        self._done = {fault.__name__: 0 for _, faults in self._lanes.values() for fault in faults}
        self._stopping = threading.Event()
        self._threads = ThreadPoolExecutor(len(self._lanes))

    def faults(self):
        """How many of each kind have been carried out. Raises what went wrong in a lane."""
        for lane in self._running:
            if lane.done():
                lane.result()
        return Counter(self._done)

    def kill_redis(self, dice):
        self._redis.kill()
        (self._redis.folder / "dump.rdb").unlink(missing_ok=True)
        _linger(dice)
        self._redis.start()

    def freeze_redis(self, dice):
        _freeze(self._redis, dice)

    def flush_redis(self, _):
        self._redis.command("FLUSHALL")

    def rewind_redis(self, dice):
        self._redis.command("SAVE")
        time.sleep(dice.uniform(0.1, 0.5))
        self._redis.kill()
        self._redis.start()

    def kill_mariadb(self, _):
        self._mariadb.kill()
        self._mariadb.start()

    def freeze_mariadb(self, dice):
        _freeze(self._mariadb, dice)

    def cut_connections(self, dice):
        dice.choice(self._proxies).cut()

    def lose_replies(self, dice):
        """The store makes the claim, and the client never hears of it."""
        proxy = dice.choice(self._proxies)
        proxy.hold_replies()
        _linger(dice)
        proxy.cut()
        proxy.release()

    def delay_requests(self, dice):
        """A claim arrives late, perhaps after its client has given up and others have moved on."""
        proxy = dice.choice(self._proxies)
        proxy.hold_requests()
        _linger(dice)
        proxy.release()

    def kill_client(self, dice):
        self._clients.replace(dice.randrange(len(self._clients.configs)))

    def __enter__(self):
        self._began = time.monotonic()
        self._running = [self._threads.submit(self._run, name, *lane) for name, lane in self._lanes.items()]
        return self

    def __exit__(self, *_):
        self._stopping.set()
        self._threads.shutdown()
        self.faults()

    def _run(self, lane, pause, faults):
        dice = random.Random(f"{self._seed} {lane}")
        while True:
            for fault in dice.sample(faults, len(faults)):
                if self._stopping.wait(pause * dice.uniform(0.2, 1.8)):
                    return
                self._log.write(f"{time.monotonic() - self._began:.3f} {fault.__name__}\n")
                fault(dice)
                self._done[fault.__name__] += 1


def _linger(dice):
    time.sleep(dice.choice(FAULT_LENGTHS))


def _freeze(server, dice):
    server.freeze()
    _linger(dice)
    server.thaw()
