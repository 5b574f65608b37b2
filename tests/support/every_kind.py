"""One sequence of each kind that has marks of its own, for tests of the stores and of the command."""

import json

from .idgen_command import run

USERS = "[users] kind=scrambled key=not-a-real-secret-key start=10000000 max_id=99999999"
SECTIONS = f"{USERS} [orders] kind=time [invoices] format=INV{{date:%Y}}-{{n:5}} reset=year increment=2"
NAMES = ("users", "orders", "invoices")


def succeed(config, *arguments):
    status, printed = run(config, *map(str, arguments))
    assert status == 0, printed
    return printed


def rows(config):
    """What `idgen list --json` gives, by name, with each sequence's own marks by label."""
    listed = json.loads(succeed(config, "list", "--json"))
    return {row["name"]: row | {"marks": {mark["label"]: mark for mark in row.get("marks", [])}} for row in listed}


def assert_every_kind_works(store):
    """Two processes in turn draw from each kind. The marks are then listed, and keep a plain node out."""
    config = f"{store} {SECTIONS}"
    for name in NAMES:
        assert len({text for _ in range(2) for text in succeed(config, "next", name, "-n", 3).split()}) == 6
        status, refusal = run(store, "next", name)
        assert status == 1 and "this node has a plain counter" in refusal, refusal

    users, orders, invoices = map(rows(config).get, NAMES)
    assert [row["kind"] for row in (users, orders, invoices)] == ["scrambled", "time", "reset"]
    assert all(
        row["sealed"] and row["store"] == 2**63 - 1 and "differs" not in row for row in (users, orders, invoices)
    )
    assert users["marks"]["count"]["store"] == 10_000_005
    assert (users["left"], invoices["left"]) == (89_999_994, 49_994)
    assert any(label.startswith("slot ") and mark["until"] for label, mark in orders["marks"].items())
    report = run(config, "check")[1]
    assert 'sequence "' not in report and " sequence(s), " in report, report
