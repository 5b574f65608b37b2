"""Draws, `idgen repair`, `check` and `advance` on a seal that only some stores have."""

import shutil

import pytest
from support.every_kind import rows, succeed
from support.idgen_command import run

SEAL = 2**63 - 1
FORMAT = "format={date:%y%m%d}{n:6}"
CLEAN = "0 danger(s), 0 warning(s)"


class Folders:
    """Stores of which only the first has the seal of the sequence `a`, as if the sealing node had died there.

    All have its `floor` of 3 and its fingerprint.
    """

    def __init__(self, root, roles):
        self.paths = [root / str(number) for number in range(len(roles))]
        stores = " ".join(f"{role}=file:{path}" for role, path in zip(roles, self.paths, strict=True))
        self.plain, self.reset = f"{stores} timeout=1s [a] {FORMAT}", f"{stores} timeout=1s [a] {FORMAT} reset=day"
        succeed(self.plain, "next", "a", "-n", 3)
        succeed(self.reset, "advance", "a", 0)
        for store in range(1, len(roles)):
            self.set_plain_mark(store, 3)

    def set_plain_mark(self, store, mark):
        shutil.rmtree(self.paths[store] / "a")
        succeed(f"file:{self.paths[store]}", "advance", "a", mark if mark < SEAL else 0)
        if mark == SEAL:
            shutil.rmtree(self.paths[store] / "a")
            shutil.copytree(self.paths[0] / "a", self.paths[store] / "a")

    def plain_marks(self):
        return [rows(f"file:{path}")["a"]["store"] for path in self.paths]


@pytest.fixture
def mirrors(tmp_path):
    return Folders(tmp_path, ["store", "mirror", "mirror"])


@pytest.fixture(params=["mirrors", "ledger"])
def leased_past(request, tmp_path):
    """A plain node that could not reach the sealed store has leased up to 6."""
    folders = Folders(tmp_path, ["store", "mirror", "mirror"] if request.param == "mirrors" else ["store", "ledger"])
    for store in range(1, len(folders.paths)):
        folders.set_plain_mark(store, 6)
    return folders


def test_a_half_done_seal_is_reported(leased_past):
    status, report = run(leased_past.reset, "check")
    assert status == 1 and "its seal is half done" in report and 'up to 6, but its mark "floor" is 3' in report
    assert str(SEAL) not in report


def test_repair_with_the_section_finishes_the_seal_above_the_plain_ids(leased_past):
    succeed(leased_past.reset, "repair")
    assert set(leased_past.plain_marks()) == {SEAL}
    assert {rows(f"file:{path}")["a"]["marks"]["floor"]["store"] for path in leased_past.paths} == {6}
    assert CLEAN in succeed(leased_past.reset, "check")
    assert int(succeed(leased_past.reset, "next", "a")[6:]) == 7


@pytest.mark.parametrize("was_used", [True, False], ids=["a plain counter's name", "a new name"])
@pytest.mark.parametrize("others", [" mirror={1} mirror={2}", " ledger={1}"], ids=["mirrors", "ledger"])
@pytest.mark.parametrize("kind", ["reset", "scrambled"])
def test_a_node_that_finds_a_half_done_seal_repeats_nothing_that_was_leased_past_it(kind, others, was_used, tmp_path):
    plain, keys = {
        "reset": (FORMAT, f"{FORMAT} reset=day"),
        "scrambled": ("start=1", "kind=scrambled key=0123456789abcdef start=4 max_id=2000000"),
    }[kind]
    urls = [f"file:{tmp_path}/{number}" for number in range(3)]
    everywhere = f"store={urls[0]}{others.format(*urls)}"
    unsealed = " mirror=".join(url for url in urls[1:] if url in everywhere)
    issued = succeed(f"{everywhere} [a] {plain}", "next", "a", "-n", 3).split() if was_used else []
    succeed(f"{everywhere} [a] {keys}", "advance", "a", 0)
    for number in (1, 2):
        shutil.rmtree(tmp_path / f"{number}/a", ignore_errors=True)
    succeed(unsealed, "advance", "a", len(issued))
    issued += succeed(f"{unsealed} [a] {plain}", "next", "a", "-n", 5).split()

    status, printed = run(f"{everywhere} [a] {keys}", "next", "a")
    if kind == "reset":
        assert status == 0 and int(printed[6:]) == len(issued) + 1
    else:
        assert status == 1 and f"has leased IDs up to {len(issued)} as a plain counter" in printed


def test_without_the_section_neither_repair_nor_advance_writes_the_seal(leased_past):
    before = leased_past.plain_marks()
    status, report = run(leased_past.plain, "repair")
    assert status == 1 and "its seal is half done" in report and "the section that its nodes have" in report
    status, report = run(leased_past.plain.replace(FORMAT, "step=1"), "advance", "a", str(SEAL))
    assert status == 1 and "is a seal" in report
    assert leased_past.plain_marks() == before


def test_a_seal_that_plain_nodes_could_get_round_is_a_warning(mirrors):
    assert "missing in mirror1, mirror2, so a node without its section" in succeed(mirrors.reset, "check")
    assert run(mirrors.plain, "repair")[0] == 1 and mirrors.plain_marks() == [SEAL, 3, 3]


@pytest.mark.parametrize(("mark", "repaired"), [(3, SEAL), (6, 6)])
def test_a_seal_that_most_stores_have_is_copied_only_over_a_mark_that_floor_covers(mirrors, mark, repaired):
    mirrors.set_plain_mark(1, SEAL)
    mirrors.set_plain_mark(2, mark)
    assert (run(mirrors.plain, "repair")[0] == 0) == (repaired == SEAL)
    assert mirrors.plain_marks() == [SEAL, SEAL, repaired]


def test_a_store_that_cannot_be_read_counts_as_unsealed(mirrors):
    (mirrors.paths[2] / "a/stray").touch()
    assert "its seal is half done" in run(mirrors.plain, "repair")[1]
    assert mirrors.plain_marks()[1] == 3


def test_a_store_whose_floor_is_damaged_gets_no_seal(mirrors):
    mirrors.set_plain_mark(1, SEAL)
    (mirrors.paths[2] / "a%09floor/stray").touch()
    assert run(mirrors.reset, "repair")[0] == 1 and mirrors.plain_marks()[2] == 3


def test_empty_stores_are_sealed_without_the_section(mirrors):
    for path in mirrors.paths[1:]:
        shutil.rmtree(path)
    succeed(mirrors.plain, "repair")
    assert mirrors.plain_marks() == [SEAL] * 3 and CLEAN in succeed(mirrors.reset, "check")


def test_a_mark_at_the_last_id_is_not_copied_while_stores_that_are_down_could_hold_its_fingerprint(tmp_path, redis):
    five = [f"file:{tmp_path}/a", f"file:{tmp_path}/b", *(f"{redis.url}?prefix={prefix}" for prefix in "xyz")]
    succeed(five[0], "advance", "a", SEAL)
    succeed(five[1], "advance", "a", 6)
    redis.kill()
    status, report = run(f"{' mirror='.join(five)} timeout=1s", "repair")
    assert status == 1 and "whether it is used up or sealed" in report
    assert rows(five[1])["a"]["store"] == 6
