"""A JVM inside a host that forks, such as Python with JPype."""

import os
import subprocess
from pathlib import Path

import pytest
from support.common import JAR

HERE = Path(__file__).parent


# With ticks of a second, the child would count on in its parent's tick if it missed the fork.
@pytest.mark.parametrize(("way", "settings"), [("plain", ""), ("cursor", ""), ("plain", "kind=time tick=1s")])
def test_a_forked_jvm_issues_nothing_that_it_inherited(way, settings, tmp_path):
    jar, library = JAR, tmp_path / "fork.so"
    subprocess.run(
        ["cc", "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC", HERE / "fork.c", "-o", library], check=True
    )
    subprocess.run(["javac", "-cp", jar, "-d", tmp_path, HERE / "Forking.java"], check=True)
    # The child has no compiler or collector threads, so it must need neither.
    java = ["java", "-Xint", "-Xmn64m", "--enable-native-access=ALL-UNNAMED", "-cp", f"{jar}:{tmp_path}"]
    env = os.environ | {"IDGEN_CONFIG": f"file:{tmp_path}/ids {settings}"}
    before, child, parent = map(
        int, subprocess.check_output([*java, "Forking", library, way], env=env, timeout=60).split()
    )
    assert len({before, child, parent}) == 3 and child > before + 1 and parent > before
