"""Checks a whole history against the promises of uniqueness and order."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from . import history
from .history import CURSOR, METHODS, RUN, SEQUENCES


@dataclass
class Verdict:
    problems: list = field(default_factory=list)  # the first of each kind in each place
    ids: Counter = field(default_factory=Counter)  # by method
    ids_of: Counter = field(default_factory=Counter)  # by sequence
    highest: dict = field(default_factory=dict)  # by sequence
    runs: int = 0
    ordered_across_threads: int = 0  # runs that were compared with an earlier one of another thread


def check(folder):
    verdict = Verdict()
    drawn = {}
    for process in sorted(path for path in folder.iterdir() if path.is_dir()):
        threads = {f"{process.name}/{path.stem}": history.runs(path) for path in history.threads(process)}
        _check_process(verdict, threads)
        drawn |= threads
    for number, name in enumerate(SEQUENCES):
        _check_unique(verdict, name, _of_sequence(drawn, number))
    for runs in drawn.values():
        verdict.runs += len(runs)
        for number, method in enumerate(METHODS):
            verdict.ids[method] += int(runs["count"][runs["method"] == number].sum())
    return verdict


def _last(runs):
    return runs["first"] + runs["count"] - 1


def _of_sequence(threads, number):
    return {thread: runs[runs["sequence"] == number] for thread, runs in threads.items()}


def _joined(threads):
    return np.concatenate([np.empty(0, RUN), *threads.values()])


def _check_unique(verdict, name, threads):
    runs = _joined(threads)
    if not len(runs):
        return
    # Runs are disjoint exactly if, with firsts and lasts each sorted, every first is above the last before it.
    firsts, lasts = np.sort(runs["first"]), np.sort(_last(runs))
    verdict.highest[name], verdict.ids_of[name] = int(lasts[-1]), int(runs["count"].sum())
    if firsts[0] < 1:
        verdict.problems.append(f"out of range: {name} issued {firsts[0]}")
    repeated = firsts[1:][firsts[1:] <= lasts[:-1]]
    if len(repeated):
        id_ = repeated[0]
        holders = [thread for thread, own in threads.items() for _ in own[(own["first"] <= id_) & (id_ <= _last(own))]]
        verdict.problems.append(f"duplicate: {name} issued {id_} to {' and '.join(holders)} ({len(repeated)} overlaps)")


def _check_process(verdict, threads):
    for number, name in enumerate(SEQUENCES):
        if name == "scrambled":
            continue
        ordered = {}
        for thread, runs in _of_sequence(threads, number).items():
            ordered[thread] = runs[runs["method"] != CURSOR]
            _check_rising(verdict, f"{name} in {thread}", ordered[thread])
            _check_rising(verdict, f"{name} in the cursor of {thread}", runs[runs["method"] == CURSOR])
        for thread, runs in ordered.items():
            others = _joined({other: theirs for other, theirs in ordered.items() if other != thread})
            _check_real_time(verdict, f"{name} in {thread}", runs, others)


def _check_rising(verdict, place, runs):
    before, after = _last(runs)[:-1], runs["first"][1:]
    for index in np.flatnonzero(after <= before)[:1]:
        verdict.problems.append(f"disorder: {place} gave {after[index]} after {before[index]}")


def _check_real_time(verdict, place, runs, others):
    """Each of `runs` must lie above all of `others` that had ended when it began."""
    by_end = np.argsort(others["ended"], kind="stable")
    highest_yet = np.maximum.accumulate(_last(others)[by_end])
    ended_before = np.searchsorted(others["ended"][by_end], runs["began"])
    before, after = highest_yet[ended_before[ended_before > 0] - 1], runs["first"][ended_before > 0]
    verdict.ordered_across_threads += len(after)
    for index in np.flatnonzero(after <= before)[:1]:
        verdict.problems.append(f"disorder: {place} gave {after[index]} after another thread had got {before[index]}")
