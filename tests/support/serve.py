"""Runs disposable servers for tests that are not written in Python.

serve.py NAME...              prints one URL a line, then lives until its standard input closes
serve.py NAME... -- COMMAND   runs the command with $IDGEN_TEST_<NAME> set to each URL
"""

import contextlib
import os
import signal
import subprocess
import sys
from pathlib import Path

sys.path[0] = str(Path(__file__).resolve().parents[1])

from support.deployments import DEPLOYMENTS


def main(arguments):
    split = arguments.index("--") if "--" in arguments else len(arguments)
    names, command = arguments[:split], arguments[split + 1 :]
    if not names or not set(names) <= set(DEPLOYMENTS):
        sys.exit(f"{__doc__}\nNames: {' '.join(DEPLOYMENTS)}")
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    with contextlib.ExitStack() as stack:
        urls = [stack.enter_context(DEPLOYMENTS[name]()).url for name in names]
        if command:
            variables = {f"IDGEN_TEST_{n.upper().replace('-', '_')}": url for n, url in zip(names, urls, strict=True)}
            return subprocess.call(command, env=os.environ | variables)
        print(*urls, sep="\n", flush=True)
        sys.stdin.read()
        return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
