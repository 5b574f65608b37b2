"""MySQL and MariaDB: logins, privileges, TLS, tables and failover."""

import contextlib
import subprocess
import uuid
from urllib.parse import quote

import pytest
from support.certs import Authority
from support.deployments import AWKWARD_PASSWORD, MariaDBOverTls
from support.hosts import Failure
from support.load import SMALL_LEASES, Load, failure_of, next_once_recovered, once_available
from support.mysql import TABLE
from support.process import find_program
from support.servers import MariaDB, wait_until


@pytest.fixture
def sql(shared_mariadb, database):
    return lambda text: shared_mariadb.sql(text, database)


@pytest.fixture
def account(sql, database):
    """account(grant) makes a user, and returns the database's URL with its login."""

    def make(grant):
        user = f"u{uuid.uuid4().hex[:12]}"
        sql(f"CREATE USER {user} IDENTIFIED BY '{AWKWARD_PASSWORD}'; GRANT {grant} TO {user}")
        return database.replace("app:secret", f"{user}:{quote(AWKWARD_PASSWORD, safe='')}")

    return make


@pytest.fixture(scope="module")
def secure():
    with MariaDBOverTls(hosts="DNS:localhost") as server:
        yield server


@pytest.mark.parametrize(("options", "table"), [("", "idgen_sequence"), ("?table=order-ids", "order-ids")])
def test_the_table_is_made_on_first_use(shell, database, sql, options, table):
    host = shell(f"store={database}{options} step=100")
    assert sql("SHOW TABLES") == []
    assert host.next("orders") == 1
    assert sql(f"SHOW TABLES; SELECT * FROM `{table}`") == [(table,), ("orders", "100")]


def test_localhost_means_tcp_and_the_given_port(shell, shared_mariadb, database, proxy):
    tunnel = proxy(shared_mariadb, database)
    host = shell(tunnel.url.replace("127.0.0.1", "localhost"))
    before = tunnel.requests
    assert host.next("orders") == 1
    assert tunnel.requests > before


def test_a_socket_needs_no_host(shell, shared_mariadb, database):
    url = database.replace(shared_mariadb.address, "")
    assert shell(f"{url}?socket={shared_mariadb.socket}").next("orders") == 1


def test_select_insert_and_update_are_enough(shell, sql, account):
    sql(TABLE)
    url = account("SELECT, INSERT, UPDATE ON idgen_sequence")
    with Load([shell(f"store={url} {SMALL_LEASES}") for _ in range(2)], "orders") as load:
        load.progress()


@pytest.mark.parametrize(("grant", "missing"), [("SELECT, INSERT", "UPDATE"), ("SELECT, UPDATE", "INSERT")])
def test_a_missing_privilege_is_named(shell, sql, account, grant, missing):
    sql(TABLE)
    host = shell(account(f"{grant} ON idgen_sequence"))
    assert f"{missing} command denied" in failure_of("CONFIG", host.next, "orders")


def test_a_user_without_create_works_once_the_table_is_made(shell, sql, account):
    host = shell(account("SELECT, INSERT, UPDATE ON *"))
    assert "CREATE command denied" in failure_of("CONFIG", host.next, "orders")
    sql(TABLE)

    def first_id():
        # For the few milliseconds of the store's back-off, callers still get the refusal.
        with contextlib.suppress(Failure):
            return host.next("orders")

    assert wait_until(first_id) == 1


def test_a_bad_login_or_database_fails_at_init(shell, database):
    message = failure_of("CONFIG", shell, database.replace("secret", "hunter2"))
    assert "Access denied" in message
    assert "hunter2" not in message
    assert "Unknown database" in failure_of("CONFIG", shell, f"{database}_missing")


@pytest.mark.parametrize("switch", ["read_only = {}", "{variable} = {}"])
def test_a_primary_that_turns_read_only_is_waited_for(shell, mariadb, switch):
    variable = "transaction_read_only" if mariadb.oracle else "tx_read_only"
    host = once_available(shell, f"store={mariadb.url} step=100 timeout=1s")
    assert next_once_recovered(host, "orders") == 1
    mariadb.sql(f"SET GLOBAL {switch.format(1, variable=variable)}; KILL {connection_of_app(mariadb)}")
    assert host.draw("orders", 99)[-1] == 100
    assert "read" in failure_of("UNAVAILABLE", host.next, "orders").lower()
    mariadb.sql(f"SET GLOBAL {switch.format(0, variable=variable)}")
    assert next_once_recovered(host, "orders") == 101


def connection_of_app(server):
    return server.sql("SELECT id FROM information_schema.processlist WHERE user = 'app'")[0][0]


def test_connections_leave_a_demoted_primary_for_the_new_one(shell, mariadb, cleanup, proxy):
    address = proxy(mariadb)
    promoted = cleanup(MariaDB())
    with Load([shell(f"store={address.url} {SMALL_LEASES} timeout=30s") for _ in range(2)], "orders") as load:
        load.progress()
        mariadb.sql("SET GLOBAL read_only = 1")
        [(mark,)] = mariadb.sql("SELECT value FROM idgen_sequence")
        promoted.sql(f"{TABLE}; INSERT INTO idgen_sequence VALUES ('orders', {mark})")
        address.redirect(promoted)
        load.progress()
    assert int(promoted.sql("SELECT value FROM idgen_sequence")[0][0]) >= max(load.ids) > int(mark)


def test_a_locked_row_does_not_outlast_the_timeout(shell, shared_mariadb, database, sql):
    host = once_available(shell, f"store={database} step=100 timeout=500ms")
    sql(f"{TABLE}; INSERT INTO idgen_sequence VALUES ('orders', 41)")
    client = [find_program("mariadb"), "--no-defaults", f"--socket={shared_mariadb.socket}", "-uroot", "-nN"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([*client, database.rpartition("/")[2]], bufsize=0, **pipes) as locker:
        locker.stdin.write(b"BEGIN; SELECT value FROM idgen_sequence WHERE name = 'orders' FOR UPDATE;\n")
        assert locker.stdout.readline() == b"41\n"
        failure_of("UNAVAILABLE", host.next, "orders")
        assert next_once_recovered(host, "invoices") == 1
    assert next_once_recovered(host, "orders") > 41


def test_odd_server_defaults_change_nothing(shell, mariadb):
    defaults = "autocommit = 0", "sql_mode = 'ANSI'", "sql_safe_updates = 1", "sql_select_limit = 0"
    mariadb.sql(";".join(f"SET GLOBAL {setting}" for setting in (*defaults, "init_connect = 'BEGIN'")))
    with Load([shell(f"store={mariadb.url} {SMALL_LEASES}") for _ in range(3)], "订单 'x'") as load:
        load.progress()
    assert int(mariadb.sql("SELECT value FROM idgen_sequence LIMIT 1")[0][0]) >= max(load.ids)


def test_an_idle_connection_that_the_server_closed_is_replaced(shell, mariadb):
    mariadb.sql("SET GLOBAL wait_timeout = 1")
    host = shell(mariadb.url)
    wait_until(lambda: not mariadb.sql("SELECT id FROM information_schema.processlist WHERE user = 'app'"))
    assert host.next("orders") == 1
    assert all(event["status"] == "OK" for event in host.events())


@pytest.mark.parametrize(
    ("host", "options"),
    [
        ("127.0.0.1", ""),
        ("127.0.0.1", "ssl-mode=PREFERRED"),
        ("127.0.0.1", "ssl-mode=required"),
        ("127.0.0.1", "ssl-mode=VERIFY_CA&ssl-ca={ca}"),
        ("127.0.0.1", "ssl-ca={ca}"),
        ("localhost", "ssl-mode=VERIFY_IDENTITY&ssl-ca={ca}"),
    ],
)
def test_tls_is_used(shell, secure, host, options):
    url = secure.new_database().replace("127.0.0.1", host)
    assert shell(f"{url}?{options.format(ca=secure.authority.cert)}").next("orders") == 1


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("ssl-mode=DISABLED", "error (3159|1045)"),
        ("ssl-mode=VERIFY_IDENTITY&ssl-ca={ca}", "localhost.*not for 127.0.0.1"),
        ("ssl-mode=VERIFY_IDENTITY", "UnknownIssuer"),
        ("ssl-mode=VERIFY_CA&ssl-ca={other}", "UnknownIssuer"),
        ("ssl-ca={other}", "UnknownIssuer"),
        ("ssl-mode=VERIFY_CA", "needs ssl-ca"),
        ("ssl-mode=VERIFY", "VERIFY_CA"),
        ("ssl-ca={ca}.missing", "cannot read ssl-ca"),
        ("ssl-ca={empty}", "no PEM certificate"),
    ],
)
def test_tls_refusals_are_explained(shell, secure, tmp_path, options, cause):
    (tmp_path / "empty").touch()
    files = {"ca": secure.authority.cert, "other": Authority(tmp_path, "other").cert, "empty": tmp_path / "empty"}
    with pytest.raises(Failure, match=f"^CONFIG: .*{cause}"):
        shell(f"{secure.url_of('ids')}?{options.format(**files)}")


def test_a_password_login_without_tls_works_before_the_server_has_cached_it(shell, account):
    assert shell(f"{account('ALL ON *')}?ssl-mode=DISABLED").next("orders") == 1


def test_required_tls_never_falls_back(shell, cleanup):
    server = MariaDB()
    server.args = ["--tls-version=" if server.oracle else "--skip-ssl"]
    cleanup(server)
    assert "no TLS" in failure_of("CONFIG", shell, f"{server.url}?ssl-mode=REQUIRED")
    assert shell(server.url).next("orders") == 1


@pytest.mark.parametrize(
    ("options", "cause"),
    [("table=a`b", "table's name"), ("table=db.t", "table's name"), ("layout=leef", "leaf"), ("sslmode=x", "ssl-mode")],
)
def test_a_bad_url_is_explained(shell, database, options, cause):
    assert cause in failure_of("CONFIG", shell, f"{database}?{options}")
