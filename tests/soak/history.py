"""Reads what client.c records: a folder for each process, and in it a file for each thread."""

import json
from collections import Counter

import numpy as np

PLAIN = ("soak0", "soak1", "soak2")
COUNTERS = (*PLAIN, "share", "strict")  # whose IDs are numbers up to the mark of their name
SEQUENCES = (*COUNTERS, "time", "scrambled", "hourly")
METHODS = ("handle", "name", "try_next", "reserve", "cursor", "fill", "text")
CURSOR = METHODS.index("cursor")
NEVER = 2**32 - 1  # the end of a run that kill -9 cut short

HEADER = np.dtype([("runs", "u8"), ("ids", "u8"), ("refusals", "u8")])
RUN = np.dtype(
    [("first", "i8"), ("count", "u4"), ("began", "u4"), ("ended", "u4"), ("sequence", "u2"), ("method", "u2")]
)


def threads(process):
    return sorted(process.glob("*.history"))


def _header(thread, field):
    # The sum of nothing is 0, which is right for a thread that has only just made its file.
    return int(np.fromfile(thread, HEADER, count=1)[field].sum())


def runs(thread):
    """A thread's runs of consecutive IDs, in the order that it got them."""
    count = _header(thread, "runs")
    found = np.fromfile(thread, RUN, count=count, offset=HEADER.itemsize) if count else np.empty(0, RUN)
    if len(found) != count:
        raise ValueError(f"{thread} is cut short: it holds {len(found)} of {count} runs")
    return found


def tally(process):
    """What a process has done so far. The counts trail a little, so they are never too high."""
    counts = Counter({field: sum(_header(path, field) for path in threads(process)) for field in ("ids", "refusals")})
    if (process / "stats.json").exists():
        stats = json.loads((process / "stats.json").read_text())
        counts["repairs"] = stats["health"]["repairs"]
        for field in ("leases", "lease_failures"):
            counts[field] = sum(sequence[field] for sequence in stats["sequences"])
    return counts


def sees_every_store_up(process, since):
    path = process / "stats.json"
    if not path.exists() or path.stat().st_mtime <= since:
        return False
    return all(store["up"] for store in json.loads(path.read_text())["health"]["stores"])
