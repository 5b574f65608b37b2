"""Puts the native library, and the C extension where it can be built, into a platform wheel.

A release is made of prebuilt parts, which these variables name: IDGEN_WHEEL_LIBRARY and IDGEN_WHEEL_EXTENSION (paths),
and IDGEN_WHEEL_PLATFORM (a platform tag).
"""

import json
import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from packaging.tags import platform_tags

HERE = Path(__file__).resolve().parent
CRATE = HERE.parents[1]


def names_in_package(platform: str) -> tuple[str, str]:
    """Of the library and the extension. Those for Linux serve macOS too."""
    if platform.startswith("win"):
        return "idgen/idgen.dll", "idgen/_draw.pyd"
    return "idgen/libidgen.so", "idgen/_draw.abi3.so"


def prebuilt(variable: str) -> Path | None:
    if not (path := os.environ.get(variable)):
        return None
    if not Path(path).is_file():
        raise RuntimeError(f"{variable} names {path}, which is not a file; a relative path starts at {HERE}")
    return Path(path).resolve()


def build_library() -> Path:
    cargo = shutil.which(os.environ.get("CARGO", "cargo"))
    if cargo is None:
        raise RuntimeError("building idgen needs Rust 1.89 or later, but cargo is not on the PATH")
    # Cargo says where the library went, so CARGO_TARGET_DIR and Cargo's other settings hold.
    command = [cargo, "build", "--release", "--locked", "--lib", "--message-format=json-render-diagnostics"]
    messages = subprocess.run(command, cwd=CRATE, stdout=subprocess.PIPE, check=True).stdout.splitlines()
    for message in map(json.loads, messages):
        for path in map(Path, message.get("filenames", ())):
            if path.name in ("libidgen.so", "libidgen.dylib", "idgen.dll"):
                return path
    raise RuntimeError("cargo built no shared library: idgen needs a Linux, macOS or Windows target that has them")


def build_extension(output: Path) -> Path | None:
    """None where this Python cannot load it, or where a compiler or Python's headers are missing."""
    # On Windows, only `make dist` builds it.
    if sys.implementation.name != "cpython" or sysconfig.get_config_var("Py_GIL_DISABLED") or os.name == "nt":
        return None
    command = [*shlex.split(os.environ.get("CC") or "cc"), "-O2", "-shared", "-fPIC"]
    command += ["-undefined", "dynamic_lookup"] if sys.platform == "darwin" else ["-fno-plt"]
    command += [f"-I{sysconfig.get_path(headers)}" for headers in ("include", "platinclude")]
    try:
        subprocess.run([*command, HERE / "native/draw.c", "-o", output], check=True)
    except (OSError, subprocess.CalledProcessError) as error:
        print(f"idgen will draw through ctypes, which is slower: its C extension failed: {error}", file=sys.stderr)
        return None
    return output


def this_platform() -> str:
    """A local build promises nothing about other Linux systems."""
    return next(tag for tag in platform_tags() if not tag.startswith(("manylinux", "musllinux")))


class NativePartsHook(BuildHookInterface):  # type: ignore[misc, type-arg, unused-ignore]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if self.target_name != "wheel":
            raise RuntimeError("an sdist would lack the Rust crate: run `pip wheel` or `python -m build --wheel`")
        self._scratch = tempfile.TemporaryDirectory()
        platform = os.environ.get("IDGEN_WHEEL_PLATFORM")
        library = prebuilt("IDGEN_WHEEL_LIBRARY") or build_library()
        extension = prebuilt("IDGEN_WHEEL_EXTENSION")
        # What this machine's compiler makes would not suit a wheel for another platform.
        if not (extension or platform):
            extension = build_extension(Path(self._scratch.name, "draw.so"))

        platform = platform or this_platform()
        library_name, extension_name = names_in_package(platform)
        if version == "editable":
            # An editable install imports from the source tree, so the parts have to lie there.
            for part in (library_name, extension_name):
                (HERE / "src" / part).unlink(missing_ok=True)
            (HERE / "src" / library_name).symlink_to(library)
            if extension:
                shutil.copy(extension, HERE / "src" / extension_name)
        else:
            build_data["force_include"][str(library)] = library_name
            if extension:
                build_data["force_include"][str(extension)] = extension_name
        build_data["pure_python"] = False
        build_data["tag"] = f"{'cp310-abi3' if extension else 'py3-none'}-{platform}"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._scratch.cleanup()
