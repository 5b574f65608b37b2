"""One Redis server: logins, databases, sockets, TLS and keys."""

import pytest
from support.certs import Authority
from support.deployments import AWKWARD_PASSWORD, RedisOnSocket, RedisOverTls, RedisWithAcl
from support.load import UNBUFFERED, failure_of, next_once_recovered, once_available
from support.servers import Redis


@pytest.fixture
def lone(shell):
    return lambda url, more="", **options: shell(f"store={url} ledger=none step=100 {more}", **options)


@pytest.fixture
def guarded(cleanup):
    server = Redis("--requirepass", AWKWARD_PASSWORD)
    server.password = AWKWARD_PASSWORD
    return cleanup(server)


@pytest.mark.parametrize(("kind", "db"), [(Redis, 0), (RedisOnSocket, 2), (RedisWithAcl, 3), (RedisOverTls, 0)])
def test_the_mark_is_a_decimal_string_in_the_chosen_database(lone, cleanup, kind, db):
    server = cleanup(kind())
    assert lone(server.url).next("orders") == 1
    assert server.command("GET", "idgen:orders", db=db) == "100"


@pytest.mark.parametrize("login", [":${SECRET}", "default:${SECRET}"])
def test_a_password_from_the_environment_needs_no_encoding(lone, guarded, login):
    host = lone(f"redis://{login}@{guarded.address}", env={"SECRET": AWKWARD_PASSWORD})
    assert host.next("orders") == 1
    assert AWKWARD_PASSWORD not in f"{host.stats()} {host.events()}"


def test_a_whole_url_may_come_from_the_environment(lone, redis):
    assert lone("${STORE}", env={"STORE": redis.url}).next("orders") == 1


def test_an_unset_variable_is_named(lone, redis):
    assert "IDGEN_NO_SUCH_SECRET" in failure_of("CONFIG", lone, f"redis://:${{IDGEN_NO_SUCH_SECRET}}@{redis.address}")


@pytest.mark.parametrize("login", ["", ":hunter2@", "nobody:hunter2@"])
def test_a_bad_login_fails_at_init_even_with_a_ledger(shell, guarded, tmp_path, login):
    message = failure_of("CONFIG", shell, f"store=redis://{login}{guarded.address} ledger=file:{tmp_path}")
    assert "password" in message
    assert "hunter2" not in message


def test_a_key_outside_the_acl_is_refused(lone, cleanup):
    host = lone(f"{cleanup(RedisWithAcl()).url}?prefix=other:")
    assert "ACL" in failure_of("CONFIG", host.next, "orders")


def test_a_database_that_the_server_lacks_is_refused(lone, redis):
    assert "database 99" in failure_of("CONFIG", lone, f"{redis.url}/99")


def test_a_full_server_is_unavailable_rather_than_misconfigured(lone, redis):
    lone(redis.url)
    redis.command("CONFIG", "SET", "maxclients", 1)
    for url in (redis.url, f"{redis.url}/1", f"redis://default:any@{redis.address}"):
        failure_of("UNAVAILABLE", lone, url)


@pytest.mark.parametrize(
    ("fault", "mend", "cause"),
    [
        (("maxmemory", 1), ("maxmemory", 0), "OOM"),
        (("min-replicas-to-write", 1), ("min-replicas-to-write", 0), "NOREPLICAS"),
    ],
)
def test_refused_writes_are_explained_and_outlasted(lone, redis, fault, mend, cause):
    host = once_available(lone, redis.url, "timeout=500ms")
    redis.command("CONFIG", "SET", *fault)
    assert cause in failure_of("UNAVAILABLE", host.next, "orders")
    redis.command("CONFIG", "SET", *mend)
    assert next_once_recovered(host, "orders") == 1


def test_dropped_connections_and_scripts_cost_no_id(shell, redis):
    host = shell(f"store={redis.url} ledger=none {UNBUFFERED}")
    for number in range(1, 4):
        host.reserve(f"name{number}", 1)
        redis.command("SCRIPT", "FLUSH")
        assert redis.command("CLIENT", "KILL", "TYPE", "normal") > 0
    assert host.draw("orders", 3) == [1, 2, 3]


@pytest.mark.parametrize("value", ["", "abc", "-1", "1.5", " 7", "007", "1e3", str(2**63)])
def test_a_key_that_holds_no_mark_is_left_alone(lone, redis, value):
    redis.command("SET", "idgen:orders", value)
    failure_of("CORRUPT", lone(redis.url).next, "orders")
    assert redis.command("GET", "idgen:orders") == value


def test_a_key_of_another_type_is_left_alone(lone, redis):
    redis.command("LPUSH", "idgen:orders", "7")
    failure_of("CORRUPT", lone(redis.url).next, "orders")
    assert redis.command("TYPE", "idgen:orders") == "list"


def test_a_lease_clears_an_expiry(lone, redis):
    redis.command("SET", "idgen:orders", 41, "EX", 3600)
    assert lone(redis.url).next("orders") == 42
    assert redis.command("TTL", "idgen:orders") == -1


def test_tls_refuses_a_server_from_another_authority(lone, cleanup, tmp_path):
    server = cleanup(RedisOverTls())
    for options in ("", f"?cacert={Authority(tmp_path, 'other').cert}"):
        assert "CA" in failure_of("CONFIG", lone, f"rediss://{server.address}{options}")


def test_tls_trusts_the_system_roots_by_default(lone, cleanup):
    server = cleanup(RedisOverTls())
    assert lone(f"rediss://{server.address}", env={"SSL_CERT_FILE": str(server.authority.cert)}).next("orders") == 1


def test_tls_checks_the_host_name(lone, cleanup):
    server = cleanup(RedisOverTls(hosts="DNS:localhost"))
    assert "host name" in failure_of("CONFIG", lone, server.url)
    assert lone(server.url.replace("127.0.0.1", "localhost")).next("orders") == 1


def test_tls_presents_a_client_certificate(lone, cleanup):
    server = cleanup(RedisOverTls("--tls-auth-clients", "yes"))
    assert "client certificate" in failure_of("CONFIG", lone, server.url)
    cert, key = server.authority.issue("client")
    assert lone(f"{server.url}&cert={cert}&key={key}").next("orders") == 1


def test_the_wrong_scheme_for_a_port_is_pointed_out(lone, redis, cleanup):
    secure = cleanup(RedisOverTls())
    assert "rediss://" in failure_of("UNAVAILABLE", lone, f"redis://{secure.address}")
    failure_of("UNAVAILABLE", lone, f"rediss://{redis.address}?cacert={secure.authority.cert}", "timeout=300ms")


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("redis://{address}/one", "must be a number"),
        ("redis://{address},{address}", "one host"),
        ("redis://{address}?prefx=a", "prefix"),
        ("redis://{address}?cacert=ca.pem", "cacert"),
        ("rediss://{address}?cacert={folder}/missing.pem", "missing.pem"),
        ("rediss://{address}?cacert={folder}/log", "no CA certificate"),
        ("redis+unix://localhost{folder}/redis.sock", "redis+unix:///"),
        ("redis+sentinel://{address}", "name the primary"),
        ("redis+sentinel://{address}/ids", "not a Sentinel"),
        ("redis+sentinel://{address}/ids?sentinel_username=app", "sentinel_password"),
        ("redis+cluster://{address}/1", "database 0"),
    ],
)
def test_a_bad_url_is_explained(lone, redis, url, cause):
    assert cause in failure_of("CONFIG", lone, url.format(address=redis.address, folder=redis.folder))
