"""Runs the binding's tests again on ctypes alone. A process has one idgen, so this takes another pytest."""

import os
import subprocess
import sys
from pathlib import Path

SUBJECTS = ["api", "extension", "gevent", "kinds", "lazy", "listener", "processes", "waiting"]


def test_the_binding_passes_its_tests_without_the_extension(tmp_path):
    files = [Path(__file__).with_name(f"test_python_{subject}.py") for subject in SUBJECTS]
    env = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", f"--basetemp={tmp_path}/tests", *files]
    subprocess.run(command, env=env | {"IDGEN_TEST_PYTHON": "ctypes"}, check=True)
