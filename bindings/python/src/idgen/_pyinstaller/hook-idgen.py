"""Has PyInstaller bundle the native library, which no import leads it to."""
# ruff: noqa: N999 (PyInstaller sets the name of this file)

import sys
from pathlib import Path

library = "idgen.dll" if sys.platform == "win32" else "libidgen.so"
binaries = [(str(Path(__file__).parents[1] / library), "idgen")]
