"""The tests of case on a file system that really ignores it. `make test-exfat` runs this, and needs root."""

import subprocess

import pytest
import test_folder_spelling

globals().update((name, test) for name, test in vars(test_folder_spelling).items() if name.startswith("test_case_"))


def run(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


@pytest.fixture
def caseless(tmp_path, request):
    image, folder = tmp_path / "image", tmp_path / "ids"
    folder.mkdir()
    run("truncate", "--size=32M", image)
    run("mkfs.exfat", image)
    device = run("losetup", "--find", "--show", image)
    request.addfinalizer(lambda: run("losetup", "--detach", device))
    run("mount.exfat-fuse", device, folder)
    request.addfinalizer(lambda: run("umount", "--lazy", folder))
    return folder, {}
