"""Rules that keep the library working on macOS, where no test runs, and on Windows, where only `make dist` runs any."""

import re

import pytest
from test_import_order import SOURCE, code_of

FILES = {str(file.relative_to(SOURCE)): file for file in SOURCE.rglob("*.rs")}


def test_only_the_switches_ask_for_the_system():
    asking = {
        name
        for name, file in FILES.items()
        if re.search(r'\btarget_(os|vendor|family)\b|feature = "portable"|cfg\S*\((unix|windows)\b', file.read_text())
    }
    assert asking == {
        "os/mod.rs",
        "os/unix/linux_or_posix/mod.rs",
        "os/unix/system/mod.rs",
        "lib.rs",
        "bin/idgen/serve/connections.rs",
        "bin/idgen/stdout.rs",
    }


def test_no_other_file_calls_one_system_directly():
    """libc has `strcmp` on every system."""
    direct = re.compile(r"\bos::(unix|fd|windows)\b|\blibc::(?!strcmp)|\bwindows_sys\b")
    calling = {name for name, file in FILES.items() if direct.search(code_of(file))}
    assert {name for name in calling if not name.startswith(("os/unix/", "os/windows/"))} == {"bin/idgen/stdout.rs"}


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("os/unix/linux_or_posix/linux.rs", "os/unix/linux_or_posix/portable.rs"),
        ("os/unix/system/linux.rs", "os/unix/system/macos.rs"),
        *((f"os/unix/{job}.rs", f"os/windows/{job}.rs") for job in ("fork", "names", "sharing")),
    ],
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
