"""A folder: copied backups, several users, and file systems other than the local disk."""

import json
import os
import shutil
import subprocess
import tempfile
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support.common import RELEASE, wait_until
from support.load import failure_of

IDGEN = RELEASE / "idgen"
CONTENT = "idgen format 1: the mark is in this file's name.\n"
ALICE, BOB, TEAM = 1001, 1002, 1500


@pytest.fixture(scope="module")
def shim(tmp_path_factory):
    library = tmp_path_factory.mktemp("shim") / "folder_faults.so"
    source = Path(__file__).with_name("folder_faults.c")
    subprocess.run(["cc", "-O2", "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC", source, "-o", library], check=True)
    return library


@pytest.fixture
def store(tmp_path):
    (tmp_path / "ids").mkdir()
    return tmp_path / "ids"


@pytest.fixture
def start(store, shim, cleanup):
    """start(*arguments, **variables) starts the command, with variables for folder_faults.c."""

    def start(*arguments, **variables):
        environment = os.environ | {"LD_PRELOAD": shim, "IDGEN_CONFIG": f"file:{store} timeout=60s"} | variables
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        process = cleanup(subprocess.Popen([IDGEN, *map(str, arguments)], env=environment, **pipes))
        started.append(process)
        return process

    started = []
    yield start
    for process in started:
        process.kill()


def output(process):
    return process.communicate(timeout=120)[0]


def ids(process):
    text = output(process)
    assert process.returncode == 0, text
    return [int(word) for word in text.split()]


def put_mark(folder, mark):
    head = f"v1.{mark}"
    folder.mkdir(exist_ok=True)
    (folder / f"{head}.{zlib.crc32(head.encode()):08x}").write_text(CONTENT)


def marks_in(folder):
    return sorted(int(file.name.split(".")[1]) for file in folder.glob("v1.*"))


def test_a_lease_removes_lower_marks_and_a_listing_does_not(store, start):
    for mark in (5, 60, 500):
        put_mark(store / "a", mark)
    assert json.loads(output(start("list", "--json")))[0]["store"] == 500
    assert marks_in(store / "a") == [5, 60, 500]
    assert ids(start("next", "a")) == [501]
    assert marks_in(store / "a") == [501]


@pytest.mark.parametrize("count", [1, 1000])
def test_a_listing_that_misses_the_real_mark_repeats_nothing(store, start, count):
    put_mark(store / "a", 5)
    put_mark(store / "a", 500)
    assert min(ids(start("next", "a", "-n", count, MISS_ONCE="v1.500."))) > 500
    assert len(marks_in(store / "a")) == 1


@pytest.mark.parametrize("another_draw_between", [False, True])
@pytest.mark.parametrize("count", [3, 10, 50])
def test_a_paused_process_gets_no_lease_from_a_copy_of_its_mark(store, start, tmp_path, count, another_draw_between):
    put_mark(store / "a", 5)
    before, after = tmp_path / "before", tmp_path / "after"
    paused = start("next", "a", "-n", count, PAUSE_BEFORE_RENAME=before, PAUSE_AFTER_RENAME=after)
    wait_until(before.exists)
    drawn = ids(start("next", "a", "-n", 10))
    put_mark(store / "a", 5)
    before.unlink()
    wait_until(after.exists)
    if another_draw_between:
        drawn += ids(start("next", "a"))
    after.unlink()
    drawn += ids(paused)
    assert len(set(drawn)) == 10 + another_draw_between + count


def test_a_lease_stands_when_another_process_moves_the_mark_on_at_once(store, start, tmp_path):
    put_mark(store / "a", 5)
    after = tmp_path / "after"
    paused = start("next", "a", "-n", 10, PAUSE_AFTER_RENAME=after)
    wait_until(after.exists)
    assert ids(start("next", "a")) == [16]
    after.unlink()
    assert ids(paused) == list(range(6, 16))


def test_the_losers_of_a_race_to_make_a_sequence_go_on_when_told_eexist(store, start, tmp_path):
    gates = [tmp_path / f"gate{number}" for number in range(4)]
    racers = [start("next", "a", FOLDER_FAULTS="xfs", PAUSE_BEFORE_RENAME=gate) for gate in gates]
    wait_until(lambda: all(gate.exists() for gate in gates))
    for gate in gates:
        gate.unlink()
    assert len({id for racer in racers for id in ids(racer)}) == 4
    assert os.listdir(store) == ["a"]


@pytest.mark.parametrize("fault", ["no_folder_sync", "no_modes"])
def test_a_file_system_with_fewer_features_serves(start, fault):
    assert [ids(start("next", "a", FOLDER_FAULTS=fault)) for _ in range(2)] == [[1], [2]]


def test_a_stale_nfs_handle_is_a_lost_race(store, start):
    put_mark(store / "a", 5)
    assert ids(start("next", "a", FOLDER_FAULTS="stale_once")) == [6]


def test_a_fifo_in_the_place_of_a_mark_is_damage(store, shell):
    put_mark(store / "a", 5)
    (file,) = (store / "a").iterdir()
    file.unlink()
    os.mkfifo(file)
    host = shell(f"file:{store}")
    assert "damaged" in failure_of("CORRUPT", host.next, "a")
    assert host.next("b") == 1


def test_only_old_drafts_are_removed(store, start):
    for name in ("%new-1-old", "%new-2-young"):
        put_mark(store / name, 7)
    os.utime(store / "%new-1-old", (0, 0))
    assert ids(start("next", "a")) == [1]
    assert sorted(os.listdir(store)) == ["%new-2-young", "a"]


def test_what_else_a_volume_holds_is_no_sequence(store, start):
    (store / "lost+found").mkdir()
    (store / ".gitkeep").touch()
    (store / ".damaged").mkdir()
    put_mark(store / ".snapshot", 3)
    assert [row["name"] for row in json.JSONDecoder().raw_decode(output(start("list", "--json")))[0]] == [
        ".damaged",
        ".snapshot",
    ]


@pytest.mark.parametrize(
    ("fault", "finding"),
    [
        ("no_rename", "a trial lease failed"),
        ("no_folder_sync", "cannot sync a folder"),
        ("nfs", "on NFS"),
    ],
)
def test_check_finds_the_fault_and_leaves_nothing(store, start, fault, finding):
    assert finding not in output(start("check"))
    assert finding in output(start("check", FOLDER_FAULTS=fault))
    assert os.listdir(store) == []


def test_check_fails_a_folder_that_cannot_be_renamed_in(start):
    check = start("check", FOLDER_FAULTS="no_rename")
    assert "DANGER   store: a trial lease failed" in output(check) and check.returncode == 1


def test_processes_that_race_for_every_lease_all_succeed_and_waste_few(store, shell):
    hosts = [shell(f"file:{store} step=1 max_step=1 timeout=60s") for _ in range(4)]
    with ThreadPoolExecutor(len(hosts)) as pool:
        drawn = [id for ids in pool.map(lambda host: host.draw("a", 300), hosts) for id in ids]
    assert len(set(drawn)) == 1200
    assert max(drawn) < 2400


def with_own_mounts(script, folder):
    command = ["unshare", "--map-root-user", "--mount", "sh", "-ec", script, "sh", IDGEN]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    return subprocess.run(command, cwd=folder, check=False, **pipes).stdout


def test_check_finds_a_folder_that_goes_with_its_container(tmp_path):
    script = """mkdir layers root; mount -t tmpfs tmpfs layers; mkdir layers/image layers/changes layers/work
        mount -t overlay -o lowerdir=layers/image,upperdir=layers/changes,workdir=layers/work overlay root
        export IDGEN_CONFIG=file:root/ids; "$1" next; "$1" next; "$1" check"""
    report = with_own_mounts(script, tmp_path)
    assert report.startswith("1\n2\n") and "DANGER   store: the folder is on overlayfs" in report


def test_check_finds_a_folder_in_memory(tmp_path):
    report = with_own_mounts('mkdir ids; mount -t tmpfs tmpfs ids; "$1" --config file:ids check', tmp_path)
    assert "DANGER   store: the folder is in memory" in report


def test_a_read_only_mount_is_listed_but_fails_check_and_draws(store):
    put_mark(store / "a", 70)
    script = """mount --bind ids ids; mount -o remount,bind,ro ids; export IDGEN_CONFIG='file:ids timeout=1s'
        "$1" list; echo ==; "$1" check || echo ==; "$1" next a"""
    listing, check, draw = with_own_mounts(script, store.parent).split("==\n")
    assert " 70 " in listing
    assert all("Read-only file system" in text and "mount the volume for writing" in text for text in (check, draw))


class SharedFolder:
    """A store of root's and the group TEAM's, for ALICE and BOB, who each have a group of their own too."""

    def __init__(self, home):
        # Anyone but root needs a user namespace with several users, which takes newuidmap and /etc/subuid.
        self._as_root = [] if os.geteuid() == 0 else ["unshare", "--map-auto", "--map-root-user"]
        self._home = home
        trial = self.root(f"setpriv --reuid {BOB} --regid {BOB} --groups {TEAM} true", check=False)
        if trial.returncode:
            needs = "root, or newuidmap (Debian's uidmap) and a range for this user in /etc/subuid and /etc/subgid"
            pytest.fail(f"acting as two users takes {needs}: {trial.stderr}", pytrace=False)
        home.chmod(0o755)
        shutil.copy(IDGEN, home)
        self.root(f"chmod 755 idgen; mkdir ids; chgrp {TEAM} ids")

    def root(self, script, check=True):
        command = [*self._as_root, "sh", "-ec", script]
        return subprocess.run(command, cwd=self._home, capture_output=True, text=True, check=check)

    def run(self, user, arguments):
        become = f"umask 077; setpriv --reuid {user} --regid {user} --groups {TEAM}"
        return self.root(f"{become} ./idgen --config file:ids {arguments} 2>&1", check=False)

    def next(self, user, name):
        return self.run(user, f"next {name}").stdout.strip()


@pytest.fixture
def shared():
    # Other users cannot enter pytest's own temporary folders.
    with tempfile.TemporaryDirectory(prefix="idgen-") as home:
        folder = SharedFolder(Path(home))
        yield folder
        folder.root("rm -r ids")


@pytest.mark.parametrize("mode", ["0775", "0770", "2775", "1777", "3775"])
def test_two_users_share_a_folder(shared, mode):
    shared.root(f"chmod {mode} ids")
    assert [shared.next(user, "a") for user in (ALICE, BOB, ALICE, BOB)] == ["1", "2", "3", "4"]


@pytest.mark.parametrize(("mode", "group"), [("0775", ALICE), ("1777", ALICE), ("3775", TEAM)])
def test_its_creator_opens_a_sequence_of_version_1_0_0_to_others(shared, mode, group):
    shared.root(f"chmod {mode} ids")
    assert shared.next(ALICE, "a") == "1"
    shared.root(f"chgrp {group} ids/a; chmod {mode} ids/a")
    for arguments in ("next a", "advance a 0", "check"):
        refused = shared.run(BOB, arguments)
        assert refused.returncode == 1 and "chmod -t" in refused.stdout
    assert shared.next(BOB, "b") == "1"
    assert [shared.next(user, "a") for user in (ALICE, BOB)] == ["2", "3"]


def test_a_sequence_that_was_made_private_stays_so(shared):
    shared.root("chmod 0775 ids")
    assert shared.next(ALICE, "a") == "1"
    shared.root("chmod 0755 ids/a")
    assert shared.next(ALICE, "a") == "2"
    assert "Permission denied" in shared.next(BOB, "a")


def test_a_user_who_cannot_make_sequences_fails_check_but_draws_from_old_ones(shared):
    shared.root("chmod 0775 ids")
    assert shared.next(ALICE, "a") == "1"
    shared.root("chmod 0755 ids")
    check = shared.run(BOB, "check")
    assert check.returncode == 1 and "let this user write to the folder" in check.stdout
    assert "cannot make a sequence" in shared.next(BOB, "b")
    assert shared.next(BOB, "a") == "2"
