"""The tests of tests/hosts, on each Linux archive's library."""

import os
import subprocess
import sys

import pytest
from support.common import ROOT

from .packages import ARM, CROSS, DEBIAN_ARM, HERE, LINUX

# Valgrind would see only the script that starts a host.
LEFT_OUT = ["valgrind"]
LEFT_OUT_UNDER_QEMU = [
    # QEMU 7.2 accepts MADV_WIPEONFORK and ignores it, so these two repeat an ID; see docs/install.md.
    "raw_clone",
    "fork_handler_of_the_hosts",
    # It waits to be the only thread, and QEMU has one of its own.
    "(unloading and free)",
]


@pytest.mark.timeout(7200)
@pytest.mark.parametrize("platform", LINUX)
def test_the_c_hosts_pass(platform, unpacked):
    cargo_folder = CROSS / "hosts" / platform
    cargo_folder.mkdir(parents=True, exist_ok=True)
    (cargo_folder / "release").unlink(missing_ok=True)
    (cargo_folder / "release").symlink_to(unpacked[platform] / "archive/lib")
    env = {name: value for name, value in os.environ.items() if not name.startswith(("PYTEST_", "LD_"))}
    env |= {"CC": HERE / "host-cc", "DIST_PLATFORM": platform, "CARGO_TARGET_DIR": cargo_folder}
    # The glibc 2.17 for aarch64 comes without the libgcc_s that pthread_cancel needs.
    env["QEMU_LD_PREFIX"] = DEBIAN_ARM
    if platform == ARM:
        # QEMU itself can deadlock in a fork, so it gets fewer chances to; see docs/maintainers/evidence.md.
        env["IDGEN_TEST_FORKS"] = "40"
    left_out = LEFT_OUT + (LEFT_OUT_UNDER_QEMU if platform == ARM else [])
    command = [sys.executable, "-m", "pytest", "-q", "tests/hosts/test_hosts.py"]
    subprocess.run([*command, "-k", f"not ({' or '.join(left_out)})"], cwd=ROOT, env=env, check=True)
