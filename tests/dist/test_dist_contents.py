"""What holds for every package."""

import tarfile
import zipfile
from pathlib import Path

import pytest
from support.common import ROOT

from .packages import DIST, WHEEL_TAGS, run

PACKAGES = sorted(package.name for package in DIST.glob("idgen-*"))


def files_in(package):
    if package.name.endswith(".tar.gz"):
        with tarfile.open(package) as archive:
            yield from ((file.name, archive.extractfile(file).read()) for file in archive if file.isfile())
    else:
        with zipfile.ZipFile(package) as archive:
            yield from ((name, archive.read(name)) for name in archive.namelist())


def test_the_checksums_cover_every_package():
    """Each platform has an archive and two wheels, and there are two jars."""
    assert run("sha256sum", "--check", "SHA256SUMS", cwd=DIST).count(": OK") == len(PACKAGES) == 3 * len(WHEEL_TAGS) + 2


@pytest.mark.parametrize("package", PACKAGES)
def test_a_package_has_the_licences_and_none_of_the_builders_paths(package):
    files = dict(files_in(DIST / package))
    assert {"LICENSE-APACHE", "LICENSE-MIT"} <= {Path(name).name for name in files}
    paths = [f"{ROOT}/", f"{Path.home()}/.", "/registry/src/"]
    assert [(name, path) for name, content in files.items() for path in paths if path.encode() in content] == []
