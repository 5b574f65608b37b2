"""Times a draw beside uuid.uuid4(), in interleaved rounds at 1 and 2 threads.

A figure is the median over the rounds of wall time per ID, all threads together. It includes the loop, and the refills
from a file store with the default config.
"""

import argparse
import itertools
import json
import platform
import statistics
import tempfile
import time
import uuid
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import idgen

PEER = "uuid.uuid4"
THREAD_COUNTS = (1, 2)
Loop = Callable[[int], None]


def loops(generator: idgen.Generator) -> dict[str, Loop]:
    """Each is written out as a user would write it, so that no wrapper is timed with it."""
    sequence = generator.sequence("by-handle")

    def by_handle(count: int) -> None:
        for _ in itertools.repeat(None, count):
            sequence.next()

    def by_name(count: int) -> None:
        for _ in itertools.repeat(None, count):
            generator.next("by-name")

    def uuids(count: int) -> None:
        for _ in itertools.repeat(None, count):
            uuid.uuid4()

    return {"Sequence.next": by_handle, "Generator.next": by_name, PEER: uuids}


def ns_per_id(pool: ThreadPoolExecutor, loop: Loop, threads: int, count: int) -> float:
    began = time.perf_counter_ns()
    list(pool.map(loop, [count] * threads))
    return (time.perf_counter_ns() - began) / (count * threads)


def measure(contenders: dict[str, Loop], rounds: int, seconds: float) -> dict[tuple[str, int], float]:
    with ThreadPoolExecutor(max(THREAD_COUNTS)) as pool:
        # The warm-up also sizes each turn, so that all last about as long and meet the same noise.
        counts = {
            (name, threads): max(1, int(seconds * 1e9 / threads / ns_per_id(pool, loop, threads, 20_000)))
            for threads in THREAD_COUNTS
            for name, loop in contenders.items()
        }
        samples: dict[tuple[str, int], list[float]] = {case: [] for case in counts}
        for _ in range(rounds):
            for (name, threads), count in counts.items():
                samples[name, threads].append(ns_per_id(pool, contenders[name], threads, count))
    return {case: statistics.median(times) for case, times in samples.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path, help="where to write the results as JSON")
    parser.add_argument("--rounds", type=int, default=15)
    parser.add_argument("--seconds", type=float, default=0.2, help="length of one turn")
    options = parser.parse_args()
    if options.rounds < 1 or not options.seconds > 0:
        parser.error("--rounds and --seconds must be above 0")

    with tempfile.TemporaryDirectory() as folder, idgen.Generator(f"file:{folder}/ids") as generator:
        results = measure(loops(generator), options.rounds, options.seconds)

    print(f"{platform.python_implementation()} {platform.python_version()}, median of {options.rounds} rounds")
    print(f"{'':16}{'threads':>8}{'ns per ID':>12}{'rate against uuid4':>21}")
    for (name, threads), ns in results.items():
        print(f"{name:16}{threads:8}{ns:12.0f}{results[PEER, threads] / ns:20.1f}x")
    rows = [{"name": name, "threads": threads, "ns_per_id": round(ns, 1)} for (name, threads), ns in results.items()]
    options.output.parent.mkdir(parents=True, exist_ok=True)
    options.output.write_text(json.dumps(rows, indent=1) + "\n")


if __name__ == "__main__":
    main()
