"""The builds that must work side by side, and the marks of every kind as one of them leaves them in three folders.

This wrote `tests/formats/kinds-77787bf`, after `make soak-released` had built that commit:

    PYTHONPATH=tests target/venv/bin/python -m mirrors.releases 77787bf tests/formats/kinds-77787bf
"""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from support.common import RELEASE, TARGET
from support.hosts import Shell, under_faketime

NOON = "2025-03-01 12:00:00"
STORES = ("a", "b", "c")
PLAIN = "format={date:%y%m%d}{n:6}"
DAILY = f"{PLAIN} reset=day"
SCRAMBLED = "kind=scrambled key=0123456789abcdef start=1000001 max_id=9999999"
# Two processes in one slot would be sure to collide, since the clock stands still.
TIME = "kind=time bits=41,2,1"

# For each name, the section that it had as a plain counter, if it was one, and then that of its kind.
NAMES = {
    "time": (None, TIME),
    "scrambled": (None, SCRAMBLED),
    "daily": (None, DAILY),
    "day-first": (None, "format={date:%d%m%y}{n:3} reset=day"),
    "time-after-plain": ("", TIME),
    "scrambled-after-plain": ("", SCRAMBLED),
    "daily-after-plain": (PLAIN, DAILY),
}


@dataclass(frozen=True)
class Build:
    folder: Path

    @classmethod
    def of(cls, commit: str) -> "Build":
        return cls(TARGET / "released" / commit / "target/release")

    def shell(self, config: str, at: str | None = None) -> Shell:
        library = (self.folder / "libidgen.so").resolve()
        clock = under_faketime(FAKETIME=at, TZ="UTC") if at else {}
        host = Shell(config, clock | {"LD_PRELOAD": f"{library} {clock.get('LD_PRELOAD', '')}"})
        mapped = Path(f"/proc/{host.process.pid}/maps").read_text().splitlines()
        assert {Path(line.split(maxsplit=5)[5]) for line in mapped if "libidgen" in line} == {library}
        return host

    def run(self, config: str, *arguments: str, at: str = NOON) -> subprocess.CompletedProcess[str]:
        """Runs the command on a clock that stands still."""
        env = os.environ | under_faketime(FAKETIME=at, TZ="UTC")
        command = [self.folder / "idgen", "--config", config, *arguments]
        return subprocess.run(command, env=env, capture_output=True, text=True, check=False)

    def succeed(self, config: str, *arguments: str, at: str = NOON) -> list[str]:
        done = self.run(config, *arguments, at=at)
        assert done.returncode == 0, done.stderr
        return done.stdout.split()

    def draw(self, stores: str, name: str, keys: str, at: str = NOON) -> list[str]:
        return self.succeed(f"{stores} [{name}] {keys}", "next", name, "-n", "3", at=at)


PRESENT = Build(RELEASE)


def folders(parent: Path, names: tuple[str, ...] = STORES) -> str:
    return "timeout=60s store=" + " mirror=".join(f"file:{parent / name}" for name in names)


def seal_one_store(build: Build, parent: Path, name: str) -> list[str]:
    """Gives a plain counter's texts, from before and after a reset node died having sealed the first store."""
    issued = build.draw(folders(parent), name, PLAIN)
    for store in STORES[1:]:
        shutil.copytree(parent / store / name, parent / f"unsealed-{store}")
    build.succeed(f"{folders(parent)} [{name}] {DAILY}", "advance", name, "0")
    for store in STORES[1:]:
        shutil.rmtree(parent / store / name)
        (parent / f"unsealed-{store}").rename(parent / store / name)
    return issued + build.draw(folders(parent, STORES[1:]), name, PLAIN)


def write_every_kind(build: Build, parent: Path) -> None:
    """Also writes `issued.json`, with what each name has issued."""
    issued = {"half-sealed": seal_one_store(build, parent, "half-sealed")}
    for name, (plain, kind) in NAMES.items():
        sections = [kind] * 2 if plain is None else [plain, kind, kind]
        issued[name] = [text for keys in sections for text in build.draw(folders(parent), name, keys)]
    (parent / "issued.json").write_text(json.dumps(issued, indent=1) + "\n")


def assert_goes_on(build: Build, parent: Path, name: str, keys: str) -> None:
    """From what `write_every_kind` left, the kind goes on without a repeat, and a plain counter is refused."""
    issued = json.loads((parent / "issued.json").read_text())[name]
    new = build.draw(folders(parent), name, keys) + build.draw(folders(parent), name, keys)
    assert len({*issued, *new}) == len(issued) + 6
    if "reset" in keys:
        assert int(new[0]) == int(issued[-1]) + 1
    for stores in (STORES, STORES[1:]):
        assert "this node has a plain counter" in build.run(folders(parent, stores), "next", name).stderr


if __name__ == "__main__":
    commit, destination = sys.argv[1:]
    write_every_kind(Build.of(commit), Path(destination).resolve())
