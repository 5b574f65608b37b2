"""One Redis server: logins, databases, sockets, TLS and keys."""

import itertools
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import idgen_command
from support.certs import Authority
from support.common import ROOT
from support.deployments import AWKWARD_PASSWORD, RedisOnSocket, RedisOverTls, RedisWithAcl
from support.load import UNBUFFERED, failure_of, next_once_recovered, once_available
from support.process import HOST
from support.servers import Redis, wait_until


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
        failure_of("UNAVAILABLE", lone, url, "timeout=300ms")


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


def test_a_claim_that_moves_nothing_fails_where_a_lease_would(lone, redis):
    redis.command("SET", "idgen:orders", 41)
    host = once_available(lone, redis.url, "timeout=500ms")
    redis.command("CONFIG", "SET", "min-replicas-to-write", 1)
    assert "NOREPLICAS" in failure_of("UNAVAILABLE", host.advance, "orders", 7)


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


@pytest.mark.parametrize("holds", ["last", "next"])
def test_a_claim_that_moves_nothing_writes_nothing(lone, redis, holds):
    redis.command("SET", "idgen:orders", 41, "EX", 3600)
    changes = redis.command("INFO", "persistence")
    url = f"{redis.url}?holds={holds}"
    lone(url).advance("orders", 7)
    failure_of("EXHAUSTED", lone(url, "max_id=30").next, "orders")
    failure_of("EXHAUSTED", lone(url, "max_id=50").reserve, "orders", 10)
    assert redis.command("INFO", "persistence") == changes
    assert redis.command("GET", "idgen:orders") == "41" and redis.command("TTL", "idgen:orders") > 0
    assert lone(url, "max_id=50").reserve("orders", 9) == 42
    assert redis.command("TTL", "idgen:orders") == -1


@pytest.mark.parametrize("holds", ["last", "next"])
@pytest.mark.parametrize("max_id", [10, 2**63 - 1])
def test_the_script_follows_the_formula_of_a_claim_around_max_id(redis, max_id, holds):
    script = (ROOT / "src/store/redis/claim.lua").read_text()
    near = [number for number in (0, max_id - 3, max_id - 2, max_id - 1, max_id, max_id + 1) if number < 2**63]
    for mark, floor, count, least in itertools.product([None, *near], near, [0, 1, 3], [1, 3]):
        start = max(mark or 0, floor)
        end = min(start + count, max_id) if start + least <= max_id else start
        is_in_use = end > start or end == floor > 0
        stored = min(end + 1, 2**63 - 1) if holds == "next" and is_in_use else end

        redis.command(*(["DEL", "key"] if mark is None else ["SET", "key", mark, "EX", 3600]))
        arguments = [floor, count, max_id, max_id - count, max_id + 1 - least, 1, holds]
        got = redis.command("EVAL", script, 1, "key", *arguments), redis.command("GET", "key")
        assert got == (str(start), str(stored)), (mark, floor, count, least)
        assert (redis.command("TTL", "key") > 0) == (stored == mark), (mark, floor, count, least)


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
        ("redis://{address}?holds=first", "last or next"),
        ("redis://{address}?max_connections=0", "above 0"),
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


def test_holds_next_keeps_the_key_above_every_id_in_use(lone, redis):
    host = lone(f"{redis.url}?holds=next", "prefetch=0% runway=0s")
    redis.command("SET", "idgen:orders", 41)
    for floor, stored in [(7, 41), (41, 42), (41, 42), (50, 51), (2**63 - 1, 2**63 - 1)]:
        lone(f"{redis.url}?holds=next").advance("orders", floor)
        assert redis.command("GET", "idgen:orders") == str(stored)
    assert host.next("new") == 1
    assert redis.command("GET", "idgen:new") == "101"


@pytest.mark.parametrize("read_only", ["yes", "no"])
def test_a_demoted_primary_leases_nothing(lone, redis, read_only):
    host = once_available(lone, redis.url, "timeout=500ms")
    redis.command("CONFIG", "SET", "replica-read-only", read_only)
    redis.command("REPLICAOF", HOST, redis.another_port())
    assert "READONLY" in failure_of("UNAVAILABLE", host.next, "orders")
    status, report = idgen_command.run(f"store={redis.url} ledger=none", "check")
    assert status == 1 and "is a replica" in report and "name the primary" in report
    assert redis.command("DBSIZE") == 0
    redis.command("REPLICAOF", "NO", "ONE")
    assert next_once_recovered(host, "orders") == 1


def test_the_least_acl_serves_draws_with_no_denial_in_the_log(lone, cleanup):
    server = cleanup(RedisWithAcl())
    assert lone(server.url).next("orders") == 1
    assert server.command("ACL", "LOG") == []


def test_an_acl_that_lacks_one_key_costs_the_others_nothing(lone, redis, tmp_path):
    redis.command("ACL", "SETUSER", "app", "on", ">secret", "~idgen:orders*", "+@all")
    url = f"redis://app:secret@{redis.address}"
    host = lone(url)
    # The key's name must not be taken for an error code.
    assert "key to the user's ACL" in failure_of("CONFIG", host.next, "OOM WRONGTYPE")
    assert host.next("orders") == 1
    redis.command("SET", "idgen:theirs", 5)
    marks = idgen_command.listed(f"store={url} ledger=none")
    assert marks["orders"] == 100 and "ACL" in marks["theirs"]
    assert "serves only some names" in idgen_command.run(f"store={url} ledger=file:{tmp_path}", "check")[1]


@pytest.mark.parametrize("command", ["get", "set", "incrby"])
def test_a_forbidden_command_is_a_refusal_that_check_finds(lone, redis, tmp_path, command):
    redis.command("ACL", "SETUSER", "default", f"-{command}")
    status, report = idgen_command.run(f"store={redis.url} ledger=file:{tmp_path}", "check")
    assert status == 1 and "add the command to the user's ACL" in report
    wait_until(lambda: redis.command("DBSIZE") == 0, what="the trial's key to expire")
    assert "add the command" in failure_of("CONFIG", lone(redis.url, "timeout=60s").next, "orders")


def test_check_leaves_no_key(redis, tmp_path):
    assert idgen_command.run(f"store={redis.url} ledger=file:{tmp_path}", "check")[0] == 0
    assert "cmdstat_incrby" in redis.command("INFO", "commandstats")
    wait_until(lambda: redis.command("DBSIZE") == 0, what="the trial's key to expire")


@pytest.mark.parametrize("kind", [Redis, RedisOverTls])
def test_init_gets_into_a_full_server_once_there_is_room(lone, cleanup, proxy, kind):
    server = cleanup(kind())
    # A full server takes no new connection, so one is kept for raising the limit.
    cli = ["redis-cli", "-s", server.socket]
    admin = cleanup(subprocess.Popen(cli, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1))
    print("CONFIG SET maxclients 1", file=admin.stdin)
    assert admin.stdout.readline() == "OK\n"
    network = proxy(server)
    with ThreadPoolExecutor(1) as other:
        opening = other.submit(lone, network.url, "timeout=60s")
        wait_until(lambda: opening.done() or network.accepted > 2)
        print("CONFIG SET maxclients 100", file=admin.stdin)
        assert opening.result().next("orders") == 1


def test_a_long_list_is_read_in_batches_under_the_least_acl(cleanup, proxy):
    server = cleanup(RedisWithAcl())
    server.command("EVAL", "for n = 1, 100000 do redis.call('SET', 'idgen:' .. n, n) end", 0, db=3)
    network = proxy(server, delay=0.002)
    assert idgen_command.listed(f"store={network.url} ledger=none") == {str(n): n for n in range(1, 100_001)}
    assert network.requests < 1000


def test_without_a_prefix_other_programs_keys_are_not_listed(redis):
    redis.command("MSET", *(word for n in range(120) for word in (f"count{n}", n, f"text{n}", "abc")))
    redis.command("LPUSH", "queue", 7)
    assert idgen_command.listed(f"store={redis.url}?prefix= ledger=none") == {f"count{n}": n for n in range(120)}
