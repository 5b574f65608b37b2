"""Prints the licences of the other people's code that the packages hold. Usage: licences.py RUST_HOME ZIG_HOME"""

import json
import re
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

TARGETS = [
    "x86_64-unknown-linux-gnu",
    "aarch64-unknown-linux-gnu",
    "x86_64-unknown-linux-musl",
    "aarch64-apple-darwin",
    "x86_64-pc-windows-gnullvm",
]
LICENCE_FILE = re.compile(r"licen[cs]e|unlicense|copying|copyright|notice", re.IGNORECASE)


def cargo(*arguments: str) -> str:
    return subprocess.check_output(["cargo", *arguments, "--locked", "--features=serve"], text=True)


def linked_crates() -> Iterator[tuple[str, list[Path]]]:
    """Each crate's name, version and terms, with its licence files."""
    tree = cargo("tree", "--edges=normal,no-proc-macro", "--prefix=none", *(f"--target={name}" for name in TARGETS))
    linked = {tuple(line.split()[:2]) for line in tree.splitlines()}
    metadata = cargo("metadata", "--format-version=1", *(f"--filter-platform={name}" for name in TARGETS))
    for crate in json.loads(metadata)["packages"]:
        if crate["source"] and (crate["name"], f"v{crate['version']}") in linked:
            folder = Path(crate["manifest_path"]).parent
            files = sorted(path for path in folder.rglob("*") if LICENCE_FILE.match(path.name) and path.is_file())
            yield f"{crate['name']} {crate['version']} ({crate['license']})", files


def main(rust: Path, zig: Path) -> None:
    parts = [
        ("Rust's standard library (MIT OR Apache-2.0)", [rust / "share/doc/rust/licenses/MIT.txt"]),
        ("Zig's compiler runtime (MIT)", [zig / "LICENSE"]),
        ("LLVM's libunwind (Apache-2.0 WITH LLVM-exception)", [zig / "lib/libunwind/LICENSE.TXT"]),
        ("MinGW-w64's runtime, on Windows (ZPL-2.1 and others)", [zig / "lib/libc/mingw/COPYING"]),
        *linked_crates(),
    ]
    users_of_text = defaultdict(list)
    print("idgen's binaries hold code from these projects. The texts of their licences follow.\n")
    for name, files in parts:
        print(name)
        for file in files:
            users_of_text[file.read_text(encoding="utf-8", errors="replace").strip()].append(name)
    for text, users in users_of_text.items():
        print("", "=" * 80, *users, "=" * 80, text, sep="\n")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
