"""Times a draw beside UUIDs and a bare counter, in interleaved rounds at 1 and 2 threads.

A figure is the median over the rounds of wall time per ID, all threads together. It includes the loop, and the refills
from a file store with the default config.
"""

import argparse
import importlib
import itertools
import json
import platform
import statistics
import sys
import tempfile
import time
import uuid
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

import idgen
import uuid_utils

PEER, FLOOR = "uuid_utils.uuid7", "itertools.count"
THREAD_COUNTS = (1, 2)
Loop = Callable[[int], None]


def open_without_extension(config: str) -> idgen.Generator:
    """A generator from a second copy of the package, which cannot import the C extension."""
    others = {name: module for name, module in sys.modules.items() if name.partition(".")[0] != "idgen"}
    with mock.patch.dict(sys.modules, others | {"idgen._draw": None}, clear=True):
        package = importlib.import_module("idgen")
    assert not package.USES_EXTENSION
    generator: idgen.Generator = package.Generator(config)
    return generator


def loops(generator: idgen.Generator, on_ctypes: idgen.Generator) -> dict[str, Loop]:
    """Each is written out as a user would write it, so that no wrapper is timed with it."""
    sequence, ctypes_sequence = generator.sequence("by-handle"), on_ctypes.sequence("ctypes")
    counter = itertools.count(1_000_000)

    def by_handle(count: int) -> None:
        for _ in itertools.repeat(None, count):
            sequence.next()

    def iterated(count: int) -> None:
        for _ in itertools.repeat(None, count):
            next(sequence)

    def by_name(count: int) -> None:
        for _ in itertools.repeat(None, count):
            generator.next("by-name")

    def by_ctypes(count: int) -> None:
        for _ in itertools.repeat(None, count):
            ctypes_sequence.next()

    def counted(count: int) -> None:
        for _ in itertools.repeat(None, count):
            next(counter)

    def uuid7s(count: int) -> None:
        for _ in itertools.repeat(None, count):
            uuid_utils.uuid7()

    def uuid4s(count: int) -> None:
        for _ in itertools.repeat(None, count):
            uuid.uuid4()

    return {
        "Sequence.next": by_handle,
        "next(Sequence)": iterated,
        "Generator.next": by_name,
        "Sequence.next, ctypes only": by_ctypes,
        FLOOR: counted,
        PEER: uuid7s,
        "uuid.uuid4": uuid4s,
    }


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
    parser.add_argument("--seconds", type=float, default=0.1, help="length of one turn")
    options = parser.parse_args()
    if options.rounds < 1 or not options.seconds > 0:
        parser.error("--rounds and --seconds must be above 0")
    if not idgen.USES_EXTENSION:
        sys.exit("this idgen lacks its C extension: run `make bench-python`")

    with (
        tempfile.TemporaryDirectory() as folder,
        idgen.Generator(f"file:{folder}/ids") as generator,
        open_without_extension(f"file:{folder}/ids") as on_ctypes,
    ):
        results = measure(loops(generator, on_ctypes), options.rounds, options.seconds)

    print(f"{platform.python_implementation()} {platform.python_version()}, median of {options.rounds} rounds")
    print(f"{'':28}{'threads':>8}{'ns per ID':>12}{'rate against uuid7':>21}{'cost against count':>21}")
    for (name, threads), ns in results.items():
        rate, cost = results[PEER, threads] / ns, ns / results[FLOOR, threads]
        print(f"{name:28}{threads:8}{ns:12.0f}{rate:20.2f}x{cost:20.2f}x")
    rows = [{"name": name, "threads": threads, "ns_per_id": round(ns, 1)} for (name, threads), ns in results.items()]
    options.output.parent.mkdir(parents=True, exist_ok=True)
    options.output.write_text(json.dumps(rows, indent=1) + "\n")


if __name__ == "__main__":
    main()
