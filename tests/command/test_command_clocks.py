"""The command on a host whose clock is at either end of the calendar."""

import os
import subprocess

import pytest
from support.common import RELEASE
from support.hosts import under_faketime

DATED = ["kind=time", "format={date:%F}-{n}", "format={date:%Y%m%d%H}{n:3} reset=hour zone=Pacific/Auckland"]
COMMANDS = ["next a", "advance a 0", "decode a 2000010100005", "list", "check", "repair"]


def run_at(time, config, command):
    clock = under_faketime(FAKETIME=f"@{time}", TZ="UTC")
    arguments = [RELEASE / "idgen", "--config", config, *command.split()]
    return subprocess.run(arguments, env=os.environ | clock, capture_output=True, text=True, check=False)


@pytest.mark.parametrize("keys", DATED)
def test_a_clock_at_the_end_of_the_year_9999_is_an_error(tmp_path, keys):
    done = run_at("9999-12-31 23:59:58", f"file:{tmp_path} [a] {keys}", "next a")
    assert done.returncode == 1 and "this host's clock is at the end of the year 9999" in done.stderr


@pytest.mark.parametrize("time", ["1969-12-31 12:00:00", "9999-12-30 21:59:00", "9999-12-31 23:59:58"])
@pytest.mark.parametrize("keys", ["", "kind=scrambled key=not-a-real-secret-key", *DATED])
def test_no_clock_makes_it_crash(tmp_path, keys, time):
    for command in COMMANDS:
        done = run_at(time, f"file:{tmp_path} timeout=2s {keys}", command)
        assert done.returncode in ((0, 1) if keys in DATED else (0,)), (command, done.stderr)
        assert "panic" not in done.stdout + done.stderr, command
