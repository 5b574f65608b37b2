"""Real C programs that load the library."""

import functools
import hashlib
import json
import os
import subprocess
from pathlib import Path

from .common import RELEASE, ROOT, TARGET, building
from .header import EVENT_TYPES, PHASES, STATUSES


def build_host(name, *flags):
    """Compiles tests/hosts/NAME.c if it is out of date, and returns the program's path.

    A host that calls nothing in the library directly is not linked to it, so it can test dlopen.
    """
    source = ROOT / "tests" / "hosts" / f"{name}.c"
    command = [os.environ.get("CC", "cc"), "-std=c11", "-O2", "-g", "-Wall", "-Wextra", "-Werror", "-pthread"]
    command += [f"-I{ROOT / 'include'}", source, *flags]
    command += [f"-L{RELEASE}", "-Wl,--as-needed", "-lidgen", f"-Wl,-rpath,{RELEASE}"]
    program = TARGET / "hosts" / f"{name}-{hashlib.sha256(repr(command).encode()).hexdigest()[:8]}"
    inputs = [source, ROOT / "include" / "idgen.h", *source.parent.glob("*.h")]
    with building(program):
        if not program.exists() or program.stat().st_mtime < max(path.stat().st_mtime for path in inputs):
            subprocess.run([*command, "-o", f"{program}.new"], check=True)
            os.replace(f"{program}.new", program)
    return program


def under_faketime(**variables):
    """The environment that gives a host a false wall clock, as `variables` tell libfaketime. Timeouts stay true."""
    return {"LD_PRELOAD": _libfaketime(), "FAKETIME_DONT_FAKE_MONOTONIC": "1", "NO_FAKE_STAT": "1"} | variables


def clean_up_after_faketime(pid):
    """A process that is killed leaves libfaketime's shared memory behind, in the way of the next with its pid."""
    for name in (f"faketime_shm_{pid}", f"sem.faketime_sem_{pid}"):
        Path("/dev/shm", name).unlink(missing_ok=True)


@functools.cache
def _libfaketime():
    return subprocess.check_output(["faketime", "-m", "-f", "+0", "printenv", "LD_PRELOAD"], text=True).strip()


class Failure(Exception):
    """A failed call. `.status` is a name such as "UNAVAILABLE"; `.ids` is what `draw` or `texts` got before it."""

    def __init__(self, status, message, ids=()):
        super().__init__(f"{status}: {message}")
        self.status, self.message, self.ids = status, message, list(ids)


class Shell:
    """One generator in a process of its own (tests/hosts/shell.c), for one thread at a time.

    A `config` or `name` of None is passed as NULL. `env` is added to the environment. `launcher` is a
    command that the host's path is appended to; it must exec the host, or take it along when it is killed.
    """

    def __init__(self, config, env=None, launcher=()):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.process = subprocess.Popen([*launcher, build_host("shell")], env=os.environ | (env or {}), **pipes)
        try:
            self._call("init", config)
        except BaseException:
            self.kill()
            raise

    def next(self, name=None):
        return self.draw(name, 1)[0]

    def draw(self, name, count):
        return [int(word) for word in self._call("draw", name, count).split()]

    def next_text(self, name=None):
        return self.texts(name, 1)[0]

    def texts(self, name, count):
        return self._call("texts", name, count).splitlines()

    def picked(self, name, wanted, count=1):
        """Texts for a shard such as "5/16", or for a date."""
        return self._call("pick", f"{name}\t{wanted}", count).splitlines()

    def fill(self, name, count):
        return [int(word) for word in self._call("fill", name, count).split()]

    def decode(self, name, id_):
        return json.loads(self._call("decode", name, id_))

    def try_next(self, name=None):
        return int(self._call("try_next", name))

    def reserve(self, name, count):
        """Returns the first ID."""
        return int(self._call("reserve", name, count))

    def advance(self, name, floor):
        self._call("advance", name, floor)

    def discard(self):
        self._call("discard")

    def stats(self):
        return json.loads(self._call("stats"))

    def metrics(self):
        return self._call("metrics")

    def events(self):
        """Every event so far, as dicts with the fields of `idgen_event`; type, phase and status are names."""
        return [_event(*line.split("\t", 7)) for line in self._call("events").split("\0")[:-1]]

    def close(self):
        """idgen_close. The process lives on."""
        self._call("close")

    def exit(self):
        """idgen_free, then a normal exit. Returns the exit status."""
        self.process.communicate(timeout=30)
        return self.process.returncode

    def kill(self):
        """kill -9."""
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()
        self.process.stdin.close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()

    def _call(self, verb, text=None, number=0):
        encoded = text.encode() if isinstance(text, str) else text
        argument = "-" if text is None else f"x{encoded.hex()}"
        os.write(self.process.stdin.fileno(), f"{verb} {number} {argument}\n".encode())
        header = self.process.stdout.readline()
        if not header:
            raise RuntimeError(f"the host ended with status {self.process.wait()} during {verb}")
        status, *lengths = map(int, header.split())
        output, message = (self.process.stdout.read(length).decode() for length in lengths)
        if status:
            drawn = output.splitlines() if verb in ("texts", "pick") else map(int, output.split())
            raise Failure(STATUSES[status], message, drawn)
        return output


def _event(kind, phase, number, queued_ns, duration_ns, status, name, message):
    kind, phase = EVENT_TYPES.get(int(kind), kind).lower(), PHASES[int(phase)].lower()
    named = {"type": kind, "phase": phase, "status": STATUSES[int(status)]}
    numbers = {"number": int(number), "queued_ns": int(queued_ns), "duration_ns": int(duration_ns)}
    return named | numbers | {"name": name, "message": message}
