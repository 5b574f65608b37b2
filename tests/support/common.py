"""Paths, waiting and locking, for the rest of the harness."""

import contextlib
import fcntl
import os
import re
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TARGET = ROOT / "target"
RELEASE = ROOT / (os.environ.get("CARGO_TARGET_DIR") or TARGET) / "release"
VERSION = re.search(r'^version = "(.*)"', (ROOT / "Cargo.toml").read_text(), re.MULTILINE)[1]
JAR = TARGET / f"java/idgen-{VERSION}.jar"


def wait_until(condition, timeout=30.0, what=None):
    """Polls `condition` and returns its first true result."""
    deadline = time.monotonic() + timeout
    pause = 0.002
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout} s for {what or condition}")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.05)
    return result


@contextlib.contextmanager
def building(path):
    """Keeps other test processes from making `path` at the same time."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(f"{path}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield
