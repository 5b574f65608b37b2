"""One soak, from starting the servers to the verdict."""

import contextlib
import itertools
import time
from collections import Counter
from dataclasses import dataclass

from support.common import wait_until

from . import checker, lanes, takeovers
from .clients import Clients
from .history import COUNTERS
from .nemesis import Nemesis
from .setups import SETUPS

# One client for each. Small leases make many of them, and unlike sizes make a wrong start overlap.
STEPS = ("step=1 max_step=1000", "step=50 max_step=5000", "step=1000 max_step=10000", "step=20000 max_step=20000")
# Seconds. It is that of a store in the next city.
LATENCY = 0.005
# Busy clients near the stores give way to far ones, but a fault can keep them from it; see docs/guarantees.md.
# So with latency, a strict set-up allows one overtaken call for this many leases.
LEASES_PER_OVERTAKEN_CALL = 2000


@dataclass(frozen=True)
class Goal:
    """The soak of each set-up goes on until it has all of these and a fault of every kind, or fails after `seconds`."""

    ids: int = 1_000_000_000
    leases: int = 100_000
    faults: int = 500
    seconds: int = 1200

    def is_met(self, counts, faults):
        enough_faults = faults.total() >= self.faults and all(faults.values())
        return enough_faults and counts["ids"] >= self.ids and counts["leases"] >= self.leases


@dataclass
class Outcome:
    verdict: checker.Verdict
    counts: Counter
    faults: Counter


def soak(setup_name, goal, seed, folder, progress=lambda seconds, counts, faults: None, timeout=None, latency=LATENCY):
    with contextlib.ExitStack() as stack:
        setup = SETUPS[setup_name](stack.enter_context, latency)
        routes = [f"{route} timeout={timeout or setup.timeout}" for route in setup.routes]
        configs = [f"{route} {steps}" for steps, route in zip(STEPS, itertools.cycle(routes))]
        clients = stack.enter_context(Clients(configs, folder, seed, setup.strict))
        log = stack.enter_context(open(folder / "faults.log", "w", buffering=1))

        # Some faults need a table to harm, which the first lease makes.
        wait_until(lambda: clients.require_alive() or clients.tally()["ids"], 60, "the first ID")
        began = time.monotonic()
        common_lanes = {"clients": lanes.of_clients(clients), "kinds": takeovers.lane(routes)}
        with Nemesis(setup.lanes(clients) | common_lanes, seed, log) as nemesis:
            while (seconds := time.monotonic() - began) < goal.seconds:
                clients.require_alive()
                counts, faults = clients.tally(), nemesis.faults()
                progress(seconds, counts, faults)
                if goal.is_met(counts, faults):
                    break
                time.sleep(0.25)
        clients.finish()
        marks = setup.marks()

    outcome = Outcome(checker.check(folder), clients.tally(), nemesis.faults())
    for name, highest in outcome.verdict.highest.items():
        if name in COUNTERS and highest > marks.get(name, 0):
            outcome.verdict.problems.append(f"mark behind: {name} issued {highest}, its mark is {marks.get(name)}")
    allowed = outcome.counts["leases"] // LEASES_PER_OVERTAKEN_CALL if latency else 0
    if setup.strict and outcome.counts["refusals"] > allowed:
        outcome.verdict.problems.append(f"starved: {outcome.counts['refusals']} calls were overtaken")
    if not goal.is_met(outcome.counts, outcome.faults):
        outcome.verdict.problems.append(f"out of time: did not reach {goal}")
    return outcome
