"""The jar in an application outside the checkout, with no Rust."""

import os
import shutil
import subprocess

import pytest

from .maven import install, mvn
from .packages import (
    CROSS,
    DEBIAN_ARM,
    HERE,
    JAR,
    MUSL,
    OLD_GLIBC,
    ON_DEBIAN_ARM,
    X86,
    cross_compile,
    on,
    run,
    with_old_glibc,
)

DRAWN = "1 2\nCONFIG\n"
QUICK_START = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]
JDK = CROSS / "oldest/lib/jvm"


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    """The folder of the application's jars."""
    project = shutil.copytree(HERE / "app", tmp_path_factory.mktemp("java") / "app")
    # Under the name that the application's POM asks for, whatever our version is.
    install(JAR, "-DgroupId=io.idgen.test", "-DartifactId=idgen", "-Dversion=0", "-Dpackaging=jar", "-DgeneratePom")
    mvn("package", cwd=project)
    shutil.copy(JAR, project / "target/idgen.jar")
    return project / "target"


@pytest.fixture
def main(app):
    return [*QUICK_START, "-cp", f"{app}/app.jar:{app}/idgen.jar", "app.Main"]


def test_the_class_path(main, tmp_path):
    assert run(JDK / "bin/java", "-Xcheck:jni", *main, cwd=tmp_path, PATH="") == DRAWN + "amd64\n"


@pytest.mark.parametrize("bundle", ["shaded", "nested"])
def test_a_bundle(bundle, app, tmp_path):
    assert run(JDK / "bin/java", "-jar", app / f"app-{bundle}.jar", cwd=tmp_path, PATH="") == DRAWN + "amd64\n"


def test_an_image_made_by_jlink(app, tmp_path):
    modules = ["--module-path", f"{app}/app.jar:{app}/idgen.jar", "--add-modules=app"]
    subprocess.run(["jlink", *modules, "--output", tmp_path / "image"], check=True)
    assert run(tmp_path / "image/bin/java", "-m", "app/app.Main", cwd=tmp_path, PATH="") == DRAWN + "amd64\n"


def test_glibc_2_17(main, tmp_path):
    output = run(with_old_glibc(JDK / "bin/java"), *main, cwd=tmp_path, LD_LIBRARY_PATH=OLD_GLIBC)
    assert output == DRAWN + "amd64 glibc 2.17\n"


def test_aarch64(main, tmp_path):
    java = DEBIAN_ARM / "usr/lib/jvm/default-java/bin/java"
    assert run(*ON_DEBIAN_ARM, java.resolve(), *main, cwd=tmp_path) == DRAWN + "aarch64\n"


@pytest.mark.parametrize(
    ("mappings_of", "options", "chosen"),
    [(MUSL, [], MUSL), (X86, ["-Dos.name=Mac OS X", "-Dos.arch=aarch64"], "macos-aarch64")],
    ids=["musl", "macos"],
)
def test_the_loader_picks_the_library_of_a_system_that_has_no_jvm_here(
    mappings_of, options, chosen, main, binaries, tmp_path
):
    """This JVM poses as one of that system, in a copy of the jar where that library alone can be loaded."""
    cross_compile(mappings_of, HERE / "load.c", "-o", tmp_path / "load")
    (tmp_path / "maps").write_text(run(*on(mappings_of), tmp_path / "load"))
    run("jar", "--extract", "--file", JAR, cwd=tmp_path)
    os.replace(
        tmp_path / f"io/idgen/{X86}/libidgen_jni.so", tmp_path / "io/idgen" / chosen / binaries[chosen]["jni"].name
    )
    posing = ["unshare", "--map-root-user", "--mount", "sh", "-c", 'mount --bind maps /proc/$$/maps && exec "$@"', "sh"]
    class_path = main[-2].replace("idgen.jar", "none.jar") + ":."
    assert run(*posing, "java", *options, "-cp", class_path, "app.Main", cwd=tmp_path).startswith(DRAWN)
