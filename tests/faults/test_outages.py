"""Servers that are down, frozen, silent or refusing, and the way back."""

import time

import pymysql
import pytest
from support.common import wait_until
from support.hosts import Failure
from support.load import failure_of, next_once_recovered, once_available

FIXED = "step=10 max_step=10 runway=0s"


def sequence(host):
    return host.stats()["sequences"][0]


def outcomes(host):
    return [(event["status"], event["message"]) for event in host.events() if event["phase"] == "after"]


REDIS_FAULTS = {
    "dead": (lambda redis: redis.kill(), lambda redis: redis.start()),
    "frozen": (lambda redis: redis.freeze(), lambda redis: redis.thaw()),
    **{
        setting: (
            lambda redis, setting=setting, value=value: redis.command("CONFIG", "SET", setting, value),
            lambda redis, setting=setting: redis.command("CONFIG", "SET", setting, 0),
        )
        for setting, value in [("maxmemory", 1), ("min-replicas-to-write", 1)]
    },
    "forbidding": (
        lambda redis: redis.command("ACL", "SETUSER", "default", "-eval"),
        lambda redis: redis.command("ACL", "SETUSER", "default", "+eval"),
    ),
}


@pytest.mark.parametrize("fault", REDIS_FAULTS)
def test_no_draw_fails_while_only_redis_is_out(fault, redis, database, shell):
    begin, end = REDIS_FAULTS[fault]
    config = f"store={redis.url} ledger={database} {FIXED} timeout=2s"
    host = shell(config)
    ids = host.draw("a", 5)
    begin(redis)
    assert ids + host.draw("a", 200) == list(range(1, 206))
    if fault != "forbidding":
        assert shell(config).next("a") > 205
    assert host.stats()["health"]["store_failures"] >= 1
    assert any(status == "OK" and redis.address in message for status, message in outcomes(host))

    end(redis)
    wait_until(lambda: int(redis.command("GET", "idgen:a") or 0) >= 210, what="Redis to catch up unaided")
    wait_until(lambda: host.stats()["health"]["store_down"] is None)


def test_a_name_that_the_ledger_lacks_is_not_new_while_redis_is_down(redis, database, shell):
    redis.command("SET", "idgen:a", 900)
    redis.command("SAVE")
    host = shell(f"store={redis.url} ledger={database} timeout=1s")
    redis.kill()
    assert "ledger lacks" in failure_of("UNAVAILABLE", host.next, "a")
    redis.start()
    assert next_once_recovered(host, "a") == 901


@pytest.mark.parametrize("fault", ["refuse", "silence"])
def test_with_the_ledger_down_ids_last_the_runway_then_fail_then_recover(
    fault, redis, shared_mariadb, database, proxy, shell
):
    runway, batch, pause = 2, 20, 0.01
    line = proxy(shared_mariadb, database)
    host = shell(f"store={redis.url} ledger={line.url} step=10 runway={runway}s timeout=1s")
    began, ids = time.monotonic(), []
    for tick in range(int(2.5 * runway / pause)):
        time.sleep(max(0, began + tick * pause - time.monotonic()))
        ids += host.draw("a", batch)
    getattr(line, fault)()

    with pytest.raises(Failure, match="^UNAVAILABLE") as caught:
        host.draw("a", 10**6)
    failure = caught.value
    assert len(failure.ids) >= runway * batch / pause, "the buffers held less than the runway at this rate"
    assert line.address in failure.message
    wait_until(lambda: sequence(host)["lease_failures"] >= 3)
    assert sequence(host)["failing"] and sequence(host)["last_error"]["status"] == "UNAVAILABLE"
    assert any(status == "UNAVAILABLE" and line.address in message for status, message in outcomes(host))
    proposed = redis.command("GET", "idgen:a")
    wait_until(lambda: sequence(host)["lease_failures"] >= 5)
    assert redis.command("GET", "idgen:a") == proposed, "retries burnt IDs"

    line.heal()
    wait_until(lambda: sequence(host)["standby"] > 0, what="a refill with nobody drawing")
    assert host.next("a") > failure.ids[-1] > ids[-1]
    assert not sequence(host)["failing"]


def test_a_ledger_that_takes_updates_but_no_inserts_burns_one_proposal(redis, shared_mariadb, database, shell):
    host = shell(f"store={redis.url} ledger={database} {FIXED}")
    host.advance("other", 0)
    refuse = "CREATE TRIGGER full BEFORE INSERT ON idgen_sequence FOR EACH ROW SIGNAL SQLSTATE '45000'"
    shared_mariadb.sql(refuse, database)
    for _ in range(5):
        failure_of("CONFIG", host.next, "a")
    shared_mariadb.sql("DROP TRIGGER full", database)
    assert next_once_recovered(host, "a") == 11


def test_a_key_outside_the_acl_switches_redis_off_for_that_name_alone(redis, database, shell):
    config = f"store={redis.url} ledger={database} {FIXED}"
    shell(config).advance("old", 0)
    redis.command("ACL", "SETUSER", "default", "resetkeys", "~idgen:allowed*", "~idgen:\x01*")
    host = shell(config)
    assert "ACL" in failure_of("CONFIG", host.next, "new")
    assert host.draw("old", 25) == list(range(1, 26))
    assert host.next("allowed") == 1 and redis.command("GET", "idgen:allowed") == "10"
    assert host.stats()["health"]["store_down"] is None
    warned = {event["name"] for event in host.events() if event["status"] == "OK" and "ACL" in event["message"]}
    assert warned == {"old"}


def test_mistyped_names_take_no_place_while_redis_is_down(redis, database, shell):
    config = f"store={redis.url} ledger={database} create=false max_sequences=3"
    shell(config).advance("orders", 0)
    host = once_available(shell, f"{config} timeout=300ms")
    redis.kill()
    for number in range(4):
        failure_of("UNAVAILABLE", host.next, f"typo{number}")
    assert next_once_recovered(host, "orders") == 1
    assert [each["name"] for each in host.stats()["sequences"]] == ["orders"]


@pytest.mark.parametrize("rows", [2, 8, 24])
def test_locked_rows_delay_no_other_name_by_a_quarter_of_the_timeout(rows, shared_mariadb, database, shell, cleanup):
    host, names = shell(f"{database} {FIXED} timeout=8s"), [f"locked{number}" for number in range(rows)]
    for name in [*names, "a", "z"]:
        host.advance(name, 0)
    login = {"unix_socket": str(shared_mariadb.socket), "user": "root", "database": database.rpartition("/")[2]}
    locker = cleanup(pymysql.connect(**login))
    for name in names:
        locker.cursor().execute("SELECT * FROM idgen_sequence WHERE name = %s FOR UPDATE", name)
    for name in names:
        failure_of("WOULD_BLOCK", host.try_next, name)
    assert host.draw("a", 9) == list(range(1, 10))
    wait_until(lambda: sequence(host)["standby"] == 10, what="a prefetch beside the locked rows")
    assert sequence(host)["stall_seconds"] < 2 and sequence(host)["lease_failures"] == 0
    locker.rollback()
    assert [host.next(name) for name in names] == [1] * rows


def test_a_store_that_is_down_is_dialled_once_for_all_its_sequences(redis, proxy, shell):
    line = proxy(redis, f"{redis.url}/1")
    host = shell(f"store={line.url} ledger=none timeout=1s")
    redis.kill()
    began = time.monotonic()
    for number in range(2000):
        failure_of("WOULD_BLOCK", host.try_next, f"name{number}")
    failure_of("UNAVAILABLE", host.next, "a")
    assert line.accepted <= 20 + 8 * (time.monotonic() - began)
    redis.start()
    wait_until(lambda: all(each["standby"] for each in host.stats()["sequences"]), what="every refill, unaided")


def test_a_failed_refill_is_retried_before_the_live_segment_ends(redis, proxy, shell):
    line = proxy(redis)
    host = shell(f"store={line.url} ledger=none step=100 runway=0s prefetch=50%")
    host.draw("a", 49)
    line.refuse()
    host.next("a")
    wait_until(lambda: sequence(host)["failing"])
    line.heal()
    wait_until(lambda: sequence(host)["standby"] == 100)
    assert host.draw("a", 100) == list(range(51, 151))
    assert sequence(host)["stalls"] == 1, "only the very first draw waited"


@pytest.fixture(params=["redis", "mysql", "zk"])
def line(request, proxy):
    fixture = request.getfixturevalue
    servers = {"redis": ["redis"], "mysql": ["shared_mariadb", "database"], "zk": ["shared_zookeeper", "znode"]}
    return proxy(*map(fixture, servers[request.param]))


def test_a_silent_server_lets_buffered_ids_flow_then_times_out_then_recovers(line, shell):
    host = shell(f"store={line.url} ledger=none {FIXED} timeout=1s")
    host.next("a")
    line.silence()
    assert host.draw("a", 9) == list(range(2, 11))
    failure_of("WOULD_BLOCK", host.try_next, "a")
    assert line.address in failure_of("UNAVAILABLE", host.next, "a")
    assert 0.99 < sequence(host)["stall_seconds"] < 3
    line.heal()
    assert next_once_recovered(host, "a") == 11


@pytest.mark.parametrize("fault", ["refuse", "silence"])
def test_init_fails_if_the_deciding_store_is_out(fault, line, shell):
    getattr(line, fault)()
    assert line.address in failure_of("UNAVAILABLE", shell, f"store={line.url} ledger=none timeout=300ms")


def test_a_lease_whose_reply_is_lost_becomes_a_gap(line, shell):
    host = shell(f"store={line.url} ledger=none {FIXED} prefetch=0%")
    ids = host.draw("a", 9)
    line.hold_replies()
    ids += host.draw("a", 1)
    wait_until(lambda: line.held)
    line.cut()
    line.release()
    ids += host.draw("a", 30)
    assert ids == sorted(set(ids))


def test_an_idle_generator_closes_its_connections_and_makes_new_ones_for_a_draw(line, shell):
    host = shell(f"store={line.url} ledger=none {FIXED}")
    wait_until(lambda: line.open == 0, 10, "the connection of init to close")
    for number in range(20):
        failure_of("WOULD_BLOCK", host.try_next, f"name{number}")
    assert host.next("a") == 1
    wait_until(lambda: line.open == 0, 10, "every connection to close")
    assert host.draw("a", 20) == list(range(2, 22))
    assert all(sequence["lease_failures"] == 0 for sequence in host.stats()["sequences"])


def test_a_server_of_another_kind_is_an_error(redis, shared_mariadb, shell):
    for url in [
        f"redis://{shared_mariadb.address}",
        f"zk://{shared_mariadb.address}/a",
        f"mysql://a@{redis.address}/b",
    ]:
        failure_of("UNAVAILABLE", shell, f"store={url} ledger=none timeout=300ms")


def test_bad_credentials_fail_init_and_are_never_shown(redis, shared_mariadb, database, shell):
    wrong_ledger = shared_mariadb.url_of("ids", "app:hunter2")
    for config in [f"{redis.url} ledger={wrong_ledger}", f"redis://app:hunter2@{redis.address} ledger={database}"]:
        assert "hunter2" not in failure_of("CONFIG", shell, config)
    host = shell(f"{redis.url} ledger={database}")
    host.next("a")
    assert "secret" in database and "secret" not in f"{host.stats()} {host.metrics()} {host.events()}"
