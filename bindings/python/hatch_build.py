"""Builds the native library with Cargo and puts it into a platform wheel."""

import json
import os
import shutil
import subprocess
import sysconfig
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

CRATE = Path(__file__).resolve().parents[2]


def build_library() -> str:
    cargo = shutil.which(os.environ.get("CARGO", "cargo"))
    if cargo is None:
        raise RuntimeError("building idgen needs Rust 1.89 or later, but cargo is not on the PATH")
    # Cargo says where the library went, so CARGO_TARGET_DIR and Cargo's other settings hold.
    command = [cargo, "build", "--release", "--locked", "--lib", "--message-format=json-render-diagnostics"]
    messages = subprocess.run(command, cwd=CRATE, stdout=subprocess.PIPE, check=True).stdout.splitlines()
    for message in map(json.loads, messages):
        for path in message.get("filenames", ()):
            if Path(path).name == "libidgen.so":
                return str(path)
    raise RuntimeError("cargo built no libidgen.so: idgen needs a Linux target with shared libraries")


class NativeLibraryHook(BuildHookInterface):  # type: ignore[misc, type-arg, unused-ignore]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if self.target_name != "wheel":
            raise RuntimeError("an sdist would lack the Rust crate: run `pip wheel` or `python -m build --wheel`")
        if version == "editable":
            # An editable install imports from the source tree, so the library has to lie there.
            library = Path(self.root, "src/idgen/libidgen.so")
            library.unlink(missing_ok=True)
            library.symlink_to(build_library())
        else:
            build_data["force_include"][build_library()] = "idgen/libidgen.so"
        build_data["pure_python"] = False
        # ctypes ties the wheel to a platform, but not to a Python version.
        build_data["tag"] = "py3-none-" + sysconfig.get_platform().replace("-", "_").replace(".", "_")
