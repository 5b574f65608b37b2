"""The packages for Windows, unpacked outside the checkout, and a Wine to run them in."""

import subprocess
import zipfile

import pytest

from ..packages import DIST, JAR, VERSION, WINDOWS, X86, run, wheel_of
from . import wine


@pytest.fixture(scope="session", autouse=True)
def windows():
    """Wine starts its services for the first program, and ends them after the last. This one outlives the tests."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([wine.WINE, "cmd"], **pipes) as prompt:
        assert prompt.stdout.readline()
        # The first program to need a desktop starts one, which would keep that program's output open for good.
        nowhere = dict.fromkeys(pipes, subprocess.DEVNULL)
        subprocess.run([wine.WINE, "rundll32", "user32.dll,GetDesktopWindow"], check=True, timeout=120, **nowhere)
        yield
        prompt.stdin.write(b"exit\r\n")


@pytest.fixture(scope="session")
def tree(tmp_path_factory):
    """A folder with the `zip`, the `wheel` and the `jar`."""
    folder = tmp_path_factory.mktemp(WINDOWS)
    packages = {".": DIST / f"idgen-{VERSION}-{WINDOWS}.zip", "wheel": wheel_of(WINDOWS), "jar": JAR}
    for name, package in packages.items():
        with zipfile.ZipFile(package) as archive:
            archive.extractall(folder / name)
    (folder / f"idgen-{VERSION}-{WINDOWS}").rename(folder / "zip")
    return folder


@pytest.fixture(scope="session")
def exe(tree):
    return tree / "zip/bin/idgen.exe"


@pytest.fixture(scope="session")
def linux_command(tmp_path_factory):
    folder, command = tmp_path_factory.mktemp(X86), f"idgen-{VERSION}-{X86}/bin/idgen"
    run("tar", "-xf", DIST / f"idgen-{VERSION}-{X86}.tar.gz", command, cwd=folder)
    return folder / command


@pytest.fixture
def on_windows(exe, tmp_path):
    """on_windows(*arguments) gives the output of the command, which uses this test's folder `ids`."""

    def command(*arguments, config="file:ids timeout=60s", status=0):
        return wine.run(exe, *arguments, cwd=tmp_path, status=status, IDGEN_CONFIG=config)

    return command


@pytest.fixture
def on_linux(linux_command, tmp_path):
    """The same on Linux."""
    return lambda *arguments, config="file:ids": run(linux_command, *arguments, cwd=tmp_path, IDGEN_CONFIG=config)
