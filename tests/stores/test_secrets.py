"""Passwords and certificates that are replaced while a generator runs."""

import base64
import hashlib
import itertools
import shutil
import time
from urllib.parse import urlsplit

import pytest
from support.certs import Authority
from support.deployments import Cluster, MariaDBOverTls, RedisOverTls, Sentinel
from support.hosts import Failure
from support.load import failure_of
from support.mysql import status
from support.servers import wait_until
from support.zookeeper import zk_cli

# Each draw is one claim, and none is made in the background.
STRICT = "order=strict"


class Mounted:
    """A folder of secrets as Kubernetes keeps one: each file is a link through `..data`, which is swapped."""

    def __init__(self, folder, **files):
        self.folder, self._numbers, self._files = folder, itertools.count(), {}
        folder.mkdir()
        self.renew(**files)
        for name in files:
            (folder / name).symlink_to(f"..data/{name}")

    def __truediv__(self, name):
        return self.folder / name

    def renew(self, **files):
        self._files |= files
        old, new = (self / "..data").resolve(), self / f"..{next(self._numbers)}"
        new.mkdir()
        for name, text in self._files.items():
            (new / name).write_text(text)
        (self / "..data_tmp").symlink_to(new.name)
        (self / "..data_tmp").replace(self / "..data")
        shutil.rmtree(old, ignore_errors=True)


class RedisAccount:
    def __init__(self, request):
        self.server = request.getfixturevalue("redis")
        self.url = f"redis://rotated@{self.server.address}"
        self.set_password("first")

    def set_password(self, password):
        self.server.command("ACL", "SETUSER", "rotated", "on", "resetpass", f">{password}", "~*", "+@all")
        self.server.command("CLIENT", "KILL", "USER", "rotated")

    def wrong_logins(self):
        return sum(entry[entry.index("count") + 1] for entry in self.server.command("ACL", "LOG"))


class MariaDBAccount:
    def __init__(self, request):
        self.server = request.getfixturevalue("shared_mariadb")
        database = request.getfixturevalue("database").rpartition("/")[2]
        self.user, self.url = f"of_{database}", f"mysql://of_{database}@{self.server.address}/{database}"
        self.server.sql(f"CREATE USER {self.user} IDENTIFIED BY 'first'; GRANT ALL ON {database}.* TO {self.user}")
        self._earlier = status(self.server, "Aborted_connects")

    def set_password(self, password):
        self.server.sql(f"ALTER USER {self.user} IDENTIFIED BY '{password}'; KILL USER {self.user}")

    def wrong_logins(self):
        return status(self.server, "Aborted_connects") - self._earlier


class ZooKeeperAccount:
    """Its password is in the ACLs of the sequence `orders` and, unless anyone may use that, of the root."""

    def __init__(self, request, has_open_root=False):
        self.server = request.getfixturevalue("shared_zookeeper")
        self.url = request.getfixturevalue("znode").replace("//", "//app@")
        root, self._password = urlsplit(self.url).path, "first"
        self._nodes = [f"{root}/orders"] if has_open_root else [f"{root}/orders", root]
        if has_open_root:
            zk_cli(self.server, "create /ids", f"create {root}")

    def set_password(self, password):
        digest = base64.b64encode(hashlib.sha1(f"app:{password}".encode()).digest()).decode()
        changes = [f"setAcl {node} digest:app:{digest}:cdrwa" for node in self._nodes]
        zk_cli(self.server, f"addauth digest app:{self._password}", *changes)
        self._password = password


ACCOUNTS = {
    "redis": RedisAccount,
    "mariadb": MariaDBAccount,
    "zookeeper": ZooKeeperAccount,
    "zookeeper-open-root": lambda request: ZooKeeperAccount(request, has_open_root=True),
}


@pytest.fixture(params=ACCOUNTS)
def account(request):
    return ACCOUNTS[request.param](request)


@pytest.fixture
def secret(tmp_path):
    return Mounted(tmp_path / "secret", password="first\n")


def config_of(account, secret, settings):
    return f"store={account.url}?password_file={secret / 'password'} ledger=none {settings}"


def next_on_a_new_connection(host, name="orders"):
    host.discard()
    return host.next(name)


def next_soon(host, name="orders"):
    """All sequences share a pause of up to a second after a refusal. The logins' own pauses are longer."""

    def attempt():
        try:
            return host.next(name)
        except Failure as failure:
            assert failure.status == "CONFIG", failure
            return None

    return wait_until(attempt, 10, "the new secret to be tried")


def test_a_file_that_changes_before_its_server_fails_no_call(shell, account, secret):
    host = shell(config_of(account, secret, STRICT))
    drawn = [host.next("orders")]
    for damage in (lambda path: path.write_text(""), lambda path: path.write_text("sec"), lambda path: path.unlink()):
        damage((secret / "password").resolve())
        drawn.append(next_on_a_new_connection(host))
    secret.renew(password="second\n")
    drawn.append(next_on_a_new_connection(host))
    account.set_password("second")
    drawn.append(host.next("orders"))
    (secret / "password").unlink()
    drawn.append(next_on_a_new_connection(host))
    assert drawn == list(range(1, 8))


@pytest.mark.parametrize("account", ["redis", "mariadb", "zookeeper"], indirect=True)
def test_leases_resume_by_themselves_once_the_file_follows_its_server(shell, account, secret):
    host = shell(config_of(account, secret, "step=100 max_step=100 prefetch=50% runway=0s"))
    assert host.next("orders") == 1
    account.set_password("second")
    assert host.draw("orders", 60) == list(range(2, 62))
    wait_until(lambda: host.stats()["sequences"][0]["failing"], what="the prefetch to be refused")
    secret.renew(password="second")
    wait_until(lambda: host.stats()["sequences"][0]["standby"], 10, "a lease with no draw")
    assert host.draw("orders", 100) == list(range(62, 162))


@pytest.mark.parametrize("account", ["redis", "mariadb"], indirect=True)
@pytest.mark.parametrize("is_a_mirror", [False, True])
def test_wrong_logins_back_off_but_a_new_file_is_tried_at_once(shell, account, secret, tmp_path, is_a_mirror):
    mirrors = f"mirror=file:{tmp_path}/a mirror=file:{tmp_path}/b" * is_a_mirror
    host = shell(config_of(account, secret, f"{mirrors} step=1 max_step=1 runway=0s"))
    account.set_password("second")
    began, names = time.monotonic(), itertools.cycle(map(str, range(50)))
    while time.monotonic() < began + 3:
        try:
            host.try_next(next(names))
        except Failure as failure:
            assert failure.status in ("WOULD_BLOCK", "CONFIG") and "first" not in failure.message, failure
    assert 1 <= account.wrong_logins() <= 3
    secret.renew(password="second")
    assert next_soon(host) == 1
    wait_until(lambda: not host.stats()["health"]["store_down"], 10, "the store to be back")


@pytest.mark.parametrize("account", ["redis"], indirect=True)
def test_a_refusal_names_a_file_that_is_gone_and_ends_when_the_server_relents(shell, account, secret):
    host = shell(config_of(account, secret, STRICT))
    account.set_password("second")
    (secret / "password").unlink()
    assert f"cannot read {secret / 'password'}" in failure_of("CONFIG", host.next, "orders")
    account.set_password("first")
    assert next_soon(host) == 1


def test_sentinels_and_their_primary_each_follow_their_own_file(shell, cleanup, tmp_path):
    group, secret = cleanup(Sentinel(secured=True)), Mounted(tmp_path / "secret", data="data-secret", ask="ask-secret")
    files = f"sentinel_password_file={secret / 'ask'}&password_file={secret / 'data'}"
    url = group.url.replace(":data-secret@", "").replace("sentinel_password=ask-secret", files)
    host = shell(f"store={url} ledger=none {STRICT}")
    secret.renew(data="data-2", ask="ask-2")
    for sentinel in group.sentinels:
        sentinel.command("ACL", "SETUSER", "asker", "resetpass", ">ask-2")
    assert next_on_a_new_connection(host) == 1
    group.data_nodes[0].command("CONFIG", "SET", "requirepass", "data-2")
    assert next_on_a_new_connection(host) == 2


def test_a_clusters_nodes_may_change_their_password_one_by_one(shell, cleanup, secret):
    cluster = cleanup(Cluster())
    for node in cluster.nodes:
        node.command("ACL", "SETUSER", "app", "on", ">first", "~*", "+@all")
    names = {cluster.owner(f"idgen:{name}"): name for name in "abcdefgh"}
    assert len(names) == 3
    host = shell(
        f"store={cluster.url.replace('//', '//app@')}?password_file={secret / 'password'} ledger=none {STRICT}"
    )
    assert [host.next(name) for name in names.values()] == [1] * 3
    secret.renew(password="second")
    for expected, node in enumerate(cluster.nodes, 2):
        node.command("ACL", "SETUSER", "app", "resetpass", ">second")
        assert [next_on_a_new_connection(host, name) for name in names.values()] == [expected] * 3


def client_files(authority):
    cert, key = authority.issue("client")
    return {"ca": authority.cert.read_text(), "cert": cert.read_text(), "key": key.read_text()}


def test_redis_follows_a_new_ca_and_client_certificate(shell, cleanup, tmp_path):
    server = cleanup(RedisOverTls("--tls-auth-clients", "yes"))
    secret = Mounted(tmp_path / "secret", **client_files(server.authority))
    files = f"cacert={secret / 'ca'}&cert={secret / 'cert'}&key={secret / 'key'}"
    host = shell(f"store=rediss://{server.address}?{files} ledger=none {STRICT}")
    authority = Authority(tmp_path, "new-ca")
    new = client_files(authority)
    both = secret.folder.joinpath("ca").read_text() + new["ca"]
    # Half a CA, a certificate without its key, and then a certificate and a CA that come before their server's.
    for expected, files in enumerate(
        [{"ca": new["ca"][:200]}, {"ca": both, "cert": new["cert"]}, new | {"ca": both}, new], 1
    ):
        secret.renew(**files)
        assert next_on_a_new_connection(host) == expected
    cert, key = authority.issue("server")
    server.command("CONFIG", "SET", "tls-cert-file", cert, "tls-key-file", key, "tls-ca-cert-file", authority.cert)
    assert next_on_a_new_connection(host) == 5


def test_mariadb_follows_a_new_ca(shell, cleanup, tmp_path):
    server = cleanup(MariaDBOverTls())
    secret = Mounted(tmp_path / "secret", ca=server.authority.cert.read_text())
    (tmp_path / "tmp").mkdir()
    url = server.url.replace(str(server.authority.cert), str(secret / "ca"))
    host = shell(f"store={url} {STRICT}", {"TMPDIR": str(tmp_path / "tmp")})
    authority = Authority(tmp_path, "new-ca")
    for expected, text in enumerate(["", authority.cert.read_text()[:200], authority.cert.read_text()], 1):
        secret.renew(ca=text)
        assert next_on_a_new_connection(host) == expected
    for new in authority.issue("mysql"):
        shutil.copy(new, server.folder)
    server.sql("FLUSH SSL")
    assert next_on_a_new_connection(host) == 4
    assert not list((tmp_path / "tmp").iterdir())
