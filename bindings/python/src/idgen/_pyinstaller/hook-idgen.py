"""Has PyInstaller bundle the native library, which no import leads it to."""
# ruff: noqa: N999 (PyInstaller sets the name of this file)

from pathlib import Path

binaries = [(str(Path(__file__).parents[1] / "libidgen.so"), "idgen")]
