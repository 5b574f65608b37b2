"""The host and fork tests again on the portable way, which macOS takes. `make portable-lib` builds it."""

import os
import subprocess
from pathlib import Path

import pytest
import test_hosts
from support.common import TARGET
from support.hosts import Shell, build_host
from support.load import failure_of
from test_hosts import SMALL_LEASES, run_quietly

LIBRARY = TARGET / "portable/libidgen.so.1"

# The library is not optimised, so Valgrind would take minutes.
globals().update(
    (name, test) for name, test in vars(test_hosts).items() if name.startswith("test_") and "valgrind" not in name
)


@pytest.fixture(autouse=True)
def library(monkeypatch):
    assert LIBRARY.exists(), "run make portable-lib"
    monkeypatch.setenv("LD_LIBRARY_PATH", str(LIBRARY.parent))
    monkeypatch.setattr(test_hosts, "FORKS", test_hosts.FORKS // 5)
    return LIBRARY


@pytest.mark.parametrize("scene", test_hosts.OWNED_LISTENER_SCENES)
def test_an_owned_listener(scene, tmp_path):
    test_hosts.test_an_owned_listener(scene, [], tmp_path)


def test_forks_are_safe_beside_name_lookups(redis):
    # The portable way looks no `localhost` up. Only the resolver knows that this is 127.0.0.1.
    assert run_quietly(build_host("fork"), f"store=redis://127.1:{redis.port} ledger=none", "40").startswith("50 ")


@pytest.fixture(scope="module")
def like_macos(tmp_path_factory):
    """like_macos(habit) is an environment for like_macos.c."""
    shim, source = tmp_path_factory.mktemp("shim") / "like_macos.so", Path(__file__).with_name("like_macos.c")
    subprocess.run(["cc", "-O2", "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC", source, "-o", shim], check=True)
    return lambda habit: os.environ | {"LD_PRELOAD": str(shim), "LIKE_MACOS": habit}


def test_hosts_load_a_library_that_has_no_page_wiped(shell, tmp_path):
    host = shell(f"file:{tmp_path}")
    assert host.next("a") == 1
    mappings = Path(f"/proc/{host.process.pid}/smaps").read_text()
    assert str(LIBRARY.resolve()) in mappings
    assert not any("wf" in line.split() for line in mappings.splitlines() if line.startswith("VmFlags:"))


def test_the_fork_handler_alone_notices_a_fork(like_macos, tmp_path):
    assert run_quietly(build_host("fork"), f"file:{tmp_path}", "40", env=like_macos("reused_pid")).startswith("50 ")


def test_sockets_are_told_apart_without_inodes(like_macos, any_store):
    command = [build_host("guest"), "descriptors_become_sockets", f"{any_store} {SMALL_LEASES} timeout=30s"]
    assert run_quietly(*command, env=like_macos("no_socket_inodes")) == ""


def test_a_reply_is_read_from_a_socket_that_takes_no_more_options(like_macos, shell, redis):
    assert shell(f"store={redis.url} ledger=none", like_macos("no_late_options")).next("a") == 1


def test_localhost_takes_no_resolver(like_macos, shell, redis):
    assert shell(f"store=redis://localhost:{redis.port} ledger=none", like_macos("crashing_resolver")).next("a") == 1


def test_a_claim_of_no_ids_needs_the_right_to_rename(cleanup, tmp_path):
    # In a user namespace of its own, even root is bound by a folder's mode.
    host = cleanup(Shell(f"file:{tmp_path}", launcher=["unshare", "--user"]))
    host.advance("a", 5)
    host.advance("a", 0)
    (tmp_path / "a").chmod(0o555)
    assert "Permission denied" in failure_of("CONFIG", host.advance, "a", 0)
