"""Marks and seals that commit 77787bf wrote. `kinds_beside_released.py` runs that commit itself."""

import shutil

import pytest
from support.common import ROOT

from .releases import DAILY, NAMES, PRESENT, assert_goes_on, folders


@pytest.fixture
def stored(tmp_path):
    return shutil.copytree(ROOT / "tests/formats/kinds-77787bf", tmp_path / "stored")


@pytest.mark.parametrize("name", NAMES)
def test_each_kind_goes_on(name, stored):
    assert_goes_on(PRESENT, stored, name, NAMES[name][1])


def test_a_seal_that_was_left_half_done_is_finished_above_the_plain_ids(stored):
    assert_goes_on(PRESENT, stored, "half-sealed", DAILY)


@pytest.mark.parametrize("keys", ["", f"[half-sealed] {DAILY}"], ids=["without its section", "with its section"])
def test_repair_does_not_spread_a_seal_that_was_left_half_done(keys, stored):
    PRESENT.run(f"{folders(stored)} {keys}", "repair")
    assert_goes_on(PRESENT, stored, "half-sealed", DAILY)


def test_a_reset_that_took_over_starts_above_the_plain_ids_on_the_next_day_and_then_at_1(stored):
    def first_on(day):
        return PRESENT.draw(folders(stored), "daily-after-plain", DAILY, f"2025-03-{day:02} 12:00:00")[0]

    assert [first_on(2), first_on(4)] == ["250302000004", "250304000001"]


def test_other_settings_are_still_refused(stored):
    for name, keys in [("time", "kind=time"), ("daily", f"{DAILY} zone=Asia/Tokyo")]:
        refused = PRESENT.run(f"{folders(stored)} [{name}] {keys}", "next", name)
        assert "differs from that of its first lease" in refused.stderr
