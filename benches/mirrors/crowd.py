"""Many processes start together and draw from one name. How long until the last is served?

The time runs from a common signal, and covers `idgen_init`, its logins and the first draw.
"""

import argparse
import contextlib
import os
import statistics
import subprocess
import time

from support import idgen_command
from support.common import RELEASE, TARGET
from support.servers import MariaDB, Redis

STEP = 1000
SETUPS = {
    "MariaDB alone": "store={a}",
    "Redis, with a MariaDB ledger": "store={redis} ledger={a}",
    "mirrors: MariaDB, MariaDB, Redis": "store={a} mirror={b} mirror={redis}",
    "mirrors: Redis, MariaDB, MariaDB": "store={redis} mirror={a} mirror={b}",
}


def start_together(config, count):
    """The seconds until the last process had its ID, and how many leases nobody got."""
    before = int(subprocess.check_output([RELEASE / "idgen", "--config", config, "next", "orders"]))
    gate, signal = os.pipe()
    with contextlib.ExitStack() as stack:
        with open(gate), open(signal, "w"):
            options = {"stdin": gate, "stdout": subprocess.PIPE, "text": True}
            command = [TARGET / "bench/starter", config]
            processes = [stack.enter_context(subprocess.Popen(command, **options)) for _ in range(count)]
            for process in processes:
                process.stdout.readline()
            began = time.monotonic()
        answers = [process.stdout.read().split() for process in processes]
    if len({answer[0] for answer in answers if answer}) != count:
        raise SystemExit("a process failed, or an ID came twice")
    leased = idgen_command.listed(config)["orders"] - before
    return max(float(served) for _, served in answers) - began, leased / STEP - count


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--processes", type=int, default=128)
    parser.add_argument("--runs", type=int, default=7)
    options = parser.parse_args()
    print(f"{options.processes} processes, {options.runs} runs")
    print(f"{'':34}{'last served: median':>20}{'worst':>9}{'leases burnt: median':>23}")
    with MariaDB() as a, MariaDB() as b, Redis() as redis:
        for name, stores in SETUPS.items():
            config = f"{stores.format(a=a.url, b=b.url, redis=redis.url)} step={STEP}"
            runs = [start_together(config, options.processes) for _ in range(options.runs)]
            seconds, burnt = zip(*runs, strict=True)
            print(f"{name:34}{statistics.median(seconds):18.2f} s{max(seconds):7.2f} s{statistics.median(burnt):23.0f}")


main()
