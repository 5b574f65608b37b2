"""Each archive, used where it was unpacked."""

import re
import shutil

import pytest
from support.certs import Authority
from support.common import ROOT
from support.servers import MariaDB, Redis
from support.snippets import snippets

from .packages import (
    ARM,
    DEBIAN_ARM,
    HERE,
    LINUX,
    MAC,
    MUSL,
    ON_DEBIAN_ARM,
    VERSION,
    X86,
    cross_compile,
    on,
    run,
)

GUIDE = "docs/c.md"


@pytest.mark.parametrize("platform", [*LINUX, MAC])
def test_an_archive_has_its_files_and_recipes_that_name_no_path_of_the_build(platform, unpacked):
    tree = unpacked[platform] / "archive"
    shared = ["libidgen.so", "libidgen.so.1", f"libidgen.so.{VERSION}", "idgen_sqlite.so"]
    if platform == MAC:
        shared = ["libidgen.dylib", "libidgen.1.dylib", f"libidgen.{VERSION}.dylib", "idgen_sqlite.dylib"]
    recipes = ["pkgconfig/idgen.pc", "cmake/idgen/idgenConfig.cmake", "cmake/idgen/idgenConfigVersion.cmake"]
    assert {str(path.relative_to(tree)) for path in tree.rglob("*") if path.is_file()} == {
        *("LICENSE-APACHE", "LICENSE-MIT", "LICENSE-THIRD-PARTY", "bin/idgen", "include/idgen.h", "include/idgen.hpp"),
        *(f"lib/{name}" for name in [*shared, *recipes, "libidgen.a", "mysql/plugin/idgen_mysql.so"]),
    }
    texts = [(tree / "lib" / name).read_text() for name in recipes]
    assert not any(str(ROOT) in text for text in texts)
    assert f'/{shared[2]}"' in texts[1]
    assert re.search(r"^ring .*^rustls ", (tree / "LICENSE-THIRD-PARTY").read_text(), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize(
    ("platform", "libc"), [(X86, "libc-2.17.so"), (ARM, "libc-2.17.so"), (MUSL, r"musl\S*\.so")], ids=LINUX
)
def test_every_library_loads_on_the_oldest_system(platform, libc, binaries, tmp_path):
    cross_compile(platform, HERE / "load.c", "-rdynamic", "-o", tmp_path / "load")
    libraries = [binaries[platform][role] for role in ("library", "sqlite", "mysql", "jni", "wheel")]
    mappings = run(*on(platform), tmp_path / "load", *libraries)
    assert re.search(libc, mappings) and "libc.so.6" not in mappings and "libgcc" not in mappings


@pytest.mark.parametrize("linking", ["shared", "static"])
@pytest.mark.parametrize("platform", [*LINUX, MAC])
def test_the_guides_c_program_links_by_pkg_config(platform, linking, unpacked, tmp_path):
    lib = unpacked[platform] / "archive/lib"
    (tmp_path / "app.c").write_text(snippets(GUIDE, "c")[0])
    flags = run("pkg-config", "--cflags", "--libs", "--static", "idgen", PKG_CONFIG_PATH=lib / "pkgconfig").split()
    if linking == "static":
        flags[flags.index("-lidgen")] = lib / "libidgen.a"
    cross_compile(platform, tmp_path / "app.c", *flags, f"-Wl,-rpath,{lib}", "-o", tmp_path / "app")
    needs_library = re.search(rb"libidgen\.so\.1|@rpath/libidgen\.1\.dylib", (tmp_path / "app").read_bytes())
    assert bool(needs_library) == (linking == "shared")
    if platform != MAC:
        assert run(*on(platform), tmp_path / "app", cwd=tmp_path) == "order 1\n"


def test_the_guides_cpp_program_builds_with_cmake_and_the_systems_compiler(unpacked, tmp_path):
    tree = shutil.copytree(unpacked[X86] / "archive", tmp_path / "unpacked here", symlinks=True)
    (tmp_path / "app.cpp").write_text(*snippets(GUIDE, "cpp"))
    (tmp_path / "CMakeLists.txt").write_text(*snippets(GUIDE, "cmake"))
    run("cmake", "-B", "build", cwd=tmp_path, CMAKE_PREFIX_PATH=tree)
    run("cmake", "--build", "build", cwd=tmp_path)
    for program in ("app", "app-static"):
        assert run(tmp_path / "build" / program, cwd=tmp_path).split() == ["1", "2", "5001", "1"]
        shutil.rmtree(tmp_path / "ids")


def next_ids(platform, binaries, config, count):
    return run(*on(platform), binaries[platform]["command"], "next", "a", "-n", str(count), IDGEN_CONFIG=config).split()


def test_the_commands_of_all_platforms_share_a_sequence_over_tls(binaries, cleanup, tmp_path):
    authority, redis = Authority(tmp_path), Redis()
    cert, key = authority.issue("server")
    redis.args = ["--port", 0, "--tls-port", redis.port, "--tls-auth-clients", "no"]
    redis.args += ["--tls-cert-file", cert, "--tls-key-file", key]
    config = f"store=rediss://localhost:{cleanup(redis).port}?cacert={authority.cert} ledger=none timeout=60s"
    ids = [int(id_) for platform in LINUX for id_ in next_ids(platform, binaries, config, 3)]
    assert len(ids) == 9 and ids == sorted(set(ids))


def test_every_platform_scrambles_alike(binaries, tmp_path):
    config = "store=file:{} timeout=60s kind=scrambled key=0123456789abcdef"
    first, *others = (next_ids(platform, binaries, config.format(tmp_path / platform), 50) for platform in LINUX)
    assert len(set(first)) == 50 and others == [first, first]


@pytest.mark.parametrize(
    ("platform", "sqlite"),
    [(X86, ["sqlite3"]), (ARM, [*ON_DEBIAN_ARM, DEBIAN_ARM / "usr/bin/sqlite3"])],
    ids=[X86, ARM],
)
def test_sqlite_draws_with_the_plugin(platform, sqlite, binaries, tmp_path):
    load = f".load {binaries[platform]['sqlite'].with_suffix('')}"
    draw = "SELECT idgen_nextval('a'), idgen_setval('a', 5000), idgen_nexttext('a')"
    assert run(*sqlite, ":memory:", load, draw, IDGEN_CONFIG=f"file:{tmp_path} timeout=60s") == "1|5000|5001\n"


def test_mariadb_draws_with_the_plugin(binaries, cleanup):
    server = MariaDB(f"--plugin-dir={binaries[X86]['mysql'].parent}")
    server.env["IDGEN_CONFIG"] = f"store={server.url} timeout=60s"
    cleanup(server).sql("CREATE FUNCTION idgen_nextval RETURNS INTEGER SONAME 'idgen_mysql.so'")
    assert server.sql("SELECT idgen_nextval('a'), idgen_nextval('a')") == [("1", "2")]
