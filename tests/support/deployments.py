"""The stores as production runs them: behind TLS and logins, on Unix sockets, replicated and sharded."""

import contextlib
import itertools
import socket
from urllib.parse import quote

from .certs import Authority
from .common import wait_until
from .process import HOST, Server, find_program
from .servers import MariaDB, Redis, ZooKeeper

AWKWARD_PASSWORD = "p@ss/w:rd#%?&=,+"
AWKWARD_LOGIN = f"app:{quote(AWKWARD_PASSWORD, safe='')}"
# The least that docs/redis.md asks for.
LEAST_USER = ["--user", "app", "on", f">{AWKWARD_PASSWORD}", "~idgen:*"]
LEAST_USER += ["+eval", "+get", "+set", "+incrby", "+select", "+scan"]


class RedisOnSocket(Redis):
    @property
    def url(self):
        return f"redis+unix://{self.socket}?db=2"


class RedisWithAcl(Redis):
    password = "root-secret"

    def __init__(self):
        super().__init__("--requirepass", self.password, *LEAST_USER)

    @property
    def url(self):
        return f"redis://{AWKWARD_LOGIN}@{self.address}/3"


class RedisOverTls(Redis):
    """Speaks only TLS on its port. `hosts` are the names in its certificate."""

    def __init__(self, *args, authority=None, **hosts):
        super().__init__()
        self.authority = authority or Authority(self.folder)
        cert, key = self.authority.issue(f"redis-{self.port}", **hosts)
        files = ["--tls-cert-file", cert, "--tls-key-file", key, "--tls-ca-cert-file", self.authority.cert]
        uses = ["--tls-auth-clients", "no", "--tls-replication", "yes", "--tls-cluster", "yes"]
        self.args = ["--port", 0, "--tls-port", self.port, *files, *uses, *args]

    @property
    def url(self):
        return f"rediss://{self.address}?cacert={self.authority.cert}"


class MariaDBOnSocket(MariaDB):
    @property
    def url(self):
        return f"mysql://app:secret@localhost/ids?socket={self.socket}"


class MariaDBOverTls(MariaDB):
    """Refuses TCP connections without TLS. `hosts` are the names in its certificate."""

    def __init__(self, **hosts):
        super().__init__()
        self.authority = Authority(self.folder)
        cert, key = self.authority.issue("mysql", **hosts)
        self.args = [f"--ssl-cert={cert}", f"--ssl-key={key}", "--require-secure-transport=ON"]

    @property
    def url(self):
        return f"{self.url_of('ids')}?ssl-mode=VERIFY_IDENTITY&ssl-ca={self.authority.cert}"


class ZooKeeperWithLogin(ZooKeeper):
    @property
    def url(self):
        return f"zk://{AWKWARD_LOGIN}@{self.address}/ids"


class Group:
    """Several servers that act as one, with the controls of one."""

    nodes = ()

    def is_ready(self):
        raise NotImplementedError

    def introduce(self):
        """Tells the nodes about each other, if their settings do not."""

    def start(self):
        for node in self.nodes:
            node.launch()
        for node in self.nodes:
            node.start()
        self.introduce()
        wait_until(self.is_ready, 60, f"{type(self).__name__} to form")
        return self

    def kill(self):
        for node in self.nodes:
            node.kill()

    def freeze(self):
        for node in self.nodes:
            node.freeze()

    def thaw(self):
        for node in self.nodes:
            node.thaw()

    def stop(self):
        for node in self.nodes:
            node.stop()

    def __enter__(self):
        with contextlib.ExitStack() as on_failure:
            on_failure.callback(self.stop)
            self.start()
            on_failure.pop_all()
        return self

    def __exit__(self, *_):
        self.stop()


def _addresses(nodes):
    return ",".join(node.address for node in nodes)


def _redis_nodes(count, tls):
    if not tls:
        return [Redis() for _ in range(count)]
    first = RedisOverTls()
    return [first, *(RedisOverTls(authority=first.authority) for _ in range(count - 1))]


class Sentinel(Group):
    """A primary, a replica and three sentinels. `secured` adds TLS, and different passwords for data and sentinels."""

    NAME = "ids"

    def __init__(self, secured=False):
        self.secured = secured
        self.nodes = _redis_nodes(5, secured)
        self.data_nodes, self.sentinels = self.nodes[:2], self.nodes[2:]
        for node in self.data_nodes:
            node.args += ["--repl-diskless-sync-delay", 0]
            if secured:
                node.password = "data-secret"
                node.args += ["--requirepass", node.password, "--masterauth", node.password]
        self.data_nodes[1].args += ["--replicaof", HOST, self.data_nodes[0].port]
        for sentinel in self.sentinels:
            self._configure(sentinel)

    @property
    def url(self):
        place = f"{_addresses(self.sentinels)}/{self.NAME}"
        if not self.secured:
            return f"redis+sentinel://{place}"
        options = f"sentinel_username=asker&sentinel_password=ask-secret&cacert={self.nodes[0].authority.cert}"
        return f"rediss+sentinel://:data-secret@{place}/4?{options}"

    def primary(self):
        """The primary, according to the last sentinel."""
        _, port = self.sentinels[-1].command("SENTINEL", "GET-MASTER-ADDR-BY-NAME", self.NAME)
        return next(node for node in self.data_nodes if node.port == int(port))

    def is_ready(self):
        reports = [node.command("INFO", "replication") for node in self.data_nodes]
        return any("master_link_status:up" in report for report in reports)

    def _configure(self, sentinel):
        primary, replica = self.data_nodes
        settings = [f"monitor {self.NAME} {HOST} {primary.port} 2", f"myid {sentinel.port:040}"]
        settings += [f"down-after-milliseconds {self.NAME} 1500", f"failover-timeout {self.NAME} 3000"]
        # Naming the others saves the seconds that discovery takes.
        settings += [f"known-replica {self.NAME} {HOST} {replica.port}"]
        others = [other for other in self.sentinels if other is not sentinel]
        settings += [f"known-sentinel {self.NAME} {HOST} {other.port} {other.port:040}" for other in others]
        if self.secured:
            settings += [f"auth-pass {self.NAME} {primary.password}"]
            sentinel.password = "watch-secret"
            sentinel.args += ["--requirepass", sentinel.password]
            sentinel.args += ["--user", "asker", "on", ">ask-secret", "+sentinel|get-master-addr-by-name"]
        sentinel.config_file = sentinel.folder / "sentinel.conf"
        sentinel.config_file.write_text("".join(f"sentinel {setting}\n" for setting in settings))
        sentinel.args += ["--sentinel"]


class Cluster(Group):
    """Three primaries. `secured` adds TLS and an ACL user."""

    SLOTS = 16384

    def __init__(self, secured=False):
        self.secured = secured
        self.nodes = _redis_nodes(3, secured)
        self._bus_ports = [node.another_port() for node in self.nodes]
        for node, bus_port in zip(self.nodes, self._bus_ports, strict=True):
            node.args += ["--cluster-enabled", "yes", "--cluster-port", bus_port]
            if secured:
                node.password = "data-secret"
                node.args += ["--requirepass", node.password, *LEAST_USER, "+asking", "+cluster|slots"]

    @property
    def url(self):
        if not self.secured:
            return f"redis+cluster://{_addresses(self.nodes)}"
        return f"rediss+cluster://{AWKWARD_LOGIN}@{_addresses(self.nodes)}?cacert={self.nodes[0].authority.cert}"

    def introduce(self):
        if self.nodes[0].command("CLUSTER", "SLOTS"):
            return
        for index, node in enumerate(self.nodes):
            first, end = (self.SLOTS * edge // len(self.nodes) for edge in (index, index + 1))
            node.command("CLUSTER", "SET-CONFIG-EPOCH", index + 1)
            node.command("CLUSTER", "ADDSLOTSRANGE", first, end - 1)
        for node, (other, bus_port) in itertools.product(self.nodes, zip(self.nodes, self._bus_ports, strict=True)):
            if node.port < other.port:
                node.command("CLUSTER", "MEET", HOST, other.port, bus_port)

    def is_ready(self):
        return all("cluster_state:ok" in node.command("CLUSTER", "INFO") for node in self.nodes)

    def owner(self, key):
        slot = self.nodes[0].command("CLUSTER", "KEYSLOT", key)
        ranges = self.nodes[0].command("CLUSTER", "SLOTS")
        port = next(primary[1] for first, last, primary, *_ in ranges if first <= slot <= last)
        return next(node for node in self.nodes if node.port == port)


class Ensemble(Group):
    """Three ZooKeeper nodes."""

    def __init__(self):
        self.nodes = [ZooKeeper("initLimit=100", "syncLimit=10") for _ in range(3)]
        members = []
        for number, node in enumerate(self.nodes, 1):
            members.append(f"server.{number}={HOST}:{node.another_port()}:{node.another_port()}")
            (node.folder / "data").mkdir()
            (node.folder / "data" / "myid").write_text(str(number))
        for node in self.nodes:
            node.args += members

    @property
    def url(self):
        return f"zk://{_addresses(self.nodes)}/ids"

    def is_ready(self):
        return all(node.is_ready() for node in self.nodes)

    def leader(self):
        return next(node for node in self.nodes if node.process and "Mode: leader" in node.report("srvr"))


class Nutcracker(Server):
    """twemproxy's own process."""

    def __init__(self, shards):
        super().__init__()
        self.shards = shards
        self.url = f"redis://{self.address}"

    def command_line(self):
        servers = "".join(f"    - {shard.address}:1\n" for shard in self.shards)
        config = self.folder / "nutcracker.yml"
        config.write_text(f"ids:\n  listen: {self.address}\n  redis: true\n  hash: md5\n  servers:\n{servers}")
        return [find_program("nutcracker"), "-c", config, "-a", HOST, "-s", self.another_port()]

    def is_ready(self):
        with socket.socket() as connection:
            return connection.connect_ex((HOST, self.port)) == 0


class Twemproxy(Group):
    """Two Redis servers behind twemproxy, which only `make test-proxies` installs."""

    def __init__(self):
        self.shards = [Redis(), Redis()]
        self.nodes = [*self.shards, Nutcracker(self.shards)]
        self.url = self.nodes[-1].url

    def is_ready(self):
        return all(node.is_ready() for node in self.nodes)


DEPLOYMENTS = {
    "redis": Redis,
    "redis-unix": RedisOnSocket,
    "redis-acl": RedisWithAcl,
    "redis-tls": RedisOverTls,
    "sentinel": Sentinel,
    "sentinel-tls": lambda: Sentinel(secured=True),
    "cluster": Cluster,
    "cluster-tls": lambda: Cluster(secured=True),
    "twemproxy": Twemproxy,
    "mariadb": MariaDB,
    "mariadb-unix": MariaDBOnSocket,
    "mariadb-tls": MariaDBOverTls,
    "zookeeper": ZooKeeper,
    "zookeeper-digest": ZooKeeperWithLogin,
    "ensemble": Ensemble,
}
