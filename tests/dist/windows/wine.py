"""Runs programs for Windows."""

import os
import subprocess

from ..packages import CROSS, HERE

WINE = HERE / "wine"
PYTHON = CROSS / "windows/python.exe"
SQLITE = CROSS / "windows/Library/bin/sqlite3.exe"
JAVA = [CROSS / "windows/Library/lib/jvm/bin/java.exe", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]


def path(unix_path):
    """Wine shows all files as the drive Z:."""
    return "Z:" + str(unix_path).replace("/", "\\")


def start(*command, cwd=None, **variables):
    env = {"PATH": "/usr/bin:/bin", "HOME": os.environ["HOME"]} | variables
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    return subprocess.Popen([WINE, *map(str, command)], cwd=cwd, env=env, text=True, errors="replace", **pipes)


def finish(process, status=0):
    """Its output, once it has ended with that status."""
    try:
        output = process.communicate(timeout=1500)[0]
    finally:
        process.kill()
    assert process.returncode == status, output
    return output


def run(*command, status=0, **options):
    return finish(start(*command, **options), status)
