"""Rules that keep the library working on macOS, where no test runs."""

import re

import pytest
from test_import_order import SOURCE, code_of

FILES = {str(file.relative_to(SOURCE)): file for file in SOURCE.rglob("*.rs")}


def test_only_the_switches_ask_for_the_system_or_the_way():
    asking = {
        name
        for name, file in FILES.items()
        if re.search(r'\btarget_(os|vendor)\b|feature = "portable"', file.read_text())
    }
    assert asking == {"os/way/mod.rs", "os/system/mod.rs", "lib.rs", "bin/idgen/stdout.rs"}


@pytest.mark.parametrize(
    ("one", "other"), [("os/way/linux.rs", "os/way/portable.rs"), ("os/system/linux.rs", "os/system/macos.rs")]
)
def test_both_sides_of_a_switch_offer_the_same_names(one, other):
    def offered(name):
        return sorted(re.findall(r"\bpub (?:fn|const|struct) (\w+)", code_of(FILES[name])))

    assert offered(one) == offered(other) != []


def test_no_thread_of_the_library_parks():
    """On macOS that would break libdispatch in the host's forked children. The command never forks."""
    library = {name: file for name, file in FILES.items() if not name.startswith("bin/") and file.name != "tests.rs"}
    parking = re.compile(r"\b(mpsc|park|park_timeout|thread::scope|RwLock|LazyLock)\b")
    found = [(name, word) for name, file in library.items() for word in parking.findall(code_of(file))]
    # A scope parks only to wait for threads that have not been joined, and this one joins them all.
    assert found == [("os/thread.rs", "thread::scope")]
