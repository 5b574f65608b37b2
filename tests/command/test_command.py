"""The `idgen` command."""

import json
import os
import shlex
import subprocess

import pytest
from support.common import RELEASE, ROOT
from support.snippets import snippets

IDGEN = RELEASE / "idgen"


def run(config, *arguments):
    environment = {name: value for name, value in os.environ.items() if name != "IDGEN_CONFIG"}
    environment |= {"IDGEN_CONFIG": config} if config else {}
    return subprocess.run([IDGEN, *map(str, arguments)], env=environment, capture_output=True, text=True, check=False)


def output(config, *arguments):
    done = run(config, *arguments)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def advance(config, *arguments):
    """What `idgen advance` says that it did."""
    done = run(config, "advance", *arguments)
    assert (done.returncode, done.stdout) == (0, "")
    return done.stderr


def failure(config, *arguments):
    done = run(config, *arguments)
    assert done.returncode in (1, 2)
    return done.stdout + done.stderr


def marks(config):
    return {row["name"]: (row["store"], row["ledger"]) for row in json.loads(output(config, "list", "--json"))}


def test_next_leases_only_what_it_prints(any_store):
    assert output(any_store, "next") == "1\n"
    assert output(any_store, "next", "订单", "-n", 2500).split() == [str(id) for id in range(1, 2501)]
    assert output(any_store, "next", "订单", "-n", 0) == ""
    assert output(any_store, "next", "订单") == "2501\n"
    assert {name: mark[0] for name, mark in marks(any_store).items()} == {
        "DEFAULT_WHOLE_SEQUENCE_NAME": 1,
        "订单": 2501,
    }


def test_next_ends_quietly_on_a_closed_pipe_and_burns_little(tmp_path):
    command = [IDGEN, "--config", f"file:{tmp_path}", "next", "a", "-n", str(10**15)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"1\n"
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)
    assert marks(f"file:{tmp_path}")["a"][0] < 100_000


@pytest.mark.parametrize("redirection", [">&-", "1</dev/null", ">/dev/full"])
def test_next_stops_when_it_cannot_print(redirection, tmp_path):
    script = f'"$0" --config "file:$1" next a -n 9999999999 {redirection}'
    done = subprocess.run(["sh", "-c", script, IDGEN, tmp_path], capture_output=True, text=True, check=False)
    assert done.returncode == 1 and done.stderr.startswith("idgen: ")
    assert marks(f"file:{tmp_path}") == ({"a": (1000, None)} if "full" in redirection else {})


def test_next_prints_the_last_ids_and_then_fails(tmp_path):
    done = run(f"file:{tmp_path} max_id=3", "next", "-n", 5)
    assert (done.returncode, done.stdout) == (1, "1\n2\n3\n") and "max_id (3)" in done.stderr


def test_advance_creates_and_only_raises(tmp_path):
    config = f"file:{tmp_path} create=false"
    assert "create=false" in failure(config, "next", "a")
    assert advance(config, "a", 60) == 'sequence "a": it is new, and its mark is 60\n'
    assert advance(config, "a", 70) == 'sequence "a": the mark was 60 and is 70\n'
    assert advance(config, "a", 5) == 'sequence "a": the mark was 70 already, and was not lowered\n'
    assert output(config, "next", "a") == "71\n"


def test_the_config_comes_from_a_flag_a_file_or_the_environment(tmp_path):
    (tmp_path / "conf").write_bytes(f"\ufeff# ours\r\nSTORE = 'file:{tmp_path}/ids'\r\n".encode())
    assert output("file:/unused", "--config-file", tmp_path / "conf", "next") == "1\n"
    assert output("file:/unused", "next", "--config", f"file:{tmp_path}/ids") == "2\n"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("next", "--config-file"),
        ("--config-file absent next", "absent: No such file"),
        ("--config file:x next --config-file y", "not both"),
        ("--config 'file:x stpe=1' next", '"step"'),
        ("--config file:{} next ''", "1 to 128 bytes"),
        ("--config file:{} next -n -1", "-1"),
        ("--config file:{} advance a -1", "floor"),
        ("--config file:{}/absent list", "No such file"),
    ],
)
def test_bad_input_gets_its_cause(arguments, cause, tmp_path):
    assert cause in failure(None, *shlex.split(arguments.format(tmp_path)))


def test_list_shows_both_marks_and_what_is_left(redis, database):
    config = f"store={redis.url} ledger={database} max_id=1000"
    advance(config, "订单", 250)
    advance(config, "b", 5)
    redis.command("DEL", "idgen:b")
    assert output(config, "list").splitlines() == [
        "NAME  STORE  LEDGER  LEFT  LEFT%",
        "b         -       5   995  99.5%  behind: store",
        "订单    250     250   750  75.0%",
    ]
    row = {"name": "订单", "store": 250, "ledger": 250, "left": 750, "left_percent": 75.0, "error": None}
    assert json.loads(output(config, "list", "--json"))[1] == row
    redis.kill()
    assert all(part in failure(config, "list") for part in ("250", redis.address))


def test_check_passes_a_sound_set_up_and_moves_no_mark(redis, shared_mariadb, database):
    config = f"store={redis.url} ledger={database}"
    assert "0 danger(s), 0 warning(s)" in output(config, "check")
    assert shared_mariadb.sql("SHOW TABLES", database) == []
    output(config, "next", "a")
    assert "1 sequence(s), 0 danger(s), 0 warning(s)" in output(config, "check")
    assert marks(config) == {"a": (1, 1)}


def test_check_names_what_is_wrong_with_redis(redis, database):
    redis.command("CONFIG", "SET", "maxmemory-policy", "allkeys-lru")
    report = failure(f"store={redis.url} ledger=none", "check")
    assert "DANGER   no ledger" in report and "DANGER   store: maxmemory-policy is allkeys-lru" in report
    config = f"store={redis.url} ledger={database} timeout=1s"
    assert "warning  store: maxmemory-policy" in output(config, "check")
    redis.command("SET", "idgen:bad", "x")
    assert 'DANGER   sequence "bad"' in failure(config, "check")
    redis.command("CONFIG", "SET", "min-replicas-to-write", 1)
    assert "takes no writes" in failure(config, "check")
    redis.kill()
    assert "start the server" in failure(config, "check")


def test_check_names_what_is_wrong_with_mysql(mariadb):
    mariadb.sql("CREATE USER few IDENTIFIED BY 'hunter2'; GRANT SELECT ON ids.* TO few")
    few = mariadb.url_of("ids", "few:hunter2")
    assert "CREATE command denied" in failure(few, "check")
    output(mariadb.url, "next")
    report = failure(few, "check")
    assert "UPDATE command denied" in report and "INSERT command denied" in report and "hunter2" not in report
    for fault, words in [
        ("SET GLOBAL innodb_flush_log_at_trx_commit = 2", "mend: set innodb_flush_log_at_trx_commit=1"),
        ("ALTER TABLE idgen_sequence ENGINE=MEMORY", "ENGINE=InnoDB"),
        ("SET GLOBAL read_only = 1", "read-only"),
    ]:
        mariadb.sql(fault)
        assert words in failure(mariadb.url, "check")


def test_check_finds_a_ledger_behind_its_store_and_its_mend_works(redis, database):
    config = f"store={redis.url} ledger={database} timeout=1s"
    output(config, "next", "it's")
    redis.command("SET", "idgen:it's", 900)
    report = failure(config, "check")
    assert "the ledger (1) is behind its store (900)" in report
    output(config, report.partition("mend: idgen ")[2].splitlines()[0])
    assert "0 danger(s)" in output(config, "check")


def test_check_finds_a_store_behind_its_ledger_and_its_mend_works(redis, database):
    config = f"store={redis.url} ledger={database} timeout=1s"
    output(config, "next", "a", "-n", 50)
    redis.command("FLUSHALL")
    report = output(config, "check")
    assert 'warning  sequence "a": the store (no mark) is behind its ledger (50)' in report
    output(config, report.partition("mend: idgen ")[2].splitlines()[0])
    assert "0 danger(s), 0 warning(s)" in output(config, "check")


def test_check_tries_each_sequence_and_names_the_one_that_cannot_be_leased(shared_mariadb, database):
    for name in ("frozen", "orders"):
        output(database, "next", name)
    refuse = "IF NEW.name = 'frozen' THEN SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'hands off'; END IF"
    trigger = f"DELIMITER //\nCREATE TRIGGER guard BEFORE UPDATE ON idgen_sequence FOR EACH ROW {refuse}//"
    shared_mariadb.sql(trigger, database)
    report = failure(database, "check")
    assert 'sequence "frozen" cannot be leased' in report and "hands off" in report and "orders" not in report
    assert marks(database) == {"frozen": (1, None), "orders": (1, None)}


def test_check_and_list_leave_other_programs_keys_as_they_are(redis):
    redis.command("SET", "requests-this-minute", 7, "EX", 1000)
    config = f"store={redis.url}?prefix= ledger=none"
    changes = redis.command("INFO", "persistence")
    assert "requests-this-minute" in output(config, "list")
    assert redis.command("INFO", "persistence") == changes
    failure(config, "check")
    assert redis.command("GET", "requests-this-minute") == "7" and redis.command("TTL", "requests-this-minute") > 0


def test_check_warns_of_a_range_that_is_running_out(database):
    config = f"{database} max_id=1000"
    advance(config, "a", 800)
    assert "warning  sequence" in output(config, "check")
    advance(config, "a", 950)
    assert "50 IDs (5.0%) are left" in failure(config, "check")


@pytest.mark.parametrize(("left", "figure"), [(689, "6.8%"), (290, "2.9%"), (999, "9.9%")])
def test_list_and_check_give_one_figure_for_what_is_left(tmp_path, left, figure):
    config = f"file:{tmp_path} max_id=10000"
    advance(config, "a", 10_000 - left)
    assert output(config, "list").split()[-1] == figure and f"({figure})" in failure(config, "check")


@pytest.mark.parametrize("page", ["docs/operating.md", "docs/kinds.md"])
def test_the_session_in_the_manual(tmp_path, page):
    (session,) = snippets(ROOT / page, "console")
    (tmp_path / "ids.conf").write_text(snippets("docs/kinds.md", "ini")[0])
    lines = session.splitlines()
    script = "\n".join(line.removeprefix("$ ") for line in lines if line.startswith("$ "))
    environment = os.environ | {"PATH": f"{RELEASE}:{os.environ['PATH']}"}
    printed = subprocess.check_output(["sh", "-ec", f"exec 2>&1\n{script}"], cwd=tmp_path, env=environment, text=True)
    assert printed.splitlines() == [line for line in lines if not line.startswith("$ ")]
