"""Stores that lose, rewind or garble their marks."""

import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.common import RELEASE, ROOT, wait_until
from support.hosts import Failure, build_host
from support.load import failure_of
from support.servers import MariaDB, Redis

FIXED = "step=10 max_step=10 runway=0s"
MAX_ID = 2**63 - 1


@pytest.fixture
def both(redis, database):
    return f"store={redis.url} ledger={database} {FIXED}"


@pytest.fixture
def ledger(shared_mariadb, database):
    return lambda text: shared_mariadb.sql(text, database)


def ledger_mark(ledger):
    return int(ledger("SELECT value FROM idgen_sequence")[0][0])


def test_an_empty_redis_after_crashes_goes_on_above_every_id(both, database, shell, cleanup):
    hosts = [shell(both) for _ in range(4)]
    earlier = [id for host in hosts for id in host.draw("a", 39)]
    for host in hosts:
        host.kill()
    fresh = shell(f"store={cleanup(Redis()).url} ledger={database} {FIXED}")
    assert min(fresh.draw("a", 50)) > max(earlier)
    assert fresh.stats()["health"]["repairs"] >= 1


def test_a_restored_redis_snapshot_repeats_nothing(both, redis, shell):
    idle = shell(both)
    ids = idle.draw("a", 5)
    redis.command("SAVE")
    ids += shell(both).draw("a", 95)
    redis.kill()
    redis.start()
    assert redis.command("GET", "idgen:a") == "10"
    ids += idle.draw("a", 50) + shell(both).draw("a", 50)
    assert len(set(ids)) == 200


def test_a_late_ledger_write_never_lowers_the_mark(both, redis, shared_mariadb, database, ledger, proxy, shell):
    line = proxy(shared_mariadb, database)
    slow, quick = shell(f"store={redis.url} ledger={line.url} {FIXED} timeout=60s"), shell(both)
    ids = quick.draw("a", 1)
    line.hold_requests(b"UPDATE")
    with ThreadPoolExecutor() as pool:
        late = pool.submit(slow.draw, "a", 5)
        wait_until(lambda: line.held)
        quick.advance("a", 5000)
        ids += quick.draw("a", 5)
        line.release()
        ids += late.result()
    assert ledger_mark(ledger) == 5020
    redis.command("FLUSHALL")
    assert shell(both).next("a") == 5021 > max(ids)
    assert len(set(ids)) == 11


def test_an_old_ledger_dump_is_repaired_from_redis(both, ledger, shell):
    host = shell(both)
    host.draw("a", 5)
    ledger("CREATE TABLE dump SELECT * FROM idgen_sequence")
    highest = host.draw("a", 100)[-1]
    ledger("DROP TABLE idgen_sequence; CREATE TABLE idgen_sequence (PRIMARY KEY (name)) SELECT * FROM dump")
    assert ledger_mark(ledger) == 10
    assert shell(both).next("a") > highest
    assert ledger_mark(ledger) > highest


@pytest.mark.parametrize("create", ["true", "false"])
def test_a_dropped_ledger_table_is_repaired_from_redis(create, both, ledger, shell):
    host = shell(f"{both} create={create}")
    host.advance("a", 700)
    ledger("DROP TABLE idgen_sequence")
    host.discard()
    assert (host.next("a"), ledger_mark(ledger)) == (701, 710)


def test_losing_both_is_an_unknown_sequence_if_none_may_be_created(both, redis, ledger, shell):
    shell(both).draw("a", 5)
    redis.command("FLUSHALL")
    ledger("DELETE FROM idgen_sequence")
    host = shell(f"{both} create=false")
    assert "create=false" in failure_of("UNKNOWN_SEQUENCE", host.next, "a")
    assert (redis.command("DBSIZE"), ledger("SELECT * FROM idgen_sequence"), host.stats()["sequences"]) == (0, [], [])
    host.advance("a", 10)
    assert host.next("a") == 11


def test_a_running_process_never_goes_back_when_its_only_store_is_flushed(redis, shell):
    host = shell(f"store={redis.url} ledger=none {FIXED}")
    ids = host.draw("a", 25)
    redis.command("FLUSHALL")
    assert ids + host.draw("a", 25) == list(range(1, 51))


def test_ids_are_exact_to_the_very_last(any_store, shell):
    host = shell(any_store)
    host.advance("a", 2**53 + 1)
    assert host.draw("a", 3) == [2**53 + 2, 2**53 + 3, 2**53 + 4]
    host.advance("a", MAX_ID - 3)
    failure_of("EXHAUSTED", host.reserve, "a", 4)
    assert host.draw("a", 3) == [MAX_ID - 2, MAX_ID - 1, MAX_ID]
    for process in (host, host, shell(any_store)):
        assert str(MAX_ID) in failure_of("EXHAUSTED", process.next, "a")


@pytest.mark.parametrize("garbage", [("SET", v) for v in ("", "x", "-1", "1.5", "007", " 7", 2**63)] + [("LPUSH", 1)])
def test_a_redis_key_that_is_no_mark_is_refused_and_kept(garbage, both, redis, shell):
    redis.command(garbage[0], "idgen:a", garbage[1])
    before = redis.command("DUMP", "idgen:a")
    host = shell(both)
    failure_of("CORRUPT", host.next, "a")
    assert (redis.command("DUMP", "idgen:a"), host.next("b")) == (before, 1)


def test_a_lease_clears_an_expiry(both, redis, shell):
    redis.command("SET", "idgen:a", 50, "EX", 1000)
    assert (shell(both).next("a"), redis.command("TTL", "idgen:a")) == (51, -1)


def test_a_negative_row_is_refused(both, ledger, shell):
    shell(both).advance("a", 5)
    ledger("UPDATE idgen_sequence SET value = -5")
    assert "-5" in failure_of("CORRUPT", shell(both).next, "a")


def test_lax_server_defaults_and_a_user_without_create(cleanup, shell):
    server = cleanup(MariaDB("--autocommit=0", "--sql-mode=", "--completion-type=CHAIN", "--init-connect=BEGIN"))
    server.sql("CREATE USER few IDENTIFIED BY 'x'; GRANT SELECT, INSERT, UPDATE ON ids.* TO few")
    config = f"store={server.url_of('ids', 'few:x')} {FIXED}"
    assert "CREATE" in failure_of("CONFIG", shell(config).next, "a")
    server.sql("CREATE TABLE idgen_sequence (name VARBINARY(128) PRIMARY KEY, value BIGINT NOT NULL)")
    hosts = [shell(config) for _ in range(3)]
    ids = [id for _ in range(5) for host in hosts for id in host.draw("a", 10)]
    server.kill()
    server.start()
    ids += shell(config).draw("a", 50)
    assert len(set(ids)) == 200


DAMAGE = {
    "emptied": lambda file: file.write_bytes(b""),
    "garbled": lambda file: file.write_bytes(b"\0" * file.stat().st_size),
    "deleted": lambda file: file.unlink(),
    "lowered": lambda file: file.rename(file.with_name(file.name.replace(".10.", ".1."))),
    "of a later format": lambda file: file.rename(file.with_name(file.name.replace("v1", "v2"))),
    "a dangling link": lambda file: (file.unlink(), file.symlink_to("nowhere")),
    "a file for a folder": lambda file: (shutil.rmtree(file.parent), file.parent.write_text("")),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_folder_never_restarts_from_1(damage, tmp_path, shell):
    shell(f"file:{tmp_path} {FIXED}").next("a")
    (file,) = (tmp_path / "a").iterdir()
    file.chmod(0o644)
    DAMAGE[damage](file)
    assert str(tmp_path / "a") in failure_of("CORRUPT", shell(f"file:{tmp_path}").next, "a")


def test_a_backup_copied_over_the_folder_rewinds_nothing(tmp_path, shell):
    config = f"file:{tmp_path}/ids {FIXED}"
    shell(config).advance("a", 5)
    shutil.copytree(tmp_path / "ids", tmp_path / "backup")
    shell(config).advance("a", 500)
    shutil.copytree(tmp_path / "backup", tmp_path / "ids", dirs_exist_ok=True)
    assert shell(config).next("a") == 501


def test_a_folder_that_vanishes_in_use_is_not_taken_for_new(tmp_path, shell):
    host = shell(f"file:{tmp_path}/ids timeout=1s")
    shutil.rmtree(tmp_path / "ids")
    assert "No such file" in failure_of("UNAVAILABLE", host.next, "a")


def test_kill_9_in_the_middle_of_writes_leaves_a_higher_mark(tmp_path, shell):
    config, highest = f"file:{tmp_path}/ids step=1 max_step=1", 0
    for _ in range(40):
        with subprocess.Popen([build_host("stress"), config, "1", "1000000", "1", tmp_path / "out"]) as writer:
            wait_until(
                lambda floor=highest: any(int(f.name.split(".")[1]) > floor + 3 for f in tmp_path.glob("ids/o*/*"))
            )
            writer.kill()
        with shell(config) as reader:
            before, highest = highest, reader.next("orders")
        assert highest > before + 3


def test_a_full_disk_is_an_error_and_never_a_restart(tmp_path):
    script = """mount -t tmpfs -o size=16k tmpfs "$1" && cd "$1" && export IDGEN_CONFIG='file:ids timeout=200ms'
        "$2" next old; cat /dev/zero >filler 2>/dev/null; "$2" next new; "$2" next old; rm filler; "$2" next new"""
    command = [
        "unshare",
        "--map-root-user",
        "--mount",
        "sh",
        "-c",
        script,
        "sh",
        tmp_path,
        RELEASE / "idgen",
    ]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.stdout.split() == ["1", "2", "1"], done.stderr
    assert "No space left" in done.stderr


def test_the_first_folder_format_still_opens(tmp_path, shell):
    shutil.copytree(ROOT / "tests/formats/file-v1", tmp_path / "ids")
    host = shell(f"file:{tmp_path}/ids create=false")
    marks = {"orders": 1000, "订单": 2**53 + 1, "a/b": 7, "..": 0, "/" * 128: 42, "🙂": MAX_ID - 1}
    assert {name: host.next(name) - 1 for name in marks} == marks
    with pytest.raises(Failure, match="EXHAUSTED"):
        host.next("🙂")
