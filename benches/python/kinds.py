"""Times texts and UUIDs beside uuid_utils, in interleaved bursts on one thread.

Each burst begins in a new millisecond, so that no layout holds it back. A launch's figure is its median burst, the loop
included. The report has the median of several launches.
"""

import itertools
import json
import multiprocessing
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import idgen
import uuid_utils
import uuid_utils.compat

LAUNCHES, ROUNDS, BURST = 5, 300, 1000
SECTIONS = "[uuids] kind=time format={uuid7} [serials] format=ORD-{date:%Y%m%d}-{n:12} reset=day"
PEER_OF = {
    "UUIDv7 as text": "str(uuid_utils.uuid7())",
    "dated serial": "str(uuid_utils.uuid7())",
    "UUIDv7 as a uuid.UUID": "uuid_utils.compat.uuid7()",
}


def bursts(generator: idgen.Generator) -> dict[str, Callable[[], None]]:
    """Each is written out as a user would write it, so that no wrapper is timed with it."""
    uuids, serials = generator.sequence("uuids"), generator.sequence("serials")

    def peers_texts() -> None:
        for _ in itertools.repeat(None, BURST):
            str(uuid_utils.uuid7())

    def uuid_texts() -> None:
        for _ in itertools.repeat(None, BURST):
            uuids.next_text()

    def serial_texts() -> None:
        for _ in itertools.repeat(None, BURST):
            serials.next_text()

    def peers_objects() -> None:
        for _ in itertools.repeat(None, BURST):
            uuid_utils.compat.uuid7()

    def uuid_objects() -> None:
        for _ in itertools.repeat(None, BURST):
            uuids.next_uuid()

    return {
        "str(uuid_utils.uuid7())": peers_texts,
        "UUIDv7 as text": uuid_texts,
        "dated serial": serial_texts,
        "uuid_utils.compat.uuid7()": peers_objects,
        "UUIDv7 as a uuid.UUID": uuid_objects,
    }


def ns_per_id(burst: Callable[[], None]) -> float:
    spent = time.time_ns() // 1_000_000
    while time.time_ns() // 1_000_000 == spent:
        pass
    began = time.perf_counter_ns()
    burst()
    return (time.perf_counter_ns() - began) / BURST


def launch(_: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder, idgen.Generator(f"file:{folder}/ids {SECTIONS}") as generator:
        contenders = bursts(generator)
        rounds = [{name: ns_per_id(burst) for name, burst in contenders.items()} for _ in range(ROUNDS)]
    return {name: statistics.median(times[name] for times in rounds) for name in contenders}


def main() -> None:
    if len(sys.argv) != 2 or not idgen.USES_EXTENSION:
        sys.exit("usage: kinds.py OUTPUT.json, with idgen's C extension; `make bench-python-kinds` does that")
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as processes:
        launches = processes.map(launch, range(LAUNCHES), chunksize=1)
    print(f"{f'median of {LAUNCHES} launches':28}{'ns per ID':>12}{'rate against its peer':>24}")
    rows = []
    for name in launches[0]:
        ns = statistics.median(times[name] for times in launches)
        rate = statistics.median(times[PEER_OF.get(name, name)] / times[name] for times in launches)
        print(f"{name:28}{ns:12.0f}{rate:23.2f}x")
        rows.append({"name": name, "threads": 1, "ns_per_id": round(ns, 1)})
    Path(sys.argv[1]).write_text(json.dumps(rows, indent=1) + "\n")


if __name__ == "__main__":
    main()
