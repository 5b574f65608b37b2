"""Cargo.toml has the version. Maven cannot read it there, so `make version` copies it into the poms."""

import re

from support import idgen_command
from support.common import ROOT, VERSION

OUR_ARTIFACT = re.compile(r"<artifactId>idgen[\w-]*</artifactId>\s*<version>(\d+\.[\d.]+)</version>")


def test_the_command_has_the_version():
    assert idgen_command.run("memory:", "--version") == (0, f"idgen {VERSION}\n")


def test_every_pom_and_maven_snippet_has_the_version():
    places = ["bindings/**/pom.xml", "benches/**/pom.xml", "examples/**/pom.xml", "tests/**/pom.xml", "docs/*.md"]
    paths = [path for place in places for path in ROOT.glob(place)]
    found = [(path, version) for path in paths for version in OUR_ARTIFACT.findall(path.read_text())]
    assert len(found) > 3 and [each for each in found if each[1] != VERSION] == [], "run `make version`"
