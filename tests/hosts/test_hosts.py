"""What a C host may do to the library: forks, signals, unloading, closing, leaving."""

import contextlib
import os
import re
import subprocess
import threading

import pytest
from support.common import RELEASE, ROOT, wait_until
from support.hosts import build_host

SMALL_LEASES = "step=10 max_step=10"
FORKS = int(os.environ.get("IDGEN_TEST_FORKS", "200"))  # `make soak` forks thousands of times
KINDS = {
    "share": "start=100 increment=3 offset=2",
    "strict": "order=strict",
    # With so few counts to a tick, a child that kept its parent's slot would be sure to repeat an ID.
    "time": "kind=time bits=41,14,4",
    "scrambled": "kind=scrambled key=0123456789abcdef",
    "reset": "format={date:%y%m%d}{n:10} reset=day",
}
OWNED_LISTENER_SCENES = re.findall(
    r"^    SCENE\((\w+)\),", (ROOT / "tests/hosts/owned_listener.c").read_text(), re.MULTILINE
)
VALGRIND = ["valgrind", "-q", "--error-exitcode=9", "--fair-sched=yes", "--leak-check=full"]
VALGRIND += ["--show-leak-kinds=definite", "--errors-for-leak-kinds=definite"]


def run_quietly(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=600, check=False, **options)
    assert (done.returncode, done.stderr) == (0, ""), done.stderr
    return done.stdout


@pytest.fixture
def library():
    return RELEASE / "libidgen.so"


class Guest(subprocess.Popen):
    def __init__(self, scene, config):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        super().__init__([build_host("guest"), scene, config], text=True, bufsize=1, **pipes)

    @contextlib.contextmanager
    def cue(self):
        assert self.stdout.readline() == "cue\n", self.stderr.read()
        yield
        self.stdin.write("\n")

    def ends_well(self, timeout=60):
        return (self.communicate(timeout=timeout), self.returncode) == (("", ""), 0)

    def __exit__(self, *error):
        self.kill()
        super().__exit__(*error)


def test_forks_under_load_give_no_duplicate_and_no_hang(any_store):
    children, ids = map(int, run_quietly(build_host("fork"), any_store, str(FORKS)).split())
    assert children == FORKS + (FORKS + 3) // 4
    assert ids > 30 * children


@pytest.mark.parametrize("keys", KINDS.values(), ids=KINDS)
def test_forks_under_load_give_no_duplicate_of_any_kind(keys, redis, database):
    config, forks = f"store={redis.url} ledger={database}", FORKS // 4
    children, ids = map(int, run_quietly(build_host("fork"), config, str(forks), keys).split())
    assert children == forks + (forks + 3) // 4
    assert ids > 30 * children


def test_forks_are_safe_beside_name_lookups(redis):
    config = f"store=redis://localhost:{redis.port} ledger=none"
    assert run_quietly(build_host("fork"), config, "200").startswith("250 ")


def test_a_fork_handler_of_the_hosts_may_draw(tmp_path):
    assert run_quietly(build_host("fork_handler"), f"file:{tmp_path} {SMALL_LEASES} timeout=30s") == ""


def test_a_child_goes_on_when_its_parent_leaves_mid_refill(any_store):
    output = run_quietly(build_host("guest"), "parent_leaves", f"{any_store} {SMALL_LEASES}")
    assert output == "the last child drew\n"


@pytest.mark.parametrize(
    "scene",
    [
        "sigwait_after_init",
        "signal_storm",
        "closed_descriptors",
        "descriptors_become_sockets",
        "nothing_survives_exec",
        "raw_clone",
        "close_while_drawing",
        "calls_from_atexit",
        "cancelled_threads_with_small_stacks",
    ],
)
def test_the_library_bears(scene, any_store):
    assert run_quietly(build_host("guest"), scene, f"{any_store} {SMALL_LEASES} timeout=30s") == ""


def test_running_out_of_descriptors_is_an_error_that_passes(any_store):
    assert run_quietly(build_host("guest"), "out_of_descriptors", f"{any_store} {SMALL_LEASES} timeout=1s") == ""


@pytest.mark.parametrize("scene", ["no_room_for_files", "changed_directory", "free_from_the_listener"])
def test_a_folder_store_bears(scene, tmp_path):
    assert run_quietly(build_host("guest"), scene, f"file:./ids {SMALL_LEASES} timeout=2s", cwd=tmp_path) == ""


@pytest.mark.parametrize("server", ["redis", "shared_mariadb"])
def test_a_server_that_hangs_up_mid_lease_leaves_the_host_and_its_handlers_alone(server, request, proxy, database):
    line = proxy(request.getfixturevalue(server), None if server == "redis" else database)
    stop = threading.Event()

    def keep_hanging_up():
        while not stop.is_set():
            soon = line.requests + 12
            wait_until(lambda soon=soon: line.requests >= soon or stop.is_set())
            line.cut()

    cutter = threading.Thread(target=keep_hanging_up)
    with Guest("default_signals", f"store={line.url} ledger=none {SMALL_LEASES} timeout=30s") as guest:
        cutter.start()
        try:
            with guest.cue():
                line.refuse()
        finally:
            stop.set()
            cutter.join()
        assert guest.ends_well()
    assert line.accepted > 3


def test_leaving_main_does_not_wait_for_a_stalled_refill(redis, proxy):
    line = proxy(redis)
    with Guest("leave_while_stalled", f"store={line.url} ledger=none timeout=1h") as guest:
        with guest.cue():
            line.hold_replies()
        with guest.cue():
            wait_until(lambda: line.held)
        assert guest.ends_well(timeout=1)


def test_close_wakes_threads_that_wait_for_a_silent_server(redis):
    with Guest("close_while_waiting", f"store={redis.url} ledger=none timeout=1h") as guest:
        with guest.cue():
            redis.freeze()
        assert guest.ends_well()


@pytest.mark.parametrize("ending", ["free", "leak"])
def test_loading_and_unloading_200_times(ending, redis, library):
    config = f"store={redis.url} ledger=none {SMALL_LEASES}"
    assert run_quietly(build_host("unload"), library, config, ending) == ""


def test_the_whole_abi_is_clean_under_valgrind(any_store):
    assert run_quietly(*VALGRIND, build_host("api"), f"{any_store} timeout=60s") == ""


def test_a_queue_the_log_and_a_suspension(any_store):
    assert run_quietly(build_host("queue"), any_store) == ""


def test_a_queue_is_clean_under_valgrind(tmp_path):
    assert run_quietly(*VALGRIND, build_host("queue"), f"file:{tmp_path}") == ""


@pytest.mark.parametrize("scene", ["close_while_drawing", "free_from_the_listener", "closed_descriptors"])
def test_hosts_are_clean_under_valgrind(scene, tmp_path):
    assert run_quietly(*VALGRIND, build_host("guest"), scene, f"file:{tmp_path} {SMALL_LEASES} timeout=60s") == ""


def test_threads_and_forks_are_clean_under_valgrind(redis, database, tmp_path):
    config = f"store={redis.url} ledger={database} timeout=60s"
    assert "orders" in run_quietly(
        *VALGRIND, build_host("stress"), f"{config} step=10", "4", "2000", "1", tmp_path / "ids"
    )
    # A child leaves what it inherited alone on purpose, so only accesses are checked.
    assert run_quietly(*VALGRIND, "--leak-check=no", build_host("fork"), config, "4").startswith("5 ")


@pytest.mark.parametrize("checker", [[], VALGRIND], ids=["plain", "valgrind"])
@pytest.mark.parametrize("scene", OWNED_LISTENER_SCENES)
def test_an_owned_listener(scene, checker, tmp_path):
    # A child, and a process that exits without idgen_free, leave memory behind on purpose.
    leaks = ["--leak-check=no"] if checker and ("child" in scene or "exit" in scene) else []
    command = [*checker, *leaks, build_host("owned_listener"), scene]
    assert run_quietly(*command, cwd=tmp_path) == ""
