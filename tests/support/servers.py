"""Real Redis, MariaDB, MySQL and ZooKeeper servers. `process.Server` has what they share."""

import functools
import getpass
import hashlib
import itertools
import os
import re
import shutil
import socket
import subprocess
import tempfile

from .common import TARGET, building, wait_until
from .process import HOST, Server, find_program

__all__ = ["ADMIN", "MariaDB", "Redis", "RedisError", "SqlError", "ZooKeeper", "wait_until"]

ADMIN = "admin:secret"


class RedisError(Exception):
    """An error reply."""


class Redis(Server):
    """Saves nothing by itself: a restart comes back empty, or with the last SAVE."""

    password = None  # for `command`, on a server that asks for one
    config_file = None

    @property
    def url(self):
        return f"redis://{self.address}"

    @property
    def socket(self):
        return self.folder / "redis.sock"

    def command_line(self):
        listen = ["--bind", HOST, "--port", self.port, "--unixsocket", self.socket]
        program = [find_program("redis-server"), *filter(None, [self.config_file])]
        return [*program, *listen, "--save", "", "--dir", self.folder, *self.args]

    def is_ready(self):
        try:
            return self.command("PING") == "PONG"
        except OSError:
            return False
        except RedisError as error:
            return not str(error).startswith("LOADING")

    def command(self, *args, db=0):
        """Runs one command over the Unix socket, and returns a str, an int, None or a list of these."""
        with socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(30)
            connection.connect(str(self.socket))
            with connection.makefile("rwb") as stream:
                if self.password:
                    _ask_redis(stream, "AUTH", self.password)
                if db:
                    _ask_redis(stream, "SELECT", db)
                return _ask_redis(stream, *args)


def _ask_redis(stream, *args):
    words = [arg if isinstance(arg, bytes) else str(arg).encode() for arg in args]
    stream.write(b"*%d\r\n" % len(words) + b"".join(b"$%d\r\n%s\r\n" % (len(word), word) for word in words))
    stream.flush()
    return _read_reply(stream)


def _read_reply(stream):
    line = stream.readline().decode().rstrip("\r\n")
    match line[:1], line[1:]:
        case "+", text:
            return text
        case "-", text:
            raise RedisError(text)
        case ":", number:
            return int(number)
        case "$" | "*", "-1":
            return None
        case "$", length:
            return stream.read(int(length) + 2)[:-2].decode(errors="surrogateescape")
        case "*", length:
            return [_read_reply(stream) for _ in range(int(length))]
    raise ConnectionError(f"Redis hung up or answered {line!r}")


class SqlError(Exception):
    """A failed statement."""


class MariaDB(Server):
    """MariaDB, or Oracle's MySQL if $IDGEN_TEST_MYSQLD is the path of its mysqld.

    `.url` logs in as app:secret, who may do anything in the database `ids` and those from `new_database`.
    The login `ADMIN` may do anything at all.
    """

    def __init__(self, *args, env=None, mysqld=None):
        super().__init__(*args, env=env)
        mysqld = mysqld or os.environ.get("IDGEN_TEST_MYSQLD")
        self.oracle = bool(mysqld)
        self._program = os.path.abspath(mysqld) if mysqld else find_program("mariadbd")
        self._numbers = itertools.count(1)

    @functools.cached_property
    def version(self):
        """The major and the minor number."""
        banner = subprocess.check_output([self._program, "--no-defaults", "--version"], text=True)
        return tuple(map(int, re.search(r"Ver (\d+)\.(\d+)", banner).groups()))

    @property
    def url(self):
        return self.url_of("ids")

    @property
    def socket(self):
        return self.folder / "mysql.sock"

    def url_of(self, database, login="app:secret"):
        return f"mysql://{login}@{self.address}/{database}"

    def new_database(self):
        """Makes an empty database and returns its URL, whose last part is its name."""
        name = f"ids{next(self._numbers)}"
        self.sql(f"CREATE DATABASE {name}")
        return self.url_of(name)

    def sql(self, text, database="ids"):
        """Runs statements as root, and returns their rows as tuples of str (None for NULL).

        `database` is a name, a URL from `new_database`, or None.
        """
        command = [find_program("mariadb"), "--no-defaults", f"--socket={self.socket}", "--user=root", "--skip-ssl"]
        command += ["--batch", "--raw", "--skip-column-names", "--default-character-set=utf8mb4"]
        command += [database.rpartition("/")[2]] if database else []
        done = subprocess.run(command, input=text, capture_output=True, errors="surrogateescape", check=False)
        if done.returncode:
            raise SqlError(done.stderr.strip())
        lines = done.stdout.split("\n")[:-1]
        return [tuple(None if cell == "NULL" else cell for cell in line.split("\t")) for line in lines]

    def command_line(self):
        data, setup = self.folder / "data", self.folder / "setup.sql"
        if data.exists():
            setup.write_text("DO 0;\n")
        else:
            # auto.cnf holds MySQL's server UUID, which a replica must not share with its primary.
            shutil.copytree(self._template(), data, ignore=shutil.ignore_patterns("auto.cnf"))
            setup.write_text(
                "CREATE DATABASE ids;\nCREATE USER app IDENTIFIED BY 'secret';\nGRANT ALL ON `ids%`.* TO app;\n"
                "CREATE USER admin IDENTIFIED BY 'secret';\nGRANT ALL ON *.* TO admin;\n"
            )
        listen = [f"--bind-address={HOST}", f"--port={self.port}", f"--socket={self.socket}", "--skip-name-resolve"]
        files = [f"--datadir={data}", f"--tmpdir={self.folder}", f"--init-file={setup}"]
        return [self._program, *self._options(), *listen, *files, "--max-connections=500", *self.args]

    def is_ready(self):
        try:
            return self.socket.exists() and self.sql("SELECT 1", None) == [("1",)]
        except SqlError:
            return False

    def kill(self):
        super().kill()
        for leftover in self.folder.glob("mysql.sock*"):
            leftover.unlink()

    def _options(self):
        shared = ["--no-defaults", f"--user={getpass.getuser()}", "--innodb-buffer-pool-size=16M"]
        shared += ["--innodb-use-native-aio=0", "--performance-schema=0"]
        if self.oracle and self.version < (8, 0):
            return [*shared, "--innodb-log-file-size=4M"]
        if self.oracle:
            return [*shared, "--innodb-redo-log-capacity=8M", "--mysqlx=0", "--skip-log-bin"]
        return [*shared, "--innodb-log-file-size=4M", "--innodb-log-buffer-size=2M"]

    def _template(self):
        """An initialised data folder, made once for each build of the server."""
        build = f"{self._program} {os.stat(self._program).st_mtime_ns} {self._options()}"
        template = TARGET / "test-servers" / hashlib.sha256(build.encode()).hexdigest()[:16]
        with building(template), tempfile.TemporaryDirectory(dir=template.parent) as scratch:
            if not template.exists():
                if self.oracle:
                    command = [self._program, *self._options(), "--initialize-insecure"]
                else:
                    # With --user the script would try to chown files outside the data folder.
                    options = [option for option in self._options() if not option.startswith("--user")]
                    command = [find_program("mariadb-install-db"), *options, "--skip-test-db", "--skip-name-resolve"]
                    command += ["--auth-root-authentication-method=normal"]
                command += [f"--datadir={scratch}/data", f"--tmpdir={scratch}"]
                done = subprocess.run(command, capture_output=True, text=True, check=False)
                if done.returncode:
                    raise RuntimeError(f"could not initialise a data folder:\n{done.stdout}{done.stderr}")
                os.rename(f"{scratch}/data", template)
        return template


class ZooKeeper(Server):
    """One node. `args` are extra lines of zoo.cfg."""

    JARS = ("zookeeper", "zookeeper-jute", "metrics-core", "snappy-java", "slf4j-api", "slf4j-simple")
    MAIN = "org.apache.zookeeper.server.quorum.QuorumPeerMain"

    @property
    def url(self):
        return f"zk://{self.address}/ids"

    @classmethod
    def java(cls):
        classpath = ":".join(f"/usr/share/java/{jar}.jar" for jar in cls.JARS)
        quick = ["-Xmx128m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData"]
        return [find_program("java"), *quick, "-Djava.net.preferIPv4Stack=true", "-cp", classpath]

    def command_line(self):
        settings = [f"dataDir={self.folder}/data", f"clientPortAddress={HOST}", f"clientPort={self.port}"]
        settings += ["admin.enableServer=false", "4lw.commands.whitelist=*", "maxClientCnxns=0", "preAllocSize=1024"]
        # What is written but not synced survives kill -9, and no test cuts the power.
        settings += ["forceSync=no", "tickTime=200", "maxSessionTimeout=60000", *self.args]
        (self.folder / "zoo.cfg").write_text("\n".join(settings) + "\n")
        return [*self.java(), "-Dzookeeper.jmx.log4j.disable=true", self.MAIN, self.folder / "zoo.cfg"]

    def is_ready(self):
        try:
            return "Mode: " in self.report("srvr", timeout=1)
        except OSError:
            return False

    def report(self, word, timeout=30):
        """The answer to a four-letter command."""
        with socket.create_connection((HOST, self.port), timeout) as connection, connection.makefile() as answer:
            connection.sendall(word.encode())
            return answer.read()
