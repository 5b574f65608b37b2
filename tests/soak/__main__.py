"""`make soak`, with options in SOAK_ARGS."""

import argparse
import dataclasses
import random
import shutil
import sys
import tempfile
import time
from pathlib import Path

from support.common import TARGET

from .run import LATENCY, Goal, soak
from .setups import SETUPS


def every(period):
    due = period

    def progress(seconds, counts, faults):
        nonlocal due
        if seconds >= due:
            due += period
            print(f"{seconds:4.0f} s  {counts['ids']:,} IDs, {counts['leases']:,} leases, {faults.total()} faults")

    return progress


def report(outcome, seed, seconds):
    verdict, counts = outcome.verdict, outcome.counts

    def listed(counter):
        return ", ".join(f"{name} {count:,}" for name, count in counter.items())

    print(f"\nseed      {seed}")
    print(f"time      {seconds:.0f} s")
    print(f"IDs       {verdict.ids.total():,} ({listed(verdict.ids)})")
    print(f"of        {listed(verdict.ids_of)}")
    print(f"leases    {counts['leases']:,}, and {counts['lease_failures']:,} failed claims")
    print(f"faults    {outcome.faults.total():,} ({listed(outcome.faults)})")
    print(f"repairs   {counts['repairs']:,}")
    print(f"refusals  {counts['refusals']:,} calls got UNAVAILABLE")
    print(f"runs      {verdict.runs:,}, of which {verdict.ordered_across_threads:,} were ordered across threads")
    print("\n".join(verdict.problems) or "No duplicate and no disorder.")


def passes(setup_name, goal, seed, latency):
    folder = Path(tempfile.mkdtemp(prefix=f"history-{setup_name}-", dir=TARGET / "soak"))
    print(f"\nSet-up {setup_name}, seed {seed}. The history is in {folder}, and is kept if the soak fails.")
    began = time.monotonic()
    outcome = soak(setup_name, goal, seed, folder, every(15), latency=latency)
    report(outcome, seed, time.monotonic() - began)
    if not outcome.verdict.problems:
        shutil.rmtree(folder)
    return not outcome.verdict.problems


def main():
    parser = argparse.ArgumentParser(prog="soak", description=Goal.__doc__)
    parser.add_argument("--seed", type=int, default=random.randrange(2**32), help="fixes the faults, not the timing")
    parser.add_argument("--setup", action="append", choices=SETUPS, help="may be repeated; default: all")
    parser.add_argument("--latency", type=float, default=LATENCY, help="seconds; default: %(default)s")
    for field in dataclasses.fields(Goal):
        parser.add_argument(f"--{field.name}", type=int, default=field.default, help="default: %(default)s")
    options = vars(parser.parse_args())
    seed, latency, names = options.pop("seed"), options.pop("latency"), options.pop("setup") or SETUPS

    sys.stdout.reconfigure(line_buffering=True)
    passed = [passes(name, Goal(**options), seed, latency) for name in names]
    sys.exit(0 if all(passed) else 1)


main()
