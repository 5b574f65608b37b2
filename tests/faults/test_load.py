"""Many threads and processes on one sequence."""

import array
import json
import subprocess

import pytest
from support.hosts import build_host


class Stress(subprocess.Popen):
    def __init__(self, config, threads, each, file, rounds=1):
        self.file = file
        command = [build_host("stress"), config, str(threads), str(each), str(rounds), file]
        super().__init__(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1)

    def finish(self):
        """The IDs and the statistics of a run in which no call failed."""
        output, _ = self.communicate(timeout=300)
        assert self.returncode == 0
        (stats,) = json.loads(output)["sequences"]
        return array.array("q", self.file.read_bytes()), stats

    def __exit__(self, *error):
        self.kill()
        super().__exit__(*error)


def assert_distinct(hosts, count):
    ids = set()
    for host in hosts:
        ids.update(host.finish()[0])
    assert len(ids) == count


# With a capped step, thousands of leases cross each fault.
@pytest.mark.parametrize("steps", ["step=10", "step=10 max_step=4000"])
def test_ten_million_ids_while_redis_is_flushed_and_replaced(steps, redis, database, cleanup, tmp_path):
    config = f"store={redis.url} ledger={database} {steps}"
    hosts = [cleanup(Stress(config, 4, 625_000, tmp_path / str(n), rounds=5)) for n in range(4)]
    for fault in [lambda: redis.command("FLUSHALL"), redis.kill, redis.start, lambda: None]:
        for host in hosts:
            assert host.stdout.readline() == "round\n"
        for host in hosts:
            host.stdin.write("\n")
        fault()
    assert_distinct(hosts, 10_000_000)


def test_nodes_with_different_steps_do_not_overlap(any_store, cleanup, tmp_path):
    configs = {step: f"{any_store} step={step} max_step={step} timeout=60s" for step in (1, 50, 10_000)}
    hosts = [cleanup(Stress(config, 2, 100 * min(step, 200), tmp_path / str(step))) for step, config in configs.items()]
    assert_distinct(hosts, 2 * 100 * (1 + 50 + 200))


@pytest.mark.parametrize("runway", ["10m", "0s"])
def test_a_thousand_threads_on_a_slow_store_with_a_tiny_step(runway, redis, proxy, cleanup, tmp_path):
    config = f"store={proxy(redis, delay=0.05).url} ledger=none step=10 runway={runway}"
    ids, stats = cleanup(Stress(config, 1000, 20, tmp_path / "ids")).finish()
    assert len(set(ids)) == stats["issued"] == 20_000
    assert stats["leases"] < 200, "the step grew: 10 at a time would take 2,000"


@pytest.mark.parametrize("create", ["true", "false"])
def test_64_threads_race_through_the_first_use_of_a_name(create, any_store, shell, cleanup, tmp_path):
    shell(any_store).advance("orders", 0)
    ids, stats = cleanup(Stress(f"{any_store} create={create}", 64, 1, tmp_path / "drawn")).finish()
    assert len(set(ids)) == stats["issued"] == 64
    assert stats["leases"] == 1
