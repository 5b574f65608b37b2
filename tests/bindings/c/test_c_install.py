"""`make install`, and the guide's programs built against its result from outside the checkout."""

import os
import re
import subprocess
import tomllib

import pytest
from support.common import ROOT
from support.snippets import snippets

GUIDE = "docs/c.md"
VERSION = tomllib.loads((ROOT / "Cargo.toml").read_text())["package"]["version"]


def run(*command, cwd=None, **env):
    """Cargo and make must not lend the programs a way to the library."""
    inherited = {key: value for key, value in os.environ.items() if key not in ("LD_LIBRARY_PATH", "MAKEFLAGS")}
    env = inherited | {key: str(value) for key, value in env.items()}
    return subprocess.check_output(command, cwd=cwd, env=env, text=True)


def install(**variables):
    run("make", "--assume-old=lib", "install-c", *(f"{key}={value}" for key, value in variables.items()), cwd=ROOT)


def needs_shared_library(program):
    return "[libidgen.so.1]" in run("readelf", "--dynamic", program)


def output_of(program, tmp_path, **env):
    """On a store of its own."""
    folder = tmp_path / f"run-{program.name}"
    folder.mkdir()
    return run(program, cwd=folder, **env)


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    prefix = tmp_path_factory.mktemp("prefix")
    install(PREFIX=prefix)
    return prefix


def test_destdir_stages_every_file_and_leaves_no_trace_in_them(tmp_path):
    stage, prefix = tmp_path / "a stage", tmp_path / "R&D"
    for _ in range(2):
        install(DESTDIR=stage, PREFIX=prefix, LIBDIR=prefix / "lib64")
    staged = stage / prefix.relative_to("/")
    files = {str(path.relative_to(staged)): path for path in stage.rglob("*") if not path.is_dir()}
    assert set(files) == {
        *("bin/idgen", "include/idgen.h", "include/idgen.hpp", "lib64/libidgen.a", "lib64/pkgconfig/idgen.pc"),
        *("lib64/libidgen.so", "lib64/libidgen.so.1", f"lib64/libidgen.so.{VERSION}"),
        *("lib64/cmake/idgen/idgenConfig.cmake", "lib64/cmake/idgen/idgenConfigVersion.cmake"),
    }
    assert os.readlink(files["lib64/libidgen.so"]) == "libidgen.so.1"
    assert os.readlink(files["lib64/libidgen.so.1"]) == f"libidgen.so.{VERSION}"
    assert not prefix.exists()
    assert files["lib64/pkgconfig/idgen.pc"].read_text().startswith(f"prefix={prefix}\nlibdir=${{prefix}}/lib64\n")
    assert "a stage" not in files["lib64/cmake/idgen/idgenConfig.cmake"].read_text()


def test_the_command_and_pkg_config_give_the_version(prefix):
    assert VERSION in run(prefix / "bin/idgen", "--version")
    assert run("pkg-config", "--modversion", "idgen", PKG_CONFIG_PATH=prefix / "lib/pkgconfig") == f"{VERSION}\n"


def test_the_guides_c_program_builds_with_pkg_config_shared_and_static(prefix, tmp_path):
    (source, _), (commands,) = snippets(GUIDE, "c"), snippets(GUIDE, "sh")
    (tmp_path / "app.c").write_text(source)
    strict_cc = 'cc() { command cc -std=c99 -Wall -Wextra -Wpedantic -Werror "$@"; }\n'
    run("sh", "-ec", strict_cc + commands, cwd=tmp_path, PKG_CONFIG_PATH=prefix / "lib/pkgconfig")
    shared, static = tmp_path / "app", tmp_path / "app-static"
    assert (needs_shared_library(shared), needs_shared_library(static)) == (True, False)
    assert output_of(shared, tmp_path, LD_LIBRARY_PATH=prefix / "lib") == output_of(static, tmp_path) == "order 1\n"


def test_the_guides_program_with_a_queue_serves_its_tasks_in_order(prefix, tmp_path):
    (tmp_path / "app.c").write_text(snippets(GUIDE, "c")[1])
    flags = ["-Wall", "-Wextra", "-Werror", f"-I{prefix}/include", f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib"]
    run("cc", "app.c", *flags, "-lidgen", "-o", "app", cwd=tmp_path)
    assert run("./app", cwd=tmp_path) == "task 1: 1\ntask 2: 2\ntask 3: 3\n"


def test_the_guides_cpp_program_builds_with_cmake_shared_and_static_from_a_moved_tree(tmp_path):
    install(PREFIX=tmp_path / "installed")
    moved = (tmp_path / "installed").rename(tmp_path / "moved here")
    (source,), (project,) = snippets(GUIDE, "cpp"), snippets(GUIDE, "cmake")
    (tmp_path / "app.cpp").write_text(source)
    (tmp_path / "CMakeLists.txt").write_text(project)
    run("cmake", "-B", "build", cwd=tmp_path, CMAKE_PREFIX_PATH=moved, CXXFLAGS="-Wall -Wextra -Werror")
    run("cmake", "--build", "build", cwd=tmp_path)
    shared, static = tmp_path / "build/app", tmp_path / "build/app-static"
    assert (needs_shared_library(shared), needs_shared_library(static)) == (True, False)
    shown = re.findall(r"// (\d+)$", source, re.MULTILINE)
    assert output_of(shared, tmp_path).split() == output_of(static, tmp_path).split() == shown


@pytest.mark.parametrize(
    ("wanted", "found"),
    [("", True), ("1.0", True), (f"{VERSION} EXACT", True), ("0.9...<2", True)]
    + [("0.9", False), ("1.999", False), ("2", False), (f"0.1...<{VERSION}", False)],
)
def test_cmake_accepts_only_a_compatible_version(prefix, tmp_path, wanted, found):
    lines = ["cmake_minimum_required(VERSION 3.19)", "project(probe NONE)", f"find_package(idgen {wanted} QUIET)"]
    lines += ['message(STATUS "found: ${idgen_FOUND}")']
    (tmp_path / "CMakeLists.txt").write_text("\n".join(lines))
    only_our_prefix = [f"-DCMAKE_PREFIX_PATH={prefix}", "-DCMAKE_FIND_USE_CMAKE_SYSTEM_PATH=OFF"]
    only_our_prefix += ["-DCMAKE_FIND_USE_SYSTEM_ENVIRONMENT_PATH=OFF", "-DCMAKE_MAKE_PROGRAM=make"]
    assert f"found: {int(found)}\n" in run("cmake", "-B", "build", *only_our_prefix, cwd=tmp_path)
