"""The wheels in a Python for Windows."""

import re
import shutil
from pathlib import Path

import pytest
from support.common import ROOT

from ..packages import CROSS, DIST, WINDOWS, wheel_of
from . import wine

API_TESTS = ["test_python_api.py", "test_python_kinds.py"]


def install(what, site):
    options = ["--quiet", "--disable-pip-version-check", "--no-index", "--find-links", wine.path(DIST)]
    wine.run(wine.PYTHON, "-m", "pip", "install", *options, "--target", wine.path(site), what)


@pytest.mark.parametrize("has_extension", [True, False])
def test_the_api_tests_pass(has_extension, tmp_path):
    site = tmp_path / "王伟 site"
    install("idgen" if has_extension else wine.path(wheel_of(WINDOWS, "py3-none")), site)
    variables = {"PYTHONPATH": ";".join(map(wine.path, [site, CROSS / "windows-pytest", ROOT / "tests"]))}
    variables |= {"PYTHONUTF8": "1", "PYTHONDONTWRITEBYTECODE": "1"}
    assert wine.run(wine.PYTHON, "-c", "import idgen; print(idgen.USES_EXTENSION)", **variables) == f"{has_extension}\n"

    shutil.copy(Path(__file__).with_name("fixtures_on_windows.py"), tmp_path / "conftest.py")
    for name in API_TESTS:
        shutil.copy(ROOT / "tests/bindings/python" / name, tmp_path)
    report = wine.run(wine.PYTHON, "-m", "pytest", "-q", "--basetemp=temp", *API_TESTS, cwd=tmp_path, **variables)
    passed, left_out = map(int, re.search(r"(\d+) passed, (\d+) deselected", report).groups())
    assert passed > 4 * left_out
