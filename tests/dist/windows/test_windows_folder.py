"""A folder on Windows: its paths, its names, its races, and what Linux makes of it."""

import json
import os
import shutil
from pathlib import Path

import pytest
from support.common import ROOT, wait_until

from ..packages import WINDOWS, cross_compile
from . import wine

AWKWARD_NAMES = [
    "con",
    "NUL.txt",
    "com1",
    "a:b",
    'a\\"*?<>|',
    "order.",
    "order ",
    "order",
    "Order",
    "ORDERS~1",
    ":" * 128,
]


def marks(listing):
    return {row["name"]: row["store"] for row in json.loads(listing)}


@pytest.mark.parametrize(
    "config",
    [
        r"file:Z:{back}\王伟\my%20ids",
        r'"file:Z:{back}\王伟\my ids"',
        r"store='file:z:{back}\王伟\my ids'",
        r"file:${{PLACE}}\my%20ids",
        "file:///Z:{forth}/%E7%8E%8B%E4%BC%9F/my%20ids",
        "file://Z:{forth}/王伟/my%20ids",
        "file:Z:{forth}/王伟/my%20ids/",
        r"file:.\王伟\my%20ids",
    ],
)
def test_a_path_works_as_people_write_it(config, exe, tmp_path):
    config = config.format(back=wine.path(tmp_path)[2:], forth=tmp_path) + " timeout=60s"
    assert wine.run(exe, "next", "a", cwd=tmp_path, IDGEN_CONFIG=config, PLACE=wine.path(tmp_path / "王伟")) == "1\n"
    assert os.listdir(tmp_path / "王伟/my ids") == ["a"]


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        (r"C:\ids", "needs file: before"),
        (r"file:%LOCALAPPDATA%\ids", "write ${NAME}"),
        (r'"file:\\server\share"', "names no drive"),
        ("file:/var/lib/ids", "names no drive"),
        ("file:///ids", "names no drive"),
        ("file:Z:ids", "needs a backslash"),
        (r"file:~\ids", "${USERPROFILE}"),
    ],
)
def test_a_path_that_would_lead_elsewhere_is_refused(config, cause, on_windows, tmp_path):
    assert cause in on_windows("next", config=config, status=1)
    assert os.listdir(tmp_path) == []


def test_a_path_of_over_260_characters_works(on_windows):
    config = f"file:{'/'.join(['folder' * 10] * 5)} timeout=60s"
    assert [on_windows("next", name, config=config) for name in ("a", "a", "con", "con")] == ["1\n", "2\n"] * 2


def test_a_config_that_powershell_saved_is_read(exe, tmp_path):
    (tmp_path / "ids.conf").write_bytes("\ufeffstore=file:王伟\r\ntimeout=60s\r\nformat=单{n}\r\n".encode("utf-16-le"))
    assert wine.run(exe, "--config-file", "ids.conf", "next", cwd=tmp_path) == "单1\n"


def test_check_finds_nothing_and_leaves_nothing(on_windows, tmp_path):
    on_windows("next", "a")
    report = on_windows("check")
    assert "DANGER" not in report and "ignores" not in report and "trial" not in report
    assert os.listdir(tmp_path / "ids") == ["a"]


def test_every_name_has_its_own_mark_and_linux_goes_on_from_it(on_windows, on_linux, tmp_path):
    floors = {name: 100 * number for number, name in enumerate(AWKWARD_NAMES, 1)}
    for name, floor in floors.items():
        on_windows("advance", name, floor)
    entries = os.listdir(tmp_path / "ids")
    assert len({entry.lower() for entry in entries}) == len(floors)
    assert [entry for entry in entries if not entry.startswith("%-")] == ["order"]
    assert marks(on_windows("list", "--json")) == marks(on_linux("list", "--json")) == floors
    for name, floor in floors.items():
        assert [int(on_linux("next", name)), int(on_windows("next", name))] == [floor + 1, floor + 2]


def test_the_sample_of_format_1_is_read(on_windows, on_linux, tmp_path):
    shutil.copytree(ROOT / "tests/formats/file-v1", tmp_path / "ids")
    assert marks(on_windows("list", "--json")) == marks(on_linux("list", "--json")) != {}
    assert on_windows("next", "orders") == "1001\n"


def test_what_linux_wrote_is_drawn_from(on_windows, on_linux, tmp_path):
    names = ["con", "order.", "order ", "a:b", "Order", "x~1"]
    floors = {name: 100 * number for number, name in enumerate(names, 1)}
    for name, floor in floors.items():
        on_linux("advance", name, str(floor))
    # As WSL stores it on a Windows disk.
    (tmp_path / "ids/a:b").rename(tmp_path / "ids/a\uf03ab")
    assert marks(on_windows("list", "--json")) == floors
    assert [int(on_windows("next", name)) - 1 for name in names] == list(floors.values())
    assert len(os.listdir(tmp_path / "ids")) == len(names)


def test_two_spellings_that_a_copy_has_merged_repeat_nothing(on_windows, on_linux, tmp_path):
    on_linux("advance", "Order", "10")
    on_linux("advance", "order", "500")
    shutil.copytree(tmp_path / "ids/order", tmp_path / "ids/Order", dirs_exist_ok=True)
    shutil.rmtree(tmp_path / "ids/order")
    assert 'cannot tell the name "order" from "Order"' in on_windows("next", "order", status=1)
    assert on_windows("next", "Order") == "501\n"
    assert len(list((tmp_path / "ids/Order").glob("v1.*"))) == 1


def test_racing_processes_repeat_nothing(exe, tmp_path):
    config = "file:ids step=1 max_step=1 timeout=60s"
    names = ["a", "A"] * 3
    racers = [wine.start(exe, "next", name, "-n", 100, cwd=tmp_path, IDGEN_CONFIG=config) for name in names]
    drawn = [(name, id_) for name, racer in zip(names, racers, strict=True) for id_ in wine.finish(racer).split()]
    assert len(set(drawn)) == len(drawn) == 600 and len(os.listdir(tmp_path / "ids")) == 2


@pytest.fixture(scope="module")
def holder(tmp_path_factory):
    program = tmp_path_factory.mktemp("holder") / "holder.exe"
    cross_compile(WINDOWS, Path(__file__).with_name("holder.c"), "-o", program)
    return program


@pytest.mark.parametrize("role", ["renamer", "scanner"])
def test_a_mark_that_another_program_holds_is_not_renamed_under_it(role, holder, exe, on_windows, tmp_path, cleanup):
    on_windows("advance", "a", 5)
    [mark] = (tmp_path / "ids/a").glob("v1.*")
    holding = cleanup(wine.start(holder, role, wine.path(mark)))
    assert holding.stdout.readline() == "held\n"
    waiting = cleanup(wine.start(exe, "next", "a", cwd=tmp_path, IDGEN_CONFIG="file:ids timeout=10m"))
    wait_until(
        lambda: "holds the folder or its file" in on_windows("next", "a", config="file:ids timeout=2s", status=1)
    )
    assert mark.exists() and on_windows("next", "b") == "1\n"
    wine.finish(holding)
    assert wine.finish(waiting) == "6\n"
