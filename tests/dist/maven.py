"""Maven, with a local repository of these tests' own."""

import subprocess

from support.common import building

from .packages import CROSS

REPOSITORY = CROSS / "maven"


def mvn(*arguments, cwd):
    with building(REPOSITORY):
        command = ["mvn", "--batch-mode", "--quiet", f"-Dmaven.repo.local={REPOSITORY}", *arguments]
        subprocess.run(command, cwd=cwd, check=True)


def install(jar, *options):
    mvn("org.apache.maven.plugins:maven-install-plugin:3.1.4:install-file", f"-Dfile={jar}", *options, cwd=jar.parent)
