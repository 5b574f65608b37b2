"""Real processes whose wall clocks the test sets, through libfaketime."""

import itertools
import os
from datetime import datetime

import pytest
from support.hosts import Shell, clean_up_after_faketime, under_faketime


class ClockedShell(Shell):
    """A host whose clock stands at `time`, which is ISO text with a zone or Unix milliseconds, until `set_clock`."""

    def __init__(self, config, clock_file, time, env):
        self._clock_file = clock_file
        self.set_clock(time)
        clock = under_faketime(FAKETIME_TIMESTAMP_FILE=str(clock_file), FAKETIME_NO_CACHE="1", FAKETIME_FMT="%s")
        super().__init__(config, clock | env)

    def kill(self):
        super().kill()
        clean_up_after_faketime(self.process.pid)

    def set_clock(self, time):
        unix_ms = round(datetime.fromisoformat(time).timestamp() * 1000) if isinstance(time, str) else time
        # Half a millisecond more, since libfaketime reads the fraction as a float.
        self._clock_file.with_suffix(".new").write_text(f"{unix_ms // 1000}.{unix_ms % 1000:03}5")
        os.replace(self._clock_file.with_suffix(".new"), self._clock_file)


@pytest.fixture
def clockless(redis):
    """The config of a store that tells no time. Hosts then trust their own clocks, whatever today's date is."""
    redis.command("ACL", "SETUSER", "default", "-time")
    return f"store={redis.url} ledger=none"


@pytest.fixture
def host_at(request, cleanup, tmp_path):
    """host_at(time, keys, store=None, **env) starts a `ClockedShell` whose sequence `a` has `keys`.

    The store is `clockless` unless another is given.
    """
    numbers = itertools.count()

    def start(time, keys, store=None, **env):
        config = f"{store or request.getfixturevalue('clockless') + ' timeout=30s'} [a] {keys}"
        return cleanup(ClockedShell(config, tmp_path / f"clock{next(numbers)}", time, {"TZ": "UTC"} | env))

    return start
