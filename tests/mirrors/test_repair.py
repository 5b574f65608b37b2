"""`idgen repair`."""

import contextlib
import os
import subprocess

import pytest
from support import idgen_command
from support.common import RELEASE, wait_until
from support.every_kind import rows
from support.load import Load

from .nodes import BUSY
from .stores import mirrored


def repair(stores):
    return idgen_command.run(mirrored(stores), "repair")


def command(stores):
    return [RELEASE / "idgen", "--config", mirrored(stores), "repair"]


def results(output):
    """What was done to each store."""
    return [line.rpartition("  ")[2] for line in output.splitlines() if not line.startswith("idgen:")]


def fill(redis, count):
    marks = {f"name {number}": number for number in range(count)}
    redis.server.command("MSET", *(word for name, mark in marks.items() for word in (f"idgen:{name}", mark)))
    return marks


def test_every_mark_is_raised_to_the_highest_and_none_is_lowered(trio):
    held = [{"a": 900, "b": 5, "zero": 0}, {"a": 7, "b": 2**63 - 1}, {"a": 900, "订单/'": 3}]
    for store, marks in zip(trio, held, strict=True):
        for name, mark in marks.items():
            store.advance(name, mark)
    status, output = repair(trio)
    assert (status, results(output)) == (0, ["raised 2 of 4 mark(s)", "raised 3 of 4 mark(s)", "raised 2 of 4 mark(s)"])
    assert [store.marks() for store in trio] == [{"a": 900, "b": 2**63 - 1, "zero": 0, "订单/'": 3}] * 3
    assert results(repair(trio)[1]) == ["raised 0 of 4 mark(s)"] * 3


def test_a_mark_that_moves_on_after_it_was_read_is_not_lowered(trio, proxy):
    source, _, target = trio
    source.advance("raced", 100)
    line = proxy(target.server)
    line.hold_requests(b"idgen:raced")
    with subprocess.Popen(command([source, line]), stdout=subprocess.DEVNULL) as repairing:
        wait_until(lambda: line.held)
        target.advance("raced", 5000)
        line.release()
    assert (repairing.returncode, target.mark("raced")) == (0, 5000)


def test_it_is_safe_beside_running_nodes(trio, shell):
    with Load([shell(f"{mirrored(trio)} {BUSY}") for _ in range(3)], "a") as load:
        for store in trio * 2:
            load.progress(20)
            store.rewind()
            assert repair(trio)[0] == 0


@pytest.mark.parametrize("kind", ["mysql", "redis", "zk", "folder"])
def test_a_new_empty_store_is_filled(kind, new_store):
    source, target = new_store("redis"), new_store(kind)
    marks = fill(source, 20)
    status, output = idgen_command.run(f"{mirrored([source, target])} ledger=none create=false", "repair")
    assert status == 0, output
    assert target.marks() == marks


def test_a_move_from_the_wrong_place_is_no_success(trio, tmp_path):
    status, report = idgen_command.run(mirrored(trio), "repair")
    assert status == 1 and "no store has any mark" in report
    trio[0].advance("a", 5)
    status, report = idgen_command.run(f"store=file:{tmp_path}/typo mirror={trio[0].url}", "repair")
    assert status == 1 and "No such file" in report and not (tmp_path / "typo").exists()


def test_next_and_advance_say_once_that_a_store_missed_the_mark(trio):
    trio[2].kill()
    for arguments in [("next", "a", "-n", "3000"), ("advance", "a", "9000")]:
        status, report = idgen_command.run(mirrored(trio), *arguments)
        assert status == 0 and report.count(f"idgen: warning: {trio[2].url}") == 1


def test_a_ledger_and_its_front_store_are_raised_to_each_other(trio):
    ledger, _, front = trio
    ledger.advance("a", 10), front.advance("b", 20)
    assert idgen_command.run(f"store={front.url} ledger={ledger.url}", "repair")[0] == 0
    assert front.marks() == ledger.marks() == {"a": 10, "b": 20}


def test_thousands_of_names_go_in_batches_with_progress_on_a_terminal_alone(trio):
    marks = fill(trio[2], 2500)
    screen, terminal = os.openpty()
    subprocess.run(command([trio[2], trio[0]]), stdout=subprocess.DEVNULL, stderr=terminal, check=True)
    os.close(terminal)
    shown = b""
    with contextlib.suppress(OSError), open(screen, "rb", buffering=0) as reader:
        while part := reader.read(4096):
            shown += part
    lines = shown.decode().split("\r\x1b[K")
    assert [line for line in lines if line] == [f"mirror1: {done} of 2500" for done in (0, 1000, 2000)]
    assert lines[-1] == ""

    piped = subprocess.run(command(trio), capture_output=True, text=True, check=True)
    assert piped.stderr == "" and results(piped.stdout)[1] == "raised 2500 of 2500 mark(s)"
    assert trio[0].marks() == trio[1].marks() == marks


def test_it_goes_on_when_nobody_reads_its_output(trio):
    trio[0].advance("a", 100)
    reader, writer = os.pipe()
    os.close(reader)
    subprocess.run(command(trio), stdout=writer, check=True)
    os.close(writer)
    assert [store.mark("a") for store in trio] == [100] * 3


@pytest.mark.parametrize("fault", ["kill", "freeze"])
def test_with_a_store_down_the_others_are_repaired_and_it_fails(fault, trio):
    trio[0].advance("a", 100)
    getattr(trio[2], fault)()
    status, output = idgen_command.run(f"{mirrored(trio)} timeout=1s", "repair")
    assert (status, results(output)) == (1, ["raised 0 of 1 mark(s)", "raised 1 of 1 mark(s)", "down"])
    assert f"idgen: {trio[2].url}" in output and "not complete" in output
    assert trio[1].mark("a") == 100


def test_a_damaged_mark_is_named_and_left_and_can_be_repaired_once_removed(trio):
    redis = trio[2].server
    trio[0].advance("bad", 100), trio[0].advance("good", 200)
    redis.command("SET", "idgen:bad", "rubbish")
    status, output = repair(trio)
    assert status == 1 and 'idgen: mirror2: sequence "bad"' in output
    assert redis.command("MGET", "idgen:bad", "idgen:good") == ["rubbish", "200"] and trio[1].mark("bad") == 100
    redis.command("DEL", "idgen:bad")
    assert repair(trio)[0] == 0 and trio[2].mark("bad") == 100


def test_a_store_that_refuses_every_name_gets_a_short_report(trio):
    trio[0].advance("old", 1)
    fill(trio[2], 100)
    trio[0].sql("CREATE TRIGGER full BEFORE INSERT ON idgen_sequence FOR EACH ROW SIGNAL SQLSTATE '45000'")
    status, output = repair(trio)
    assert status == 1 and "not complete" in output and len(output.splitlines()) < 30
    assert len(trio[1].marks()) == 101


def test_marks_fingerprints_and_seals_take_few_round_trips(trio, proxy):
    target, _, source = trio
    fingerprint = 10**15 + (1 - 10**15) % 997
    own = {"": 2**63 - 1, "\tfloor": 0, "\tcount": 7, "\tsettings": fingerprint}
    marks = fill(source, 2000) | {f"kind {n}{label}": mark for n in range(100) for label, mark in own.items()}
    source.server.command("MSET", *(word for name, mark in marks.items() for word in (f"idgen:{name}", mark)))
    line = proxy(target.server, target.url)
    assert results(repair([source, line])[1])[1] == "raised 2400 of 2400 mark(s)"
    assert line.turns < 150
    assert results(repair([source, target])[1]) == ["raised 0 of 2400 mark(s)"] * 2


def test_a_store_that_cannot_do_a_batch_within_timeout_gets_smaller_ones(trio):
    target, _, source = trio
    target.advance("name 0", 0)
    target.sql("CREATE TRIGGER slow BEFORE INSERT ON idgen_sequence FOR EACH ROW SET @slept = SLEEP(0.01)")
    marks = fill(source, 250)
    status, output = idgen_command.run(f"{mirrored([source, target])} timeout=2s", "repair")
    assert status == 0 and target.marks() == marks, output


@pytest.mark.parametrize("kind", ["mysql", "redis"])
@pytest.mark.parametrize(("mark", "word"), [("a\tsettings", "another fingerprint"), ("a", "has just leased")])
def test_a_fingerprint_or_a_plain_lease_that_comes_after_the_listing_stays(kind, mark, word, new_store, proxy):
    source, target, empty = new_store("redis"), new_store(kind), new_store("folder")
    lower, higher = (10**15 + (1 - 10**15) % 997 + 997 * step for step in (0, 1))
    source.server.command("MSET", "idgen:a", 2**63 - 1, "idgen:a\tfloor", 0, "idgen:a\tsettings", higher)
    target.advance("other", 1)
    line = proxy(target.server, target.url)
    line.hold_requests(b"a\tfloor" if kind == "redis" else b"a\tfloor".hex().encode())
    with subprocess.Popen(command([source, line, empty]), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as run:
        wait_until(lambda: line.held)
        if kind == "redis":
            target.server.command("SET", f"idgen:{mark}", lower)
        else:
            target.sql(f"INSERT INTO idgen_sequence VALUES ('{mark}', {lower})")
        line.release()
        assert word in run.stderr.read().decode() and run.wait() == 1
    row = rows(target.alone)["a"]
    assert (row if mark == "a" else row["marks"]["settings"])["store"] == lower
