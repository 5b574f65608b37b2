"""The packages, unpacked outside the checkout."""

import zipfile

import pytest

from .packages import DIST, JAR, LINUX, MAC, VERSION, run, wheel_of


@pytest.fixture(scope="session")
def unpacked(tmp_path_factory):
    """For each platform but Windows, a folder with its `archive`, its `wheel` and its part of the `jar`."""
    folders = {platform: tmp_path_factory.mktemp(platform) for platform in [*LINUX, MAC]}
    for platform, folder in folders.items():
        run("tar", "-xf", DIST / f"idgen-{VERSION}-{platform}.tar.gz", cwd=folder)
        (folder / f"idgen-{VERSION}-{platform}").rename(folder / "archive")
        with zipfile.ZipFile(wheel_of(platform)) as wheel:
            wheel.extractall(folder / "wheel")
        with zipfile.ZipFile(JAR) as jar:
            jar.extractall(folder / "jar", [name for name in jar.namelist() if f"/{platform}/" in name])
    return folders


@pytest.fixture(scope="session")
def binaries(unpacked):
    """For each platform, every program and shared library in any package, by its role."""

    def of(platform, folder):
        extension = "dylib" if platform.startswith("macos") else "so"
        return {
            "command": folder / "archive/bin/idgen",
            "library": folder / f"archive/lib/libidgen.{extension}",
            "sqlite": folder / f"archive/lib/idgen_sqlite.{extension}",
            "mysql": folder / "archive/lib/mysql/plugin/idgen_mysql.so",
            "jni": folder / f"jar/io/idgen/{platform}/libidgen_jni.{extension}",
            "wheel": folder / "wheel/idgen/libidgen.so",
            "extension": folder / "wheel/idgen/_draw.abi3.so",
        }

    return {platform: of(platform, folder) for platform, folder in unpacked.items()}
