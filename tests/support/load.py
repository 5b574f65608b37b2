"""Drawing IDs, and checking what comes of it."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from .common import wait_until
from .hosts import Failure

# Every draw visits the store, and nothing is leased ahead.
UNBUFFERED = "step=1 max_step=1 prefetch=0% runway=0s"
SMALL_LEASES = "step=5 max_step=5 runway=0s"


def failure_of(status, call, *args):
    """Asserts that the call fails with `status`, and returns its message."""
    with pytest.raises(Failure) as caught:
        call(*args)
    assert caught.value.status == status, caught.value
    return caught.value.message


def once_available(call, *args):
    """Makes a call that returns something true, again and again while the store is unavailable."""

    def attempt():
        try:
            return call(*args)
        except Failure as failure:
            assert failure.status == "UNAVAILABLE", failure
            return None

    return wait_until(attempt, 60, "the store to answer")


def next_once_recovered(host, name):
    return once_available(host.next, name)


def assert_side_by_side(host, name, draw_theirs, rounds=20):
    """Races a shell against another system on one counter. Rounds keep either from starving the other."""
    ours, theirs = [], []
    with ThreadPoolExecutor(1) as other:
        for _ in range(rounds):
            racing = other.submit(draw_theirs)
            ours += host.draw(name, 50)
            theirs += racing.result()
    assert len(set(ours + theirs)) == len(ours) + len(theirs)
    assert min(ours) < theirs[len(theirs) // 2] < max(ours)


class Load:
    """Keeps shells drawing from one sequence. On leaving, asserts that no call failed and no ID came twice."""

    def __init__(self, hosts, name):
        self._drawn = [[] for _ in hosts]
        self._failures = []
        self._stopping = False
        self._threads = [
            threading.Thread(target=self._draw, args=(host, name, ids))
            for host, ids in zip(hosts, self._drawn, strict=True)
        ]

    @property
    def ids(self):
        return [each for ids in self._drawn for each in ids]

    def progress(self, count=100):
        """Waits until every shell has drawn `count` more."""
        goals = [(ids, len(ids) + count) for ids in self._drawn]
        wait_until(lambda: self._failures or all(len(ids) >= goal for ids, goal in goals), 90, "more IDs")
        assert not self._failures, self._failures

    def __enter__(self):
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, kind, *_):
        self._stopping = True
        for thread in self._threads:
            thread.join()
        if kind is None:
            assert not self._failures, self._failures
            assert len(set(self.ids)) == len(self.ids) > 0
            assert all(ids == sorted(ids) for ids in self._drawn)

    def _draw(self, host, name, ids):
        try:
            while not self._stopping:
                ids += host.draw(name, 10)
        except (Failure, RuntimeError) as failure:
            self._failures.append(failure)
