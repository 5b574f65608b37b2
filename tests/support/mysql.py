"""What the MySQL tests share."""

import contextlib
import subprocess
import time

import pymysql

from .common import RELEASE
from .proxy import Proxy
from .snippets import snippets

TABLE = snippets("docs/mysql.md", "sql")[0].partition(";")[0]
# Leases of 100 IDs, each taken only when a caller needs it.
ON_DEMAND = "step=100 max_step=100 prefetch=0% runway=0s"


def check(config):
    """What `idgen check` prints."""
    done = subprocess.run([RELEASE / "idgen", "--config", config, "check"], capture_output=True, text=True, check=False)
    return done.stdout + done.stderr


def status(server, name):
    return int(server.sql(f"SHOW GLOBAL STATUS LIKE '{name}'")[0][1])


def connections_of(server, user="app"):
    return len(server.sql(f"SELECT id FROM information_schema.processlist WHERE user = '{user}'"))


@contextlib.contextmanager
def session(server, database="ids"):
    """A connection of root's that stays open. Yields a function that runs a statement and returns its rows."""
    login = {"unix_socket": str(server.socket), "user": "root", "database": database.rpartition("/")[2]}
    with pymysql.connect(**login, autocommit=True) as connection, connection.cursor() as cursor:

        def run(statement):
            cursor.execute(statement)
            return cursor.fetchall()

        yield run


class DrippingProxy(Proxy):
    """While `dripping` is set, replies arrive at one byte every 0.4 seconds. One that has begun so ends so."""

    dripping = False

    def _pump(self, kind, source, sink, lost):
        super()._pump(kind, source, _Dripper(self, sink) if kind == "reply" else sink, lost)


class _Dripper:
    def __init__(self, proxy, sink):
        self._proxy, self._sink = proxy, sink

    def __getattr__(self, name):
        return getattr(self._sink, name)

    def sendall(self, data):
        if not self._proxy.dripping:
            self._sink.sendall(data)
            return
        for byte in data:
            time.sleep(0.4)
            self._sink.sendall(bytes([byte]))
