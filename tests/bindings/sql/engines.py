"""SQLite and MariaDB (or MySQL) with the plugins loaded."""

import os
import subprocess

import pymysql
from support.common import TARGET
from support.servers import MariaDB, SqlError

PLUGINS = TARGET / "sql"
FUNCTIONS = {
    "idgen_nextval": "INTEGER",
    "idgen_nexttext": "STRING",
    "idgen_setval": "INTEGER",
    "idgen_decode": "STRING",
}


def sqlite_shell(script, database=":memory:", config=None, folder=None, options=("-bail",)):
    """Runs a script in the sqlite3 shell, which can find the plugin. `config` becomes $IDGEN_CONFIG."""
    env = {name: value for name, value in os.environ.items() if name != "IDGEN_CONFIG"}
    env |= {"LD_LIBRARY_PATH": str(PLUGINS)} | ({"IDGEN_CONFIG": config} if config else {})
    command = ["sqlite3", "-batch", "-init", os.devnull, *options, database]
    return subprocess.run(
        command, input=script, env=env, cwd=folder, capture_output=True, text=True, timeout=120, check=False
    )


def sqlite(script, *args, **options):
    """Loads the plugin, runs the script, and returns the lines that it printed."""
    done = sqlite_shell(f".load idgen_sqlite\n.timeout 60000\n{script}", *args, **options)
    assert done.returncode >= 0, f"sqlite3 died of signal {-done.returncode}"
    if done.returncode:
        raise SqlError(done.stderr)
    return done.stdout.splitlines()


class PluginServer(MariaDB):
    """A server that can load the plugin. `config` is its $IDGEN_CONFIG, with {own} for its own URL."""

    def __init__(self, config, *args):
        super().__init__(f"--plugin-dir={PLUGINS}", *args)
        self.env["IDGEN_CONFIG"] = config.format(own=self.url)

    def create_functions(self, returns=None):
        """`returns` takes the place of each function's right type."""
        create = "CREATE FUNCTION {} RETURNS {} SONAME 'idgen_mysql.so';"
        self.sql("".join(create.format(name, returns or right) for name, right in FUNCTIONS.items()))
        return self

    def drop_functions(self):
        self.sql("".join(f"DROP FUNCTION {name};" for name in FUNCTIONS))


class Session:
    """One connection, which outlives a failed statement. Calling it runs a statement and returns its rows."""

    def __init__(self, server, database="ids"):
        self._connection = pymysql.connect(
            unix_socket=str(server.socket),
            user="root",
            database=database.rpartition("/")[2],
            autocommit=True,
            read_timeout=120,
            ssl_disabled=True,
        )

    def __call__(self, statement, *values):
        with self._connection.cursor() as cursor:
            cursor.execute(statement, values or None)
            return list(cursor.fetchall())

    def column(self, statement, *values):
        return [value for (value,) in self(statement, *values)]

    def value(self, statement, *values):
        (value,) = self.column(statement, *values)
        return value

    def fill(self, table, count):
        """Makes a table whose column n holds 1 to `count`."""
        self(f"CREATE TABLE {table} (n INT PRIMARY KEY) SELECT 1 AS n")
        for done in (2**power for power in range((count - 1).bit_length())):
            self(f"INSERT INTO {table} SELECT n + {done} FROM {table} WHERE n + {done} <= {count}")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._connection.close()
