"""Runs the JUnit tests of jpa/ and mappers/ outside the checkout, against MariaDB. $IDGEN_TEST_BOOT tries another Boot."""

import json
import os
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

from support.common import TARGET, VERSION
from support.snippets import snippets

GUIDES_TEST = """package guide;
import static org.junit.jupiter.api.Assertions.assertEquals;
import io.idgen.Generator;
import io.idgen.spring.IdgenTest;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
@org.springframework.test.context.TestPropertySource(properties = %s)
%s"""


def add_the_guides_test(folder):
    """Adds the test that the guide shows, with the guide's config and an application of its own."""
    config = " ".join(snippets("docs/guides/testing.md", "ini")[0].split())
    test = snippets("docs/guides/testing.md", "java")[0]
    folder.mkdir()
    (folder / "InvoicesTest.java").write_text(GUIDES_TEST % (json.dumps(f"idgen.config={config}"), test))
    (folder / "Shop.java").write_text("package guide; @org.springframework.boot.SpringBootConfiguration class Shop {}")


def test_hibernate_mybatis_and_spring_data_jdbc(mariadb, tmp_path):
    mariadb.sql("GRANT ALL ON *.* TO admin WITH GRANT OPTION")
    project = shutil.copytree(Path(__file__).parent, tmp_path / "project")
    add_the_guides_test(project / "jpa/src/test/java/guide")
    maven = ["mvn", "--batch-mode", "--quiet", "--fail-at-end", f"-Dmaven.repo.local={TARGET}/maven"]
    maven += [f"-Didgen.version={VERSION}"]
    if boot := os.environ.get("IDGEN_TEST_BOOT"):
        maven += [f"-Dboot.version={boot}", *["-Pboot4"] * boot.startswith("4")]
    [section] = [
        block.strip() for block in snippets("docs/guides/replacing.md", "text") if "epoch=1288834974657" in block
    ]
    env = os.environ | {"TEST_DB_ADDRESS": mariadb.address, "TEST_PLUS_SECTION": section}
    env["MAVEN_OPTS"] = "-XX:TieredStopAtLevel=1 " + env.get("MAVEN_OPTS", "")
    subprocess.run([*maven, "test"], cwd=project, env=env, check=True)

    # Surefire passes over a class whose name or annotations it does not know.
    ran = {
        case.get("classname").rpartition(".")[2].partition("$")[0]
        for report in project.glob("*/target/surefire-reports/TEST-*.xml")
        for case in ElementTree.parse(report).iterfind("testcase")
    }
    other_boot = "Boot3" if boot and boot.startswith("4") else "Boot4"
    assert ran == {path.stem for path in project.glob("*/src/**/*Test.java") if not path.stem.startswith(other_boot)}
