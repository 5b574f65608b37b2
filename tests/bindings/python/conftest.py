"""Runs a copy of the Python binding over the release build of the library.

The copy has the C extension, unless IDGEN_TEST_PYTHON is "ctypes", as test_python_without_extension.py makes it.
"""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

import pytest
from support.common import RELEASE, ROOT, wait_until

BINDING = ROOT / "bindings" / "python"
WANTS_EXTENSION = os.environ.get("IDGEN_TEST_PYTHON") != "ctypes"


def copy_binding():
    """Gives a folder to import from."""
    folder = Path(tempfile.mkdtemp(prefix="idgen-python-"))
    shutil.copytree(BINDING / "src/idgen", folder / "idgen", ignore=shutil.ignore_patterns("*.so", "__pycache__"))
    if WANTS_EXTENSION:
        flags = ["-O2", "-shared", "-fPIC", f"-I{sysconfig.get_path('include')}"]
        subprocess.run(["cc", *flags, BINDING / "native/draw.c", "-o", folder / "idgen/_draw.abi3.so"], check=True)
    return folder


def pytest_unconfigure():
    shutil.rmtree(SOURCE)


SOURCE = copy_binding()
HOSTS = Path(__file__).with_name("hosts")
BINDING_ENV = {"IDGEN_LIBRARY": str(RELEASE / "libidgen.so"), "PYTHONPATH": f"{SOURCE}{os.pathsep}{HOSTS}"}

# Put back afterwards, so that no other test's process finds the binding by accident.
with pytest.MonkeyPatch.context() as patch:
    patch.setenv("IDGEN_LIBRARY", BINDING_ENV["IDGEN_LIBRARY"])
    patch.syspath_prepend(SOURCE)
    import idgen


@pytest.fixture
def open_generator(cleanup, tmp_path):
    """open_generator("step=10") opens one on this test's file store."""
    return lambda pairs="": cleanup(idgen.Generator(f"store=file:{tmp_path}/ids {pairs}"))


@pytest.fixture
def generator(open_generator):
    return open_generator()


@pytest.fixture
def link(redis, proxy):
    """A proxy to a Redis. With `link.config`, a call that it stalls waits for longer than any test."""
    link = proxy(redis)
    link.config = f"store={link.url} ledger=none timeout=1h step=100 max_step=100 runway=0s"
    link.wait_until_held = lambda: wait_until(lambda: link.held, what="a claim to be held back")
    return link


class Python(subprocess.Popen):
    """An interpreter that the test leads step by step; hosts/steps.py is the other end."""

    def expect(self, step):
        line = self.stdout.readline()
        assert line == f"{step}\n", line or self.stderr.read()

    def go_on(self):
        self.stdin.write("\n")
        self.stdin.flush()

    def stall_a_refill(self, link):
        self.expect("has drawn")
        link.hold_replies()
        self.go_on()
        link.wait_until_held()
        self.expect("is refilling")
        self.go_on()

    def finish(self, timeout=60):
        """Its output, once it has exited with success and without a complaint."""
        output, complaints = self.communicate(timeout=timeout)
        assert (self.returncode, complaints) == (0, "")
        return output


@pytest.fixture
def python(tmp_path):
    """python(*args, env=None) starts a `Python` that can import the binding and the modules in hosts/."""
    started = []

    def start(*args, env=None, **options):
        options |= {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        # Python 3.12 and later warn of any fork in a process with threads.
        command = [sys.executable, "-X", "faulthandler", "-W", "ignore:This process:DeprecationWarning", *args]
        env = os.environ | BINDING_ENV | (env or {})
        started.append(Python(command, cwd=tmp_path, env=env, start_new_session=True, **options))
        return started[-1]

    yield start
    for process in started:
        with process, contextlib.suppress(ProcessLookupError):
            if process.returncode is None:
                os.killpg(process.pid, signal.SIGKILL)


@pytest.fixture(scope="session")
def build_wheel(tmp_path_factory):
    """build_wheel(**variables) gives a wheel, by default of the library that is built already."""

    def build(**variables):
        folder = tmp_path_factory.mktemp("wheel")
        env = os.environ | {"IDGEN_WHEEL_LIBRARY": BINDING_ENV["IDGEN_LIBRARY"]} | variables
        command = [sys.executable, "-m", "hatchling", "build", "--target=wheel", f"--directory={folder}"]
        subprocess.run(command, cwd=BINDING, env=env, check=True)
        return next(folder.iterdir())

    return build


@pytest.fixture(scope="session")
def wheel(build_wheel):
    return build_wheel()


@pytest.fixture(scope="session")
def installed(wheel, tmp_path_factory):
    """A folder outside the checkout, where pip has installed the wheel."""
    folder = tmp_path_factory.mktemp("installed")
    subprocess.run([sys.executable, "-m", "pip", "install", "-q", "--no-index", "--target", folder, wheel], check=True)
    return folder
