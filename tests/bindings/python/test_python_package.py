"""Installs the binding as users do, into clean environments outside the checkout."""

import os
import shutil
import subprocess
import sys
import tomllib
import venv
import zipfile

import pytest
from support.common import RELEASE, ROOT, TARGET

VERSION = tomllib.loads((ROOT / "Cargo.toml").read_text())["package"]["version"]
PROOF = """
import idgen, importlib.metadata as metadata
assert idgen.USES_EXTENSION
with idgen.Generator("file:./ids") as ids:
    print(ids.next("orders"), idgen.__version__, metadata.version("idgen"), metadata.requires("idgen"))
print(*{line.split(maxsplit=5)[5] for line in open("/proc/self/maps") if "libidgen" in line}, end="")
"""


@pytest.fixture(scope="module")
def pip(tmp_path_factory):
    """Runs pip with a Cargo folder of its own that starts as a copy, so that only idgen itself is compiled."""
    folder = TARGET / "python-package"
    if not folder.exists():
        seed = TARGET / "python-package.new"
        shutil.rmtree(seed, ignore_errors=True)
        shutil.copytree(RELEASE, seed / "release", symlinks=True)
        seed.rename(folder)
    # A fresh clone is always compiled again, and most of that time would go on optimizing it.
    cargo = tmp_path_factory.mktemp("cargo") / "quick-cargo"
    cargo.write_text('#!/bin/sh\nexec cargo --config profile.release.package.idgen.opt-level=0 "$@"\n')
    cargo.chmod(0o755)
    env = os.environ | {"CARGO_TARGET_DIR": str(folder), "CARGO": str(cargo)}
    return lambda *args: subprocess.run([sys.executable, "-m", "pip", "-q", *args], env=env, check=True)


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """A Git repository of the working tree, so that the tests cover changes that are not committed yet."""
    folder = tmp_path_factory.mktemp("repository")
    git = ["git", f"--git-dir={folder}/.git", f"--work-tree={ROOT}", "-c", "user.name=test", "-c", "user.email=test@"]
    subprocess.run(["git", "init", "-q", folder], check=True)
    subprocess.run([*git, "add", "--all"], cwd=ROOT, check=True)
    subprocess.run([*git, "commit", "-q", "--no-gpg-sign", "--no-verify", "-m", "Snapshot"], cwd=ROOT, check=True)
    return folder


def assert_works_once_installed(pip, requirement, folder):
    venv.create(folder / "venv")
    python = folder / "venv" / "bin" / "python"
    pip("--python", python, "install", "--no-cache-dir", requirement)
    output = subprocess.check_output([python, "-I", "-c", PROOF], cwd=folder, env={}, text=True)
    drawn, loaded = output.splitlines()
    assert drawn == f"1 {VERSION} {VERSION} None"
    assert loaded.startswith(str(folder.resolve() / "venv"))


def test_pip_installs_from_a_git_url(pip, repository, tmp_path):
    assert_works_once_installed(pip, f"git+{repository.as_uri()}#subdirectory=bindings/python", tmp_path)


def test_the_wheel_is_for_one_platform_and_carries_the_library_and_its_types(pip, tmp_path):
    pip("wheel", "--no-deps", "--wheel-dir", tmp_path, ROOT / "bindings" / "python")
    wheel = tmp_path / f"idgen-{VERSION}-cp310-abi3-linux_{os.uname().machine}.whl"
    with zipfile.ZipFile(wheel) as archive:
        assert {"idgen/libidgen.so", "idgen/_draw.abi3.so", "idgen/py.typed"} <= set(archive.namelist())
        assert b"Root-Is-Purelib: false" in archive.read(f"idgen-{VERSION}.dist-info/WHEEL")
    assert_works_once_installed(pip, wheel, tmp_path)


def test_a_missing_library_is_an_import_error_that_names_the_override(python):
    host = python("-c", "import idgen", env={"IDGEN_LIBRARY": "/missing/libidgen.so"})
    complaint = host.communicate()[1].splitlines()[-1]
    assert complaint.startswith("ImportError")
    assert "/missing/libidgen.so" in complaint
    assert "IDGEN_LIBRARY" in complaint
