"""Mirrors that are far away: how many round trips does a first ID take, and how fast is `idgen repair`?

The stores are two MariaDB servers and a Redis, each behind a proxy that delays its replies. Round trips
are the time from the end of `idgen_init` to the first ID, divided by that delay.
"""

import argparse
import contextlib
import statistics
import time

from support import idgen_command
from support.hosts import Failure, Shell
from support.proxy import Proxy
from support.servers import MariaDB, Redis

HOURLY = "format={date:%y%m%d%H}{n:6}"
SCRAMBLED = "kind=scrambled key=not-a-real-secret-key"
# The settings under which an earlier process drew from the name, if one did, and those of the timed process.
CASES = {
    "a known counter": ("", ""),
    "a known scrambled name": (SCRAMBLED, SCRAMBLED),
    "a known kind=time": ("kind=time", "kind=time"),
    "a known reset=hour": (f"{HOURLY} reset=hour", f"{HOURLY} reset=hour"),
    "a new counter": (None, ""),
    "a new increment=2": (None, "increment=2"),
    "a new order=strict": (None, "order=strict"),
    "a new scrambled name": (None, SCRAMBLED),
    "a new kind=time": (None, "kind=time"),
    "a new reset=hour": (None, f"{HOURLY} reset=hour"),
    "a plain counter that gets reset=hour": (HOURLY, f"{HOURLY} reset=hour"),
}


def config_of(stores) -> str:
    return "store={} mirror={} mirror={}".format(*(store.url for store in stores))


def seconds_to_first_id(near: str, far: str, name: str, earlier: str | None, settings: str) -> float:
    if earlier is not None:
        with Shell(f"{near} {earlier}") as host:
            host.next(name)
    with Shell(f"{far} {settings}") as host:
        began = time.monotonic()
        host.next(name)
        seconds = time.monotonic() - began
        if host.stats()["health"]["store_failures"]:
            raise Failure("UNAVAILABLE", "a store was skipped, so the time does not count")
        return seconds


def count_round_trips(servers, lines, latency: float, runs: int) -> None:
    print(f"round trips to a new process's first ID, at {latency * 1000:.0f} ms; {runs} runs")
    print(f"{'':38}{'median':>8}{'worst':>8}")
    for line in lines:
        line.latency = latency
    for number, (case, settings) in enumerate(CASES.items()):
        names = [f"case{number}-run{run}" for run in range(runs)]
        try:
            trips = [
                seconds_to_first_id(config_of(servers), config_of(lines), name, *settings) / latency for name in names
            ]
            print(f"{case:38}{statistics.median(trips):8.1f}{max(trips):8.1f}", flush=True)
        except Failure as failure:
            raise SystemExit(f"{case}: {failure}") from None


def time_repair(servers, lines, latency: float, marks: int) -> None:
    """The second MariaDB has lost every mark. The time is the whole command's, logins and listings included."""
    first, emptied, redis = servers
    first.sql(
        f"DELETE FROM idgen_sequence; INSERT INTO idgen_sequence SELECT CONCAT('n', seq), seq FROM seq_1_to_{marks}"
    )
    emptied.sql("DELETE FROM idgen_sequence")
    redis.command("FLUSHALL")
    redis.command("EVAL", "for n = 1, ARGV[1] do redis.call('SET', 'idgen:n' .. n, n) end", 0, marks)
    for line in lines:
        line.latency = latency
    began = time.monotonic()
    status, report = idgen_command.run(config_of(lines), "repair")
    seconds = time.monotonic() - began
    if status or emptied.sql("SELECT COUNT(*) FROM idgen_sequence WHERE name = CONCAT('n', value)") != [(str(marks),)]:
        raise SystemExit(f"the repair left marks out:\n{report}")
    print(f"repair of {marks} marks at {latency * 1000:.0f} ms: {seconds:.1f} s, {marks / seconds:.0f} marks a second")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--draw-ms", type=float, default=80, help="the delay for first IDs")
    parser.add_argument("--repair-ms", type=float, default=20, help="the delay for the repair")
    parser.add_argument("--marks", type=int, default=20_000)
    options = parser.parse_args()
    with contextlib.ExitStack() as stack:
        servers = [stack.enter_context(server()) for server in (MariaDB, MariaDB, Redis)]
        lines = [stack.enter_context(Proxy(server)) for server in servers]
        # The first case makes the tables.
        count_round_trips(servers, lines, options.draw_ms / 1000, options.runs)
        time_repair(servers, lines, options.repair_ms / 1000, options.marks)


main()
