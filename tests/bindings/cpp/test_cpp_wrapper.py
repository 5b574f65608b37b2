"""Runs each behaviour in wrapper.cpp under the address and undefined-behaviour sanitizers."""

import os
import re
import subprocess
from pathlib import Path

import pytest
from support.common import RELEASE, ROOT, TARGET, building

SOURCE = Path(__file__).with_name("wrapper.cpp")
COMPILE = [os.environ.get("CXX", "c++"), "-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Wconversion", "-Werror"]
COMPILE += [f"-I{ROOT / 'include'}"]


@pytest.fixture(scope="module")
def program():
    program = TARGET / "hosts" / "wrapper"
    inputs = [SOURCE, Path(__file__), *(ROOT / "include").iterdir()]
    flags = ["-std=c++17", "-g1", "-pthread", "-fsanitize=address,undefined", "-fno-sanitize-recover=all", "-no-pie"]
    link = [f"-L{RELEASE}", "-lidgen"]
    with building(program):
        if not program.exists() or program.stat().st_mtime < max(path.stat().st_mtime for path in inputs):
            subprocess.run([*COMPILE, *flags, SOURCE, *link, "-o", program], check=True)
    return program


@pytest.mark.parametrize("behaviour", re.findall(r"^    NAMED\((\w+)\),", SOURCE.read_text(), re.MULTILINE))
def test_the_wrapper(program, behaviour, tmp_path):
    env = {"LD_LIBRARY_PATH": str(RELEASE), "KINDS": (ROOT / "tests/bindings/kinds.conf").read_text()}
    options = {"cwd": tmp_path, "env": os.environ | env, "timeout": 60}
    ran = subprocess.run([program, behaviour], capture_output=True, text=True, check=False, **options)
    assert (ran.returncode, ran.stderr) == (0, "")


def test_the_header_stands_alone_in_cpp20_too():
    subprocess.run([*COMPILE, "-std=c++20", "-fsyntax-only", "-xc++", "-"], input=b"#include <idgen.hpp>", check=True)


def test_the_example_numbers_an_order_and_explains_a_failure(tmp_path):
    example = "target/examples/orders"
    subprocess.run(["make", "-s", "--assume-old=lib", example], cwd=ROOT, check=True)
    output = subprocess.check_output([ROOT / example, "file:./ids"], cwd=tmp_path, text=True)
    assert output == "order 1\nline 1\nline 2\nline 3\n"
    mistyped = [ROOT / example, "store=file:./ids stpe=1"]
    failed = subprocess.run(mistyped, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert (failed.returncode, "stpe" in failed.stderr) == (1, True)
