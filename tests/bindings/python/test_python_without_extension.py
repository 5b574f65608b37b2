"""Runs the binding's tests again on ctypes alone. A process has one idgen, so this takes another pytest."""

import os
import subprocess
import sys
from pathlib import Path

# The two ways differ only in `Sequence.next` and iteration. Of the slow files, one case runs for each way to call them.
SELECTION = [
    "api.py",
    "extension.py",
    "kinds.py",
    "lazy.py",
    "listener.py",
    "gevent.py::test_other_greenlets_run_while_some_wait_for_a_stalled_store[first-trend]",
    "processes.py::test_multiprocessing_children_forked_mid_refill_draw_unique_ids",
    "waiting.py::test_buffered_draws_never_hand_the_gil_to_a_busy_thread",
    "waiting.py::test_other_threads_run_while_a_call_waits_for_a_stalled_store",
    "waiting.py::test_ctrl_c_ends_a_wait_and_the_generator_goes_on[next-]",
    "waiting.py::test_a_wait_still_works_in_an_exit_handler_and_in_a_last_finalizer",
]


def test_the_binding_passes_its_tests_without_the_extension(tmp_path):
    tests = [f"{Path(__file__).parent}/test_python_{each}" for each in SELECTION]
    env = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", f"--basetemp={tmp_path}/tests", *tests]
    subprocess.run(command, env=env | {"IDGEN_TEST_PYTHON": "ctypes"}, check=True)
