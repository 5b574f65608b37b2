"""The life of one disposable server process."""

import atexit
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .common import wait_until

HOST = "127.0.0.1"

# A server dies with the thread that started it, even if the tests are killed. This thread outlives every test.
_launcher = ThreadPoolExecutor(max_workers=1)


def find_program(name):
    path = shutil.which(name, path=os.environ["PATH"] + ":/usr/sbin")
    if not path:
        raise FileNotFoundError(f"{name} is not installed; run `make deps`")
    return path


def reserve_port():
    """Returns a socket that is bound but not listening. Its port refuses connections and is never handed to anyone
    else, yet a server that sets SO_REUSEADDR can listen on it, again and again."""
    holder = socket.socket()
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind((HOST, 0))
    return holder


class Server:
    """A server on a loopback port of its own, with its data in a temporary folder. `with` starts and stops it.

    `args` are added to its command line and `env` to its environment; both may be changed between starts.
    """

    def __init__(self, *args, env=None):
        self.args = list(args)
        self.env = dict(env or {})
        self.folder = Path(tempfile.mkdtemp(prefix="idgen-"))
        self.process = None
        self._holders = []
        self.port = self.another_port()
        atexit.register(self.stop)

    def command_line(self):
        raise NotImplementedError

    def is_ready(self):
        raise NotImplementedError

    def another_port(self):
        self._holders.append(reserve_port())
        return self._holders[-1].getsockname()[1]

    @property
    def address(self):
        return f"{HOST}:{self.port}"

    def log(self):
        return (self.folder / "log").read_text(errors="replace")

    def launch(self):
        """Starts the process without waiting for it, so that several can come up together."""
        if self.process is None:
            command = ["setpriv", "--pdeathsig", "KILL", *map(str, self.command_line())]
            with open(self.folder / "log", "ab") as log:
                options = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log, "env": os.environ | self.env}
                self.process = _launcher.submit(subprocess.Popen, command, cwd=self.folder, **options).result()

    def start(self):
        """Starts the server, or restarts it on the same port and data, and waits until it answers."""
        self.launch()
        name = type(self).__name__
        wait_until(lambda: self.process.poll() is not None or self.is_ready(), 120, f"{name} to start")
        if self.process.poll() is not None:
            raise RuntimeError(f"{name} exited with status {self.process.returncode}:\n{self.log()[-4000:]}")
        return self

    def kill(self):
        """kill -9. The data and the port are kept."""
        if self.process is not None:
            self.process.kill()
            self.process.wait()
            self.process = None

    def freeze(self):
        """Pauses the server: connections are still accepted, but nothing is answered."""
        self.process.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, self.process.pid, os.WSTOPPED | os.WNOWAIT)

    def thaw(self):
        self.process.send_signal(signal.SIGCONT)

    def stop(self):
        """Ends the server for good, and removes its data."""
        if self.process is not None and self.process.poll() is not None:
            print(
                f"{type(self).__name__} had exited with {self.process.returncode}:", self.log()[-4000:], file=sys.stderr
            )
        self.kill()
        for holder in self._holders:
            holder.close()
        shutil.rmtree(self.folder, ignore_errors=True)
        atexit.unregister(self.stop)

    def __enter__(self):
        try:
            return self.start()
        except BaseException:
            self.stop()
            raise

    def __exit__(self, *_):
        self.stop()
