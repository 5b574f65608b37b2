"""Processes draw from one `order=strict` name without a pause. How many numbers are lost, and how fast do they come?

A number is lost if it is at or below the highest mark, and no process got it.
"""

import argparse
import contextlib
import statistics
import time
from concurrent.futures import ThreadPoolExecutor

from support.hosts import Failure, Shell
from support.proxy import Proxy
from support.servers import MariaDB, Redis

SETUPS = {
    "mirrors: MariaDB, MariaDB, Redis": "store={0} mirror={1} mirror={2}",
    "Redis, with a MariaDB ledger": "store={2} ledger={0}",
}


def draw_until(host: Shell, name: str, end: float) -> tuple[list[int], int]:
    """The numbers that the process got, and how many of its calls failed."""
    numbers, failures = [], 0
    while time.monotonic() < end:
        try:
            numbers.append(host.next(name))
        except Failure:
            failures += 1
    return numbers, failures


def contend(config: str, name: str, nodes: int, seconds: float, env: dict[str, str]) -> tuple[float, int, int, int]:
    """Draws a second, numbers drawn, numbers lost and failed calls."""
    with contextlib.ExitStack() as stack, ThreadPoolExecutor(nodes) as pool:
        hosts = [stack.enter_context(Shell(config, env)) for _ in range(nodes)]
        # Draws that nothing contends with show where the mark stands, before and after.
        before = hosts[0].next(name)
        began = time.monotonic()
        outcomes = list(pool.map(lambda host: draw_until(host, name, began + seconds), hosts))
        elapsed = time.monotonic() - began
        after = hosts[0].next(name)
    numbers = [number for drawn, _ in outcomes for number in drawn]
    if len(set(numbers)) != len(numbers):
        raise SystemExit("a number came twice")
    return (
        len(numbers) / elapsed,
        len(numbers),
        after - before - 1 - len(numbers),
        sum(failed for _, failed in outcomes),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, nargs="+", default=[1, 4, 16, 64])
    parser.add_argument("--seconds", type=float, default=3)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--ms", type=float, default=0, help="put a proxy that delays replies before each store")
    parser.add_argument("--library", help="the path of another build's libidgen.so, to measure instead")
    options = parser.parse_args()
    env = {"LD_PRELOAD": options.library} if options.library else {}
    print(f"order=strict; {options.runs} runs of {options.seconds:g} s; the median rate, and totals")
    print(f"{'':34}{'nodes':>6}{'draws a second':>16}{'drawn':>8}{'lost':>8}{'failed calls':>14}")
    with contextlib.ExitStack() as stack:
        stores = [stack.enter_context(server()) for server in (MariaDB, MariaDB, Redis)]
        if options.ms:
            stores = [stack.enter_context(Proxy(store, latency=options.ms / 1000)) for store in stores]
        for number, (setup, template) in enumerate(SETUPS.items()):
            config = template.format(*(store.url for store in stores)) + " order=strict"
            for nodes in options.nodes:
                names = [f"setup{number}-nodes{nodes}-run{run}" for run in range(options.runs)]
                rates, *counts = zip(
                    *(contend(config, name, nodes, options.seconds, env) for name in names), strict=True
                )
                drawn, lost, failed = map(sum, counts)
                print(f"{setup:34}{nodes:6}{statistics.median(rates):16.0f}{drawn:8}{lost:8}{failed:14}", flush=True)


main()
