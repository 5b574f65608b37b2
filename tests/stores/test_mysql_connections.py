"""How idgen treats a MySQL server's connections, and what it does with bad ones."""

import contextlib
import os
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pymysql
import pytest
from support.certs import NEW_CERTIFICATE, Authority, self_signed
from support.common import wait_until
from support.deployments import MariaDBOverTls
from support.hosts import Failure
from support.idgen_command import run
from support.load import failure_of, next_once_recovered, once_available
from support.mysql import ON_DEMAND, TABLE, DrippingProxy, check, connections_of, session, status
from support.servers import MariaDB


@pytest.fixture(scope="module")
def plain():
    server = MariaDB()
    server.args = ["--tls-version=" if server.oracle else "--skip-ssl"]
    with server:
        yield server


@pytest.mark.parametrize("kind", ["plain", "tls"])
def test_the_default_ssl_mode_breaks_off_no_handshake(plain, cleanup, kind):
    server = plain if kind == "plain" else cleanup(MariaDBOverTls())
    url, aborted = server.new_database(), status(server, "Aborted_connects")
    with ThreadPoolExecutor(40) as pool:
        outcomes = set(pool.map(lambda _: run(f"store={url} timeout=60s", "next"), range(40)))
    assert outcomes == {(0, f"{number}\n") for number in range(1, 41)}
    wait_until(lambda: connections_of(server) == 0)
    assert status(server, "Aborted_connects") == aborted


@pytest.mark.parametrize("limit", ["MAX_USER_CONNECTIONS", "max_connections"])
def test_init_waits_for_room_on_a_full_server(shell, plain, limit):
    user = "one" if limit.isupper() else "many"
    plain.sql(f"CREATE USER {user} IDENTIFIED BY 'pw' WITH MAX_USER_CONNECTIONS {int(user == 'one')}")
    plain.sql(f"GRANT ALL ON ids.* TO {user}")
    url = plain.url_of("ids", f"{user}:pw")
    with session(plain) as root, ThreadPoolExecutor() as pool, contextlib.ExitStack() as crowd:
        root("SET GLOBAL max_connections = 10")
        crowd.callback(root, "SET GLOBAL max_connections = 500")
        with pytest.raises(pymysql.OperationalError, match="1040|1226"):
            while True:
                crowd.enter_context(pymysql.connect(unix_socket=str(plain.socket), user=user, password="pw"))

        def refusals():
            names = "'Aborted_connects', 'Connection_errors_max_connections', 'Access_denied_errors'"
            return sum(int(count) for _, count in root(f"SHOW GLOBAL STATUS WHERE Variable_name IN ({names})"))

        before = refusals()
        opening = pool.submit(shell, f"store={url} timeout=60s")
        wait_until(lambda: opening.done() or refusals() >= before + 3)
        assert not opening.done()
        crowd.close()
        assert opening.result().next(user) == 1


@pytest.mark.parametrize(("cap", "most"), [("&max_connections=2", 2), ("", 20)])
def test_max_connections_caps_a_generator_and_an_idle_one_holds_none(shell, plain, proxy, cap, most):
    line = proxy(plain, plain.new_database(), delay=0.002)
    host = shell(f"store={line.url}?ssl-mode=DISABLED{cap} {ON_DEMAND} timeout=30s")
    names = [f"name{number}" for number in range(20)]
    for name in names:
        failure_of("WOULD_BLOCK", host.try_next, name)
    assert [host.next(name) for name in names] == [1] * 20
    assert line.accepted <= most
    wait_until(lambda: line.open == 0, 10)


@pytest.mark.parametrize(("options", "logged_in"), [("", True), ("?ssl-mode=DISABLED", False)])
def test_a_reply_that_drips_is_given_up_on(shell, plain, cleanup, options, logged_in):
    line = cleanup(DrippingProxy(plain, plain.new_database()))
    host = once_available(shell, f"store={line.url}{options} {ON_DEMAND} timeout=1s")
    assert next_once_recovered(host, "first") == 1
    if not logged_in:
        line.cut()
    line.dripping = True
    failure_of("UNAVAILABLE", host.next, "orders")

    def last_error():
        return next(each["last_error"] for each in host.stats()["sequences"] if each["name"] == "orders")

    # Left to drip, the login or the claim would take over 20 seconds.
    assert "timed out" in wait_until(last_error, 10)["message"]
    line.dripping = False
    assert next_once_recovered(host, "orders") == 1


def test_a_first_greeting_that_drips_is_given_up_on(plain, cleanup):
    line = cleanup(DrippingProxy(plain))
    line.dripping = True
    assert "timed out" in check(f"store={line.url} timeout=1s")


@pytest.mark.parametrize("lookup", [3, 4])
def test_a_hung_lookup_for_tls_is_given_up_on(shell, cleanup, tmp_path, lookup):
    """Each login with VERIFY_IDENTITY looks the host up twice: in idgen, and in the client library."""
    shim, source = tmp_path / "shim.so", Path(__file__).with_name("hung_lookup.c")
    subprocess.run(["cc", "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC", source, "-o", shim, "-ldl"], check=True)
    url = cleanup(MariaDBOverTls()).url.replace("127.0.0.1", "localhost")
    host = shell(f"store={url} timeout=3s", {"LD_PRELOAD": str(shim), "HUNG_LOOKUP": str(lookup)})
    host.discard()
    assert next_once_recovered(host, "orders") == 1
    assert host.stats()["sequences"][0]["lease_failures"] > 0


def test_a_server_whose_encryption_is_too_old_is_told_apart_from_one_that_is_down(shell, cleanup, tmp_path):
    server = MariaDB()
    if server.oracle and server.version < (8, 0):
        # Its TLS library reads only RSA keys, in their old form.
        cert, key = tmp_path / "rsa.crt", tmp_path / "rsa.key"
        subprocess.run(["openssl", "genrsa", "-traditional", "-out", key, "2048"], check=True)
        subprocess.run([*NEW_CERTIFICATE, "-key", key, "-subj", "/CN=mysql", "-out", cert], check=True)
    else:
        # The one cipher on offer needs another kind of key, so the two sides share none.
        cert, key = Authority(tmp_path).issue("mysql")
        server.args = ["--tls-version=TLSv1.2", "--ssl-cipher=ECDHE-RSA-AES128-GCM-SHA256"]
    server.args += [f"--ssl-cert={cert}", f"--ssl-key={key}"]
    url = cleanup(server).url
    assert "ssl-mode=DISABLED" in failure_of("CONFIG", shell, url)
    assert re.search("mend: .*ssl-mode=DISABLED", check(url))
    assert shell(f"{url}?ssl-mode=DISABLED").next("orders") == 1


@pytest.mark.parametrize(
    ("extensions", "cause"), [([], "X.509 version 1"), (["basicConstraints=critical,CA:TRUE"], "CA:TRUE")]
)
def test_a_tls_certificate_that_cannot_be_verified_is_explained(shell, cleanup, tmp_path, extensions, cause):
    cert, key = self_signed(tmp_path, *extensions)
    url = cleanup(MariaDB(f"--ssl-cert={cert}", f"--ssl-key={key}")).url
    assert re.search(f"{cause}.*make one with", failure_of("CONFIG", shell, f"{url}?ssl-ca={cert}"))
    assert shell(f"{url}?ssl-mode=REQUIRED").next("orders") == 1


@pytest.mark.parametrize(("kind", "cause"), [("fifo", "not a regular file"), ("huge", "larger than")])
def test_a_ca_file_that_cannot_be_one_is_refused(shell, plain, tmp_path, kind, cause):
    os.mkfifo(tmp_path / "fifo")
    with open(tmp_path / "huge", "wb") as huge:
        huge.truncate(3 << 30)
    assert cause in failure_of("CONFIG", shell, f"{plain.url}?ssl-ca={tmp_path / kind}")


def test_a_mistyped_user_is_always_a_refusal_that_mentions_the_user(shell, shared_mariadb):
    for number in range(8):
        with pytest.raises(Failure, match="^CONFIG.*(Access denied for user|user may be wrong|user's name)"):
            shell(shared_mariadb.url_of("ids", f"typo{number}:pw"))


def test_check_finds_read_only_transactions_and_a_read_only_engine(mariadb):
    variable = "transaction_read_only" if mariadb.oracle else "tx_read_only"
    for table in ["DO 0", TABLE]:
        mariadb.sql(f"{table}; SET GLOBAL {variable} = 1")
        assert re.search("DANGER.*READ ONLY transaction", check(mariadb.url))
        mariadb.sql(f"SET GLOBAL {variable} = 0")
    mariadb.sql("SHUTDOWN")
    mariadb.process.wait()
    mariadb.kill()
    mariadb.args.append("--innodb-read-only")
    assert re.search("DANGER.*innodb_read_only", check(mariadb.start().url))
