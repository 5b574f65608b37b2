"""The wheels, installed by pip outside the checkout and with no Rust."""

import json
import shutil
import sys

import pytest

from .packages import (
    ARM,
    CROSS,
    DEBIAN_ARM,
    DIST,
    HERE,
    LINUX,
    MUSL,
    ON_DEBIAN_ARM,
    WHEEL_TAGS,
    X86,
    run,
    symbols,
    wheel_of,
    with_old_glibc,
)

PIP_INSTALL = ["-m", "pip", "install", "--no-index", "--find-links", DIST, "idgen"]
DRAWN = "1 0 2 True\n"


def install_for(platform, folder):
    run(sys.executable, *PIP_INSTALL, "--only-binary=:all:", f"--platform={WHEEL_TAGS[platform]}", "--target", folder)
    return folder


@pytest.mark.parametrize("platform", LINUX)
def test_auditwheel_accepts_the_tag(platform):
    report = json.loads(run(CROSS / "venv/bin/auditwheel", "show", "--json", wheel_of(platform)))
    assert report["overall_tag"] == WHEEL_TAGS[platform].replace("manylinux2014", "manylinux_2_17")
    assert not report["external_libs"]


@pytest.mark.parametrize("platform", WHEEL_TAGS)
def test_pip_picks_the_platforms_wheel_with_its_licences(platform, tmp_path):
    install_for(platform, tmp_path)
    assert f"Tag: cp310-abi3-{WHEEL_TAGS[platform]}\n" in next(tmp_path.glob("*.dist-info/WHEEL")).read_text()
    licences = {path.name for path in tmp_path.glob("*.dist-info/licenses/*")}
    assert licences == {"LICENSE-APACHE", "LICENSE-MIT", "LICENSE-THIRD-PARTY"}


def test_a_new_virtual_environment_draws(tmp_path):
    python, path = tmp_path / "venv/bin/python", tmp_path / "venv/bin"
    run(sys.executable, "-m", "venv", tmp_path / "venv")
    run(python, *PIP_INSTALL, cwd=tmp_path, PATH=path)
    assert run(python, shutil.copy(HERE / "draw.py", tmp_path), cwd=tmp_path, PATH=path).startswith(DRAWN)


def test_a_free_threaded_python_installs_the_wheel_without_the_extension(tmp_path):
    python = tmp_path / "venv/bin/python"
    run(CROSS / "free-threaded/bin/python3", "-m", "venv", tmp_path / "venv")
    run(python, *PIP_INSTALL, cwd=tmp_path)
    assert run(python, shutil.copy(HERE / "draw.py", tmp_path), cwd=tmp_path).startswith("1 0 2 False\n")
    assert run(python, "-c", "import idgen, sys; print(sys._is_gil_enabled())") == "False\n"


def draw_with(python, platform, folder):
    site = install_for(platform, folder / "site")
    return run(*python, shutil.copy(HERE / "draw.py", folder), cwd=folder, PYTHONPATH=site)


def test_the_oldest_python_draws_on_the_oldest_glibc(tmp_path):
    python = with_old_glibc(CROSS / "oldest/bin/python3.10")
    assert draw_with([python], X86, tmp_path) == DRAWN + "x86_64 glibc 2.17 3.10\n"


def test_aarch64_draws(tmp_path):
    assert draw_with([*ON_DEBIAN_ARM, DEBIAN_ARM / "usr/bin/python3"], ARM, tmp_path).startswith(DRAWN + "aarch64 ")


def test_musl_has_all_that_the_extension_needs_besides_python(binaries):
    """There is no Python for musl to load it with."""
    needed = symbols(binaries[MUSL]["extension"], "--dynamic", "--undefined-only", "--no-weak")
    left = needed - symbols("/lib/ld-musl-x86_64.so.1", "--dynamic", "--defined-only")
    assert left and all(name.startswith(("Py", "_Py")) for name in left)
