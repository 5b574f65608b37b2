"""The `idgen` command, for tests of what a store tells it."""

import json
import subprocess

from .common import RELEASE


def run(config, *arguments):
    """Returns the exit status, and all that was printed."""
    command = [RELEASE / "idgen", "--config", config, *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    return done.returncode, done.stdout + done.stderr


def listed(config):
    """The store's marks by name. A name whose mark could not be read has the error's text."""
    command = [RELEASE / "idgen", "--config", config, "list", "--json"]
    return {row["name"]: row["error"] or row["store"] for row in json.loads(subprocess.check_output(command))}
