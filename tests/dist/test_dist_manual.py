"""The lines of docs/install.md, run as written."""

import shutil

from support.snippets import snippets

from .packages import DIST, VERSION, run


def test_the_install_lines(tmp_path):
    folder, repository = shutil.copytree(DIST, tmp_path / "dist"), tmp_path / "maven"
    lines = "\n".join([*snippets("docs/install.md", "sh"), "python3 -c 'import idgen; print(idgen.USES_EXTENSION)'"])
    output = run("bash", "-ec", lines, cwd=folder, MAVEN_OPTS=f"-Dmaven.repo.local={repository}")
    assert output.endswith(f"idgen {VERSION}\nTrue\n")
    starter = repository / "io/idgen/idgen-spring-boot-starter" / VERSION
    assert "<artifactId>idgen</artifactId>" in next(starter.glob("*.pom")).read_text()
    assert (repository / f"io/idgen/idgen/{VERSION}/idgen-{VERSION}.jar").is_file()
