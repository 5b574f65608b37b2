"""What the tests of the Go and Node examples share: a user who follows the manual, and talk with a test program."""

import contextlib
import os
import subprocess

from .common import ROOT
from .snippets import snippets

GUIDE = "docs/go-node.md"
INSTALL, GO, NODE = snippets(GUIDE, "sh")


class User:
    """Runs the manual's lines for installing and then `lines`, in the empty `home`. `.output` is what they print."""

    def __init__(self, home, lines, **env):
        inherited = {key: value for key, value in os.environ.items() if key not in ("LD_LIBRARY_PATH", "MAKEFLAGS")}
        # The library is built already, so make finds Cargo but does not run it.
        env |= {"HOME": str(home), "CARGO": "true", "PATH": os.path.expandvars("$PATH:$HOME/.cargo/bin")}
        self.output = subprocess.check_output(["sh", "-ec", INSTALL + lines], cwd=ROOT, env=inherited | env, text=True)
        paths = {"PKG_CONFIG_PATH": f"{home}/.local/lib/pkgconfig", "LD_LIBRARY_PATH": f"{home}/.local/lib"}
        self.env = inherited | env | paths
        self.home = home

    def run(self, *command, cwd, config=""):
        env = self.env | {"IDGEN_CONFIG": config}
        return subprocess.check_output(command, cwd=cwd, env=env, text=True, timeout=300)

    @contextlib.contextmanager
    def talk_to(self, *command, config):
        """Gives `reached(word)`, which lets the program go on until it prints that word and waits for a line.

        Afterwards the program must run to its end, and exit by itself.
        """
        options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
        with subprocess.Popen(command, env=self.env | {"IDGEN_CONFIG": config}, **options) as program:

            def reached(word):
                print(file=program.stdin)
                assert program.stdout.readline() == f"{word}\n"

            try:
                yield reached
                assert (program.communicate("\n", timeout=120)[0], program.returncode) == ("done\n", 0)
            finally:
                program.kill()
