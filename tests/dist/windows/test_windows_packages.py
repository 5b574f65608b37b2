"""What the binaries for Windows say of themselves, and the zip in use."""

import os
import pty
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from support.snippets import snippets

from ..packages import LLVM_TOOLS, WINDOWS, cross_compile, expected_exports, run
from . import wine

BINARIES = {
    "command": "zip/bin/idgen.exe",
    "library": "zip/bin/idgen.dll",
    "sqlite": "zip/lib/idgen_sqlite.dll",
    "jni": f"jar/io/idgen/{WINDOWS}/libidgen_jni.dll",
    "wheel": "wheel/idgen/idgen.dll",
    "extension": "wheel/idgen/_draw.pyd",
}
# Windows 10 has all of these. The first are its C library's.
SYSTEM_DLL = r"api-ms-win-(crt-\w+-l1-1-0|core-synch-l1-2-0)|advapi32|bcrypt|bcryptprimitives|crypt32|kernel32|ncrypt"
SYSTEM_DLL += "|ntdll|secur32|user32|userenv|ws2_32"


def test_the_zip_has_its_files(tree):
    assert {str(path.relative_to(tree / "zip")) for path in (tree / "zip").rglob("*") if path.is_file()} == {
        *("LICENSE-APACHE", "LICENSE-MIT", "LICENSE-THIRD-PARTY", "include/idgen.h", "include/idgen.hpp"),
        *("bin/idgen.exe", "bin/idgen.dll", "lib/idgen.lib", "lib/idgen_sqlite.dll"),
    }
    assert re.search(r"^MinGW.*^windows-sys ", (tree / "zip/LICENSE-THIRD-PARTY").read_text(), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("role", BINARIES)
def test_a_binary_needs_only_the_systems_dlls_and_exports_only_its_interface(role, tree):
    headers = run(
        LLVM_TOOLS / "llvm-readobj", "--file-headers", "--coff-imports", "--coff-exports", tree / BINARIES[role]
    )
    assert all(flag in headers for flag in ("MACHINE_AMD64", "DYNAMIC_BASE", "NX_COMPAT", "SymbolCount: 0"))
    imports = re.findall(r"Import {\n +Name: (\S+)\.dll", headers, re.IGNORECASE)
    foreign = {name for name in imports if not re.fullmatch(SYSTEM_DLL, name, re.IGNORECASE)}
    assert imports and foreign == ({"python3"} if role == "extension" else set())
    exports = re.findall(r"Export {\n.*\n +Name: (\S+)", headers)
    expected = set() if role == "command" else expected_exports(role)
    assert {name.removeprefix("Java_io_idgen_Native_") for name in exports} == expected


@pytest.mark.parametrize(("language", "printed"), [("c", "order 1"), ("cpp", "1 2 5001 1")])
def test_the_guides_programs_link_with_the_import_library(language, printed, tree, tmp_path):
    source = tmp_path / f"app.{language}"
    source.write_text(snippets("docs/c.md", language)[0])
    cpp = ["-std=c++17", "-lc++", "-Wno-nullability-completeness"] if language == "cpp" else []
    cross_compile(
        WINDOWS, source, *cpp, f"-I{tree}/zip/include", tree / "zip/lib/idgen.lib", "-o", tmp_path / "app.exe"
    )
    assert wine.run("app.exe", cwd=tmp_path, WINEPATH=wine.path(tree / "zip/bin")).split() == printed.split()


def test_the_dll_stays_loaded_under_its_threads(tree, tmp_path):
    cross_compile(WINDOWS, Path(__file__).with_name("unload.c"), f"-I{tree}/zip/include", "-o", tmp_path / "app.exe")
    shutil.copy(tree / "zip/bin/idgen.dll", tmp_path)
    assert wine.run("app.exe", cwd=tmp_path) == "still loaded\n"


def test_sqlite_draws_with_the_plugin(tree, tmp_path):
    load = f".load Z:{tree}/zip/lib/idgen_sqlite"
    draw = "SELECT idgen_nextval('订单'), idgen_setval('订单', 5000000000), idgen_nexttext('订单')"
    output = wine.run(wine.SQLITE, ":memory:", load, draw, cwd=tmp_path, IDGEN_CONFIG="file:王伟 timeout=60s")
    assert output.split() == ["1|5000000000|5000000001"] and os.listdir(tmp_path / "王伟") == ["订单"]


def test_the_command_writes_chinese_to_a_console(exe, tmp_path):
    screen, terminal = pty.openpty()
    command = [wine.WINE, exe, "--config", "file:ids timeout=60s format=订单{n:4}", "next"]
    with subprocess.Popen(command, cwd=tmp_path, stdin=terminal, stdout=terminal, stderr=terminal) as process:
        os.close(terminal)
        shown = b""
        with open(screen, "rb", buffering=0) as stream:
            while b"0001" not in shown:
                shown += stream.read(1000)
            assert process.wait() == 0
    assert "订单0001" in re.sub(r"\x1b\[[0-9;?]*\w|\s", "", shown.decode())
