"""Sharing a counter with the real Curator, CosId and Spring Data Redis (peers/Peer.java)."""

import subprocess

import pytest
from support.common import TARGET
from support.load import SMALL_LEASES, assert_side_by_side

BUILT = TARGET / "store-peers"


@pytest.fixture
def start_peer(cleanup):
    """start_peer(kind, address) returns a function that has the peer draw a number of IDs."""

    def start(kind, address):
        classpath = f"{BUILT}:{(BUILT / 'classpath').read_text()}"
        command = ["java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-cp", classpath, "Peer", kind, address]
        peer = cleanup(subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True))

        def draw_theirs(count):
            print(count, file=peer.stdin, flush=True)
            ids = [int(word) for word in peer.stdout.readline().split()]
            assert len(ids) == count
            return ids

        return draw_theirs

    return start


@pytest.fixture
def share_counter(shell, start_peer):
    def check(kind, address, config, name):
        draw_theirs = start_peer(kind, address)
        # Seven is a whole lease of CosId's, so each side must go on exactly where the other stopped.
        assert draw_theirs(7) == list(range(1, 8))
        assert shell(f"{config} step=100").next(name) == 8
        assert draw_theirs(7) == list(range(108, 115))
        assert_side_by_side(shell(f"{config} {SMALL_LEASES} timeout=30s"), name, lambda: draw_theirs(14))

    return check


def test_curator_shares_a_node(share_counter, zookeeper):
    share_counter("curator", zookeeper.address, f"store={zookeeper.url}", "orders")


def test_cosid_shares_a_node(share_counter, shared_zookeeper):
    address = shared_zookeeper.address
    share_counter("cosid-zookeeper", address, f"store=zk://{address}/cosid", "shop.orders")


def test_cosid_shares_a_row_over_jdbc(share_counter, database):
    jdbc = f"jdbc:mariadb://{database.partition('@')[2]}?user=app&password=secret&allowPublicKeyRetrieval=true"
    share_counter("cosid-jdbc", jdbc, f"store={database}?layout=cosid", "shop.orders")


def test_cosid_shares_a_redis_key(share_counter, redis):
    share_counter("cosid-redis", redis.url, f"store={redis.url}?prefix=cosid: ledger=none", "{shop.orders}.adder")


def test_spring_shares_a_redis_key(share_counter, redis):
    share_counter("spring", redis.url, f"store={redis.url}?prefix= ledger=none", "orders")


def test_springs_key_and_its_copy_are_taken_over_at_the_higher_one(shell, redis, shared_mariadb, database):
    table = "CREATE TABLE sequenceinfo (name VARCHAR(50) PRIMARY KEY, value BIGINT)"
    shared_mariadb.sql(f"{table}; INSERT INTO sequenceinfo VALUES ('orders', 300), ('invoices', 700)", database)
    redis.command("MSET", "orders", 500, "invoices", 500)
    host = shell(f"store={redis.url}?prefix= ledger={database}?layout=sequenceinfo")
    assert (host.next("orders"), host.next("invoices")) == (501, 701)


@pytest.mark.parametrize("kind", ["spring-pre", "curator-pre"])
def test_a_peer_that_takes_the_stored_number_as_its_next_id_shares_a_counter(request, shell, start_peer, kind):
    server = request.getfixturevalue("redis" if kind == "spring-pre" else "zookeeper")
    if kind == "spring-pre":
        draw_theirs, config = start_peer(kind, server.url), f"store={server.url}?prefix=&holds=next ledger=none"
    else:
        draw_theirs, config = start_peer(kind, server.address), f"store={server.url}?holds=next"
    assert draw_theirs(3) == [0, 1, 2]
    # 3 is skipped, because a peer that increments first would have used it.
    host = shell(f"{config} step=100 prefetch=0% runway=0s")
    assert host.next("orders") == 4
    assert draw_theirs(2) == [104, 105]
    host.advance("orders", 500)
    assert draw_theirs(1) == [501]
    assert_side_by_side(shell(f"{config} {SMALL_LEASES} timeout=30s"), "orders", lambda: draw_theirs(14))
