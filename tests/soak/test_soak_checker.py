"""The checker, on histories with planted faults."""

import numpy as np
import pytest

from . import checker
from .history import HEADER, METHODS, NEVER, RUN, SEQUENCES


def run(first, count, began=1, ended=NEVER, sequence=0, method="handle"):
    return first, count, began, ended, sequence, METHODS.index(method)


@pytest.fixture
def check(tmp_path):
    """check(a0=[...], a1=[...], b0=[...]) checks threads 0 and 1 of process a, and thread 0 of b."""

    def write_and_check(**threads):
        for (process, thread), runs in threads.items():
            (tmp_path / process).mkdir(exist_ok=True)
            content = np.array([(len(runs), 0, 0)], HEADER).tobytes() + np.array(runs, RUN).tobytes()
            (tmp_path / process / f"{thread}.history").write_bytes(content)
        return checker.check(tmp_path)

    return write_and_check


def test_a_sound_history_passes_and_is_counted(check):
    verdict = check(
        a0=[run(1, 10, 1, 2), run(31, 5, 5, 6, method="reserve")],
        a1=[run(11, 10, 3, 4, method="name")],
        b0=[run(21, 10), run(1, 7, sequence=1, method="cursor")],
        c0=[],
    )
    assert verdict.problems == []
    assert +verdict.ids == {"handle": 20, "name": 10, "reserve": 5, "cursor": 7}
    assert verdict.highest == {"soak0": 35, "soak1": 7}
    assert (verdict.runs, verdict.ordered_across_threads) == (5, 2)


@pytest.mark.parametrize("first, count, repeated", [(199, 5, 199), (96, 5, 100), (150, 1, 150), (1, 999, 100)])
@pytest.mark.parametrize("method", METHODS)
def test_an_overlap_between_processes_is_a_duplicate(check, first, count, repeated, method):
    verdict = check(a0=[run(100, 100)], b0=[run(first, count, method=method)])
    assert verdict.problems == [f"duplicate: soak0 issued {repeated} to a/0 and b/0 (1 overlaps)"]


def test_one_duplicate_is_found_among_many_ids_past_2_to_the_53(check):
    firsts = range(2**62, 2**62 + 200_000, 2)
    verdict = check(a0=[run(id_, 1) for id_ in firsts], b0=[run(firsts[7] + 1, 1), run(firsts[777], 1)])
    assert verdict.problems == [f"duplicate: soak0 issued {firsts[777]} to a/0 and b/0 (1 overlaps)"]


def test_an_id_below_1_is_caught(check):
    assert check(a0=[run(0, 5)]).problems == ["out of range: soak0 issued 0"]


@pytest.mark.parametrize("method", ["handle", "name", "try_next", "reserve"])
def test_a_thread_that_goes_back_is_caught(check, method):
    verdict = check(a0=[run(10, 5), run(1, 1, sequence=1), run(9, 1, method=method)])
    assert verdict.problems == ["disorder: soak0 in a/0 gave 9 after 14"]


@pytest.mark.parametrize("name", SEQUENCES)
def test_every_kind_must_be_unique_and_all_but_scrambled_ids_must_rise(check, name):
    number = SEQUENCES.index(name)
    verdict = check(a0=[run(10, 1, sequence=number), run(9, 1, sequence=number)], b0=[run(9, 1, sequence=number)])
    expected = ["duplicate"] if name == "scrambled" else ["disorder", "duplicate"]
    assert [problem.partition(":")[0] for problem in verdict.problems] == expected


def test_a_cursor_that_goes_back_is_caught(check):
    verdict = check(a0=[run(10, 5, method="cursor"), run(20, 1), run(9, 1, method="cursor")])
    assert verdict.problems == ["disorder: soak0 in the cursor of a/0 gave 9 after 14"]


def test_a_lower_id_after_another_thread_returned_is_caught(check):
    verdict = check(a0=[run(10, 5, 2, 3)], a1=[run(1, 1, 1, 4)], a2=[run(9, 1, 5, 6)])
    assert verdict.problems == ["disorder: soak0 in a/2 gave 9 after another thread had got 14"]


@pytest.mark.parametrize(
    "lower",
    [
        pytest.param({"a1": [run(9, 1, 2, 5)]}, id="overlapping in time"),
        pytest.param({"a1": [run(9, 1, 4, 5, method="cursor")]}, id="from a cursor"),
        pytest.param({"a1": [run(9, 1, 4, 5, sequence=1)]}, id="of another sequence"),
        pytest.param({"b0": [run(9, 1, 4, 5)]}, id="in another process"),
    ],
)
def test_a_lower_id_is_allowed_where_no_order_is_promised(check, lower):
    assert check(a0=[run(10, 5, 1, 3)], **lower).problems == []


def test_a_history_that_is_cut_short_is_refused(check, tmp_path):
    check(a0=[run(1, 1), run(2, 1)])
    path = tmp_path / "a" / "0.history"
    path.write_bytes(path.read_bytes()[: -RUN.itemsize])
    with pytest.raises(ValueError, match="holds 1 of 2 runs"):
        checker.check(tmp_path)
