"""The jar and the starter in a JVM for Windows."""

import json
import re
import shutil
import subprocess
import urllib.request
from pathlib import Path

import pytest
from support.common import ROOT
from support.process import HOST, Server

from ..maven import install, mvn
from ..packages import DIST, JAR, VERSION
from . import wine

JAVAC = ["javac", "--release", "17", "-encoding", "UTF-8"]


def class_path(*entries):
    return ";".join(map(wine.path, entries))


def test_the_junit_tests_pass(tmp_path):
    version = re.search(
        r"junit-jupiter</artifactId>\s*<version>5\.(.*?)<", (ROOT / "bindings/java/pom.xml").read_text()
    )
    runner = f"-Dartifact=org.junit.platform:junit-platform-console-standalone:1.{version[1]}"
    mvn(
        "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy",
        runner,
        f"-DoutputDirectory={tmp_path}",
        cwd=tmp_path,
    )
    [junit], classes = tmp_path.glob("*.jar"), tmp_path / "classes"
    sources = list((ROOT / "bindings/java/src/test/java").rglob("*.java"))
    subprocess.run([*JAVAC, "-cp", f"{JAR}:{junit}", "-d", classes, *sources], check=True)
    launcher = ["org.junit.platform.console.ConsoleLauncher", "execute", "--details=summary", "--disable-banner"]
    options = ["-Xcheck:jni", "-cp", class_path(JAR, junit, classes)]
    # The tests find their files from the folder that Maven runs them in.
    (folder := ROOT / "target/java").mkdir(exist_ok=True)
    report = wine.run(*wine.JAVA, *options, *launcher, "--scan-classpath", wine.path(classes), cwd=folder)
    declared = sum(len(re.findall(r"@Test\b", source.read_text())) for source in sources)
    assert int(re.search(r"(\d+) tests successful", report)[1]) >= declared > 0
    assert "WARNING in native method" not in report


@pytest.fixture
def start_jvm(tmp_path, cleanup):
    """start_jvm(user) starts Draw.java as a user whose folders are in this test's, and waits until it has drawn."""
    subprocess.run(
        [*JAVAC, "-Xlint:all", "-Werror", "-cp", JAR, "-d", tmp_path, Path(__file__).with_name("Draw.java")], check=True
    )

    def start(user):
        for folder in (user, "shared", "temp"):
            (tmp_path / folder).mkdir(exist_ok=True)
        # Wine sets these two as a program starts, so only a program can change them.
        places = [
            "set",
            f"LOCALAPPDATA={wine.path(tmp_path / user)}&&",
            "set",
            f"ProgramData={wine.path(tmp_path / 'shared')}&&",
        ]
        java = [
            wine.path(wine.JAVA[0]),
            *wine.JAVA[1:],
            "-Djava.io.tmpdir=temp",
            "-cp",
            class_path(JAR, tmp_path),
            "Draw",
        ]
        process = cleanup(wine.start("cmd", "/c", *places, *java, cwd=tmp_path))
        assert (line := process.stdout.readline()) == "drawn\n", line + wine.finish(process, status=1)
        return process

    return start


def test_a_jvm_removes_the_copies_of_those_that_have_ended_and_loads_only_its_own(start_jvm, tmp_path):
    def copies():
        return set(tmp_path.glob("ann/idgen/*.dll"))

    lasting = start_jvm("ann")
    [in_use] = copies()
    for _ in range(3):
        wine.finish(start_jvm("ann"))
        [left] = copies() - {in_use}
        left.write_text("no DLL")
    assert in_use.exists() and not list(tmp_path.glob("temp/*idgen*"))
    wine.finish(lasting)


def test_a_user_with_a_chinese_name_loads_it(start_jvm, tmp_path):
    for _ in range(2):
        wine.finish(start_jvm("王伟"))
    assert len(list(tmp_path.rglob("*.dll"))) == 1


class Shop(Server):
    def command_line(self):
        return [wine.WINE, *wine.JAVA, "-jar", *self.args, f"--server.address={HOST}", f"--server.port={self.port}"]

    def is_ready(self):
        return "Started Shop" in self.log()


def test_the_spring_example_serves_orders(mariadb, cleanup, tmp_path):
    install(JAR)
    install(DIST / f"idgen-spring-boot-starter-{VERSION}.jar")
    project = shutil.copytree(ROOT / "examples/spring", tmp_path / "shop", ignore=shutil.ignore_patterns("target"))
    mvn("package", "-DskipTests", cwd=project)
    mariadb.sql("CREATE DATABASE shop; GRANT ALL ON shop.* TO app")
    variables = {"DB_PASSWORD": "secret", "DB_ADDRESS": mariadb.address}
    shop = cleanup(Shop(wine.path(project / "target/orders.jar"), env=variables))
    local = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with local.open(f"http://{shop.address}/orders", b"item=tea&item=rice", timeout=120) as response:
        assert len(json.load(response)) == 2
    assert mariadb.sql("SELECT id, number FROM orders ORDER BY id", "shop") == [
        ("1", "ORD-000001"),
        ("2", "ORD-000002"),
    ]
