"""Where the packages are, and how to run programs of their platforms."""

import os
import re
import subprocess
import tomllib
from pathlib import Path

from support.common import ROOT, TARGET

HERE = Path(__file__).parent
DIST, CROSS = TARGET / "dist", TARGET / "cross"
VERSION = tomllib.loads((ROOT / "Cargo.toml").read_text())["package"]["version"]
JAR = DIST / f"idgen-{VERSION}.jar"
X86, ARM, MUSL, MAC = "linux-x86_64", "linux-aarch64", "linux-x86_64-musl", "macos-aarch64"
WINDOWS = "windows-x86_64"
LINUX = [X86, ARM, MUSL]
WHEEL_TAGS = {
    X86: "manylinux2014_x86_64",
    ARM: "manylinux2014_aarch64",
    MUSL: "musllinux_1_2_x86_64",
    MAC: "macosx_11_0_arm64",
    WINDOWS: "win_amd64",
}
OLD_GLIBC = CROSS / "oldest/x86_64-conda-linux-gnu/sysroot/lib64"
DEBIAN_ARM = CROSS / "arm64"
ON_DEBIAN_ARM = ["qemu-aarch64-static", "-L", DEBIAN_ARM]
LLVM_TOOLS = CROSS / "rust/lib/rustlib/x86_64-unknown-linux-gnu/bin"


def wheel_of(platform, python="cp310-abi3"):
    return DIST / f"idgen-{VERSION}-{python}-{WHEEL_TAGS[platform]}.whl"


def on(platform):
    return [HERE / "run-on", platform]


def run(*command, cwd=None, **env):
    """The command's output. It gets no way to Rust, to the checkout, or to another copy of the library."""
    env = {"PATH": "/usr/bin:/bin", "HOME": os.environ["HOME"], "LANG": "C.UTF-8"} | env
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, timeout=800, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def with_old_glibc(program):
    """A copy that starts on glibc 2.17. Neither Python nor Java bears being started through that loader by name."""
    copy, patchelf = program.with_name(f"{program.name}-old-glibc"), CROSS / "venv/bin/patchelf"
    search = f"{OLD_GLIBC}:{run(patchelf, '--print-rpath', program).strip()}"
    loader = ["--set-interpreter", OLD_GLIBC / "ld-linux-x86-64.so.2"]
    run(patchelf, *loader, "--force-rpath", "--set-rpath", search, "--output", copy, program)
    copy.chmod(0o755)
    return copy


def cross_compile(platform, *arguments):
    run(ROOT / "dist/cc", "-O2", "-Wall", "-Wextra", "-Werror", *arguments, DIST_PLATFORM=platform)


def symbols(binary, *options):
    return set(run(LLVM_TOOLS / "llvm-nm", "--format=just-symbols", *options, binary).split())


def expected_exports(role):
    def found_in(source, pattern):
        return set(re.findall(pattern, (ROOT / source).read_text(), re.MULTILINE))

    if role == "jni":
        return set(re.findall(r" native .* (\w+)\(", run("javap", "-p", "-cp", JAR, "io.idgen.Native")))
    return {
        "sqlite": {"sqlite3_idgensqlite_init"},
        "mysql": found_in("bindings/sql/mysql.c", r"^EXPORT .*?(\w+)\("),
        "extension": {"PyInit__draw"},
    }.get(role) or found_in("include/idgen.h", r"^\w[^(\n]*\b(idgen_\w+)\(")
