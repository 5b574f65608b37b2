"""A short soak, and proof that its clients and checker notice real trouble."""

import random

import pytest
from support.common import wait_until

from . import checker, history
from .clients import ClientFailed, Clients
from .run import Goal, soak


def test_no_duplicate_or_disorder_under_every_kind_of_fault(tmp_path):
    seed = random.randrange(2**32)
    print(f"seed {seed}")
    outcome = soak("ledger", Goal(ids=5_000_000, leases=1000, faults=20, seconds=180), seed, tmp_path)

    assert outcome.verdict.problems == []
    assert outcome.verdict.ids.total() >= 5_000_000
    assert all(outcome.verdict.ids[method] for method in history.METHODS)
    assert all(outcome.verdict.ids_of[name] for name in history.SEQUENCES)
    assert outcome.verdict.ordered_across_threads > 0
    assert outcome.counts["repairs"] > 0 and outcome.counts["lease_failures"] > 0


def test_no_duplicate_and_no_failed_call_while_each_of_three_mirrors_is_hurt_in_every_way(tmp_path):
    seed = random.randrange(2**32)
    print(f"seed {seed}")
    # Other tests share the disk, and can stall both databases at once for seconds.
    outcome = soak("mirrors", Goal(ids=5_000_000, leases=1000, faults=20, seconds=180), seed, tmp_path, timeout="10s")

    assert outcome.verdict.problems == []
    assert outcome.counts["repairs"] > 0 and outcome.counts["refusals"] == 0


def test_a_strict_client_fails_on_an_unavailable_store(redis, tmp_path):
    with Clients([f"store={redis.url} ledger=none timeout=200ms max_step=1000"], tmp_path, 1, strict=True) as clients:
        wait_until(lambda: clients.tally()["ids"])
        redis.kill()
        with pytest.raises(ClientFailed, match="status 3"):
            clients.finish()


def test_no_duplicate_through_switchovers_under_an_administrators_account(tmp_path):
    seed = random.randrange(2**32)
    print(f"seed {seed}")
    outcome = soak("switchover", Goal(ids=1_000_000, leases=1000, faults=20, seconds=180), seed, tmp_path)

    assert outcome.verdict.problems == []
    assert outcome.faults["mariadb.switchover"] > 0 and outcome.counts["lease_failures"] > 0


def test_duplicates_from_a_flushed_lone_redis_are_caught_in_a_killed_clients_history(redis, tmp_path):
    with Clients([f"store={redis.url} ledger=none max_step=1000"], tmp_path, seed=1) as clients:
        wait_until(lambda: clients.tally()["ids"] > 100_000)
        redis.freeze()
        clients.replace(0)
        redis.kill()
        redis.start()
        clients.finish()

    problems = checker.check(tmp_path).problems
    assert problems
    assert all(problem.startswith("duplicate") and "client0000" in problem for problem in problems)


def test_a_status_that_no_fault_excuses_fails_the_soak(redis, tmp_path):
    redis.command("SET", "idgen:soak0", "not a mark")
    config = f"store={redis.url} ledger=none"
    with Clients([config], tmp_path, seed=1) as clients, pytest.raises(ClientFailed, match="status 7"):
        clients.finish()
