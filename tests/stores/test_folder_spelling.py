"""A folder that takes two names for one. on_exfat.py runs the tests of case on a real file system."""

import json
import os
import re
import subprocess
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support.common import RELEASE
from support.hosts import Failure
from support.load import failure_of

COMPOSED, DECOMPOSED = "caf\u00e9", "cafe\u0301"


@pytest.fixture(scope="module")
def shim(tmp_path_factory):
    library, source = tmp_path_factory.mktemp("shim") / "merged_names.so", Path(__file__).with_name("merged_names.c")
    subprocess.run(["cc", "-O2", "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC", source, "-o", library], check=True)
    return str(library)


@pytest.fixture
def caseless(shim, tmp_path):
    """A folder that ignores case, and the variables that a process needs to find it so."""
    return tmp_path, {"LD_PRELOAD": shim, "IGNORED": "case"}


def command(folder, variables, *arguments):
    line = [RELEASE / "idgen", "--config", f"file:{folder}", *arguments]
    return subprocess.run(line, env=os.environ | variables, capture_output=True, text=True, check=False).stdout


def test_case_the_second_spelling_is_refused_and_moves_no_mark(caseless, shell):
    folder, variables = caseless
    host = shell(f"file:{folder}", variables)
    assert command(folder, variables, "next", "Order") == "1\n"
    assert 'cannot tell the name "order" from "Order"' in failure_of("INVALID", host.next, "order")
    assert 'cannot tell the name "ORDER" from "Order"' in failure_of("INVALID", host.advance, "ORDER", 500)
    rows = json.loads(command(folder, variables, "list", "--json"))
    assert [(row["name"], row["store"]) for row in rows] == [("Order", 1)]
    assert [host.next("Order"), host.next("other")] == [2, 1]
    assert sorted(os.listdir(folder)) == ["Order", "other"]


@pytest.mark.parametrize("first", ["", "kind=time", "format={date:%y%m%d}{n:10} reset=day"])
@pytest.mark.parametrize("second", ["", "kind=time", "kind=scrambled key=0123456789abcdef"])
def test_case_no_kind_uses_the_marks_of_another_spelling(caseless, shell, first, second):
    folder, variables = caseless
    config = f"file:{folder} [Order] {first} [order] {second}"
    host = shell(config, variables)
    drawn = host.next_text("Order")
    assert re.search(r'cannot tell the name "order(.*)" from "Order\1"', failure_of("INVALID", host.next_text, "order"))
    assert shell(config, variables).next_text("Order") != drawn
    assert all(entry.startswith("Order") for entry in os.listdir(folder))


def test_case_one_spelling_wins_a_race_to_make_a_sequence(caseless, shell):
    folder, variables = caseless
    hosts = [shell(f"file:{folder} step=1 max_step=1 timeout=60s", variables) for _ in range(4)]

    def draw(host, name):
        try:
            return host.next(name)
        except Failure as failure:
            return failure.status

    with ThreadPoolExecutor(len(hosts)) as pool:
        for number in range(10):
            names = [f"a{number}", f"A{number}"] * 2
            outcomes = list(pool.map(draw, hosts, names))
            winner = names[1] in os.listdir(folder)
            assert outcomes[not winner :: 2] == ["INVALID", "INVALID"]
            assert {type(id_) for id_ in outcomes[winner::2]} == {int} and len(set(outcomes)) == 3


def test_case_check_warns_and_leaves_nothing(caseless):
    assert "ignores case" in command(*caseless, "check")
    assert os.listdir(caseless[0]) == []


@pytest.mark.parametrize("ignored", ["accents", "case accents"])
@pytest.mark.parametrize(("first", "second"), [(COMPOSED, DECOMPOSED), (DECOMPOSED, COMPOSED)])
def test_the_second_encoding_of_an_accent_is_refused(shim, shell, tmp_path, ignored, first, second):
    host = shell(f"file:{tmp_path}", {"LD_PRELOAD": shim, "IGNORED": ignored})
    assert host.next(first) == 1
    message = failure_of("INVALID", host.next, second)
    assert r'"caf\u{e9}"' in message and r'"cafe\u{301}"' in message


def test_an_ordinary_folder_keeps_all_spellings_apart(shell, tmp_path):
    assert "ignores" not in command(tmp_path, {}, "check")
    host, names = shell(f"file:{tmp_path}"), ["Order", "order", "order.", COMPOSED, DECOMPOSED]
    assert [host.next(name) for name in names] == [1] * len(names)
    assert sorted(os.listdir(tmp_path)) == sorted(names)


def move_to_spare(folder, name, middle):
    """Gives a sequence the folder that Windows would have."""
    (folder / name).rename(folder / f"%-{middle}.{zlib.crc32(name.encode()):08x}")


@pytest.mark.parametrize(("name", "middle"), [("con", "con"), ("a:b", "a%3Ab"), ("Order", "Order")])
def test_a_spare_folder_from_windows_is_drawn_from_and_listed(name, middle, tmp_path):
    command(tmp_path, {}, "advance", name, "500")
    move_to_spare(tmp_path, name, middle)
    assert command(tmp_path, {}, "next", name) == "501\n"
    assert [(row["name"], row["store"]) for row in json.loads(command(tmp_path, {}, "list", "--json"))] == [(name, 501)]
    assert len(os.listdir(tmp_path)) == 1


def test_a_sequence_with_both_folders_is_refused(shell, tmp_path):
    command(tmp_path, {}, "advance", "con", "500")
    move_to_spare(tmp_path, "con", "con")
    command(tmp_path, {}, "advance", "other", "7")
    (tmp_path / "other").rename(tmp_path / "con")
    assert "two folders" in failure_of("CORRUPT", shell(f"file:{tmp_path}").next, "con")
    assert "500" not in command(tmp_path, {}, "list")


def test_the_second_spelling_gets_a_spare_folder_if_windows_made_the_first(caseless):
    assert command(*caseless, "next", "Order") == "1\n"
    (caseless[0] / "Order/.one-name").touch()
    assert [command(*caseless, "next", name) for name in ("order", "order", "Order")] == ["1\n", "2\n", "2\n"]
