"""Wheels of prebuilt parts, and the tools that bundle an application with one. Nothing here needs Rust."""

import os
import shutil
import subprocess
import sys
import venv
import zipfile
from pathlib import Path

import idgen
import pytest
from support.common import RELEASE, ROOT

APPLICATION = """
import idgen
def main():
    with idgen.Generator("file:ids") as ids:
        print(ids.next("orders"), ids.sequence("orders").next(), idgen.USES_EXTENSION)
if __name__ == "__main__":
    main()
"""
HERE = f"linux_{os.uname().machine}"
PIP_INSTALL = [sys.executable, "-m", "pip", "install", "-q", "--no-index", "--no-compile"]


def run(*command, cwd):
    """Runs an installed application, with nothing in its environment to lead it to the checkout."""
    return subprocess.check_output(command, cwd=cwd, env={"HOME": str(cwd), "PATH": os.defpath}, text=True)


def test_a_local_wheel_has_the_extension_and_the_licences(wheel):
    assert wheel.name == f"idgen-{idgen.__version__}-cp310-abi3-{HERE}.whl"
    with zipfile.ZipFile(wheel) as archive:
        assert {"idgen/libidgen.so", "idgen/_draw.abi3.so", "idgen/py.typed"} <= set(archive.namelist())
        for name in ("LICENSE-MIT", "LICENSE-APACHE"):
            assert archive.read(f"idgen-{idgen.__version__}.dist-info/licenses/{name}") == (ROOT / name).read_bytes()


@pytest.mark.parametrize(
    ("platform", "library_name", "extension_name"),
    [("macosx_11_0_arm64", "libidgen.so", "_draw.abi3.so"), ("win_amd64", "idgen.dll", "_draw.pyd")],
)
def test_a_release_wheel_holds_exactly_the_parts_that_it_is_given(
    build_wheel, tmp_path, platform, library_name, extension_name
):
    library, extension = tmp_path / "libidgen.dylib", tmp_path / "draw.bundle"
    library.write_text("library")
    extension.write_text("extension")
    parts = {"IDGEN_WHEEL_LIBRARY": str(library), "IDGEN_WHEEL_PLATFORM": platform}
    wheel = build_wheel(**parts, IDGEN_WHEEL_EXTENSION=str(extension))
    assert wheel.name.endswith(f"-cp310-abi3-{platform}.whl")
    with zipfile.ZipFile(wheel) as archive:
        packed = {name: archive.read(name) for name in archive.namelist() if name.endswith((".so", ".dll", ".pyd"))}
    assert packed == {f"idgen/{library_name}": b"library", f"idgen/{extension_name}": b"extension"}
    assert build_wheel(**parts).name.endswith(f"-py3-none-{platform}.whl")


def test_a_missing_part_is_named(build_wheel, capfd):
    with pytest.raises(subprocess.CalledProcessError):
        build_wheel(IDGEN_WHEEL_EXTENSION="/missing/draw.so")
    assert "IDGEN_WHEEL_EXTENSION names /missing/draw.so" in capfd.readouterr().err


@pytest.mark.parametrize("compiler", ["/missing/cc", "false"])
def test_without_a_working_compiler_the_wheel_draws_through_ctypes(build_wheel, tmp_path, compiler):
    wheel = build_wheel(CC=compiler)
    assert wheel.name.endswith(f"-py3-none-{HERE}.whl")
    zipfile.ZipFile(wheel).extractall(tmp_path)
    assert run(sys.executable, "-S", "-c", APPLICATION, cwd=tmp_path) == "1 2 False\n"


def test_an_editable_install_has_both_parts(tmp_path):
    project = tmp_path / "checkout/bindings/python"
    shutil.copytree(ROOT / "bindings/python", project, ignore=shutil.ignore_patterns("*.so"))
    shutil.copy(ROOT / "Cargo.toml", tmp_path / "checkout")
    venv.create(tmp_path / "venv")
    options = ["--no-build-isolation", "--prefix", tmp_path / "venv", "--ignore-installed", "--editable", project]
    subprocess.run(
        [*PIP_INSTALL, *options], env=os.environ | {"IDGEN_WHEEL_LIBRARY": str(RELEASE / "libidgen.so")}, check=True
    )
    drawn, source = run(
        tmp_path / "venv/bin/python", "-c", f"{APPLICATION}print(idgen.__file__)", cwd=tmp_path
    ).splitlines()
    assert (drawn, Path(source).parent) == ("1 2 True", project / "src/idgen")


def test_a_folder_from_pip_install_target_works_wherever_it_is_moved(installed, tmp_path):
    shutil.copytree(installed, tmp_path / "moved")
    assert run(sys.executable, "-S", "-c", APPLICATION, cwd=tmp_path / "moved") == "1 2 True\n"


def test_pyinstaller_bundles_both_parts_with_no_option(installed, tmp_path):
    (tmp_path / "shop.py").write_text(APPLICATION)
    env = os.environ | {"PYTHONPATH": str(installed), "PYINSTALLER_CONFIG_DIR": str(tmp_path / "cache")}
    subprocess.run(
        [sys.executable, "-m", "PyInstaller", "--log-level=WARN", "shop.py"], cwd=tmp_path, env=env, check=True
    )
    assert run(tmp_path / "dist/shop/shop", cwd=tmp_path) == "1 2 True\n"
