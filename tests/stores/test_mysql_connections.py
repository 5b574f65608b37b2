"""How idgen treats a MySQL server's connections, and what it does with bad ones."""

import contextlib
import os
import re
from concurrent.futures import ThreadPoolExecutor

import pymysql
import pytest
from support.common import wait_until
from support.deployments import MariaDBOverTls
from support.hosts import Failure
from support.load import failure_of, next_once_recovered, once_available
from support.mysql import ON_DEMAND, TABLE, DrippingProxy, check, connections_of, session, status
from support.servers import MariaDB


@pytest.fixture(scope="module")
def plain():
    server = MariaDB()
    server.args = ["--tls-version=" if server.oracle else "--skip-ssl"]
    with server:
        yield server


@pytest.mark.parametrize("tls", ["absent", "required"])
def test_the_default_ssl_mode_breaks_off_no_handshake(shell, plain, cleanup, tls):
    server = plain if tls == "absent" else cleanup(MariaDBOverTls())
    url, aborted = server.new_database(), status(server, "Aborted_connects")
    for number in range(3):
        host = shell(f"store={url} {ON_DEMAND}")
        assert host.next("orders") == 100 * number + 1
        host.close()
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


def test_max_connections_caps_a_generator_and_an_idle_one_holds_none(shell, plain, proxy):
    line = proxy(plain, plain.new_database(), delay=0.002)
    host = shell(f"store={line.url}?max_connections=2&ssl-mode=DISABLED {ON_DEMAND} timeout=30s")
    names = [f"name{number}" for number in range(20)]
    for name in names:
        failure_of("WOULD_BLOCK", host.try_next, name)
    assert [host.next(name) for name in names] == [1] * 20
    assert line.accepted <= 2
    wait_until(lambda: line.open == 0)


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
