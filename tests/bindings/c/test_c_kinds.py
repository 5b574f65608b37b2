"""Runs each scene in kinds.c under the address and undefined-behaviour sanitizers."""

import os
import re
import subprocess
from pathlib import Path

import pytest
from support.common import RELEASE, ROOT

SOURCE = Path(__file__).with_name("kinds.c")
KINDS = (ROOT / "tests/bindings/kinds.conf").read_text()


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    program = tmp_path_factory.mktemp("c") / "kinds"
    flags = ["-std=c11", "-g", "-Wall", "-Wextra", "-Werror", f"-I{ROOT / 'include'}"]
    flags += ["-fsanitize=address,undefined", "-fno-sanitize-recover=all", "-no-pie"]
    link = [f"-L{RELEASE}", "-lidgen", f"-Wl,-rpath,{RELEASE}"]
    subprocess.run([os.environ.get("CC", "cc"), *flags, SOURCE, *link, "-o", program], check=True)
    return program


@pytest.mark.parametrize("scene", re.findall(r"^    SCENE\((\w+)\),", SOURCE.read_text(), re.MULTILINE))
def test_the_c_calls(program, scene, tmp_path):
    config = f"store=file:{tmp_path}/ids\n{KINDS}"
    ran = subprocess.run([program, scene, config], capture_output=True, text=True, timeout=60, check=False)
    assert (ran.returncode, ran.stderr) == (0, "")
