"""`idgen serve` while its stores fail, while it stops, and beside other servers."""

import contextlib
import itertools
import threading
from concurrent.futures import ThreadPoolExecutor

from prometheus_client.parser import text_string_to_metric_families
from support.common import wait_until
from support.every_kind import succeed
from support.servers import MariaDB


def metric(server, name, **labels):
    families = text_string_to_metric_families(server.ask("/metrics").body)
    samples = (sample for family in families for sample in family.samples)
    return sum(sample.value for sample in samples if sample.name == name and labels.items() <= sample.labels.items())


def test_requests_that_wait_for_a_store_hold_up_no_other(serve, redis):
    server = serve(f"store={redis.url} ledger=none timeout=5m [buffered] [strict] order=strict")
    assert server.ids("buffered") + server.ids("strict") == ["1", "1"]
    redis.freeze()
    with ThreadPoolExecutor(100) as threads:
        waiting = [threads.submit(server.ids, "strict") for _ in range(100)]
        wait_until(lambda: metric(server, "idgen_waiting_callers") == 100)
        assert server.ids("buffered") == ["2"] and server.ask("/readyz").status == 200
        assert metric(server, "idgen_http_connections") >= 101
        redis.thaw()
        assert sorted(int(each.result()[0]) for each in waiting) == list(range(2, 102))
    assert metric(server, "idgen_http_answers_total", status="200") > 103


def test_it_is_ready_while_it_has_ids_or_a_store_and_logs_each_change(serve, redis):
    server = serve(f"store={redis.url} ledger=none timeout=1s [a] step=3 max_step=3 runway=0s prefetch=0%")
    assert server.ids("a") == ["1"]
    redis.kill()
    assert server.ask("/readyz").status == 200 and server.ids("a", "count=2") == ["2", "3"]
    assert server.ask("/v1/sequences/a/next").status == 503
    wait_until(lambda: server.ask("/readyz").status == 503)
    assert server.ask("/livez").status == 200 and redis.address not in server.ask("/readyz").body
    redis.start()
    wait_until(lambda: server.ask("/readyz").status == 200 and "leases work again" in server.log())
    assert server.end() == 0
    changes = ["INFO listening on", "WARNING leases are failing", "ERROR not ready", "INFO ready again", "INFO stopped"]
    assert [server.log().count(change) for change in changes] == [1] * len(changes), server.log()


def test_sigterm_lets_a_request_finish_and_closes_idle_clients(serve, redis):
    server = serve(f"store={redis.url} ledger=none timeout=5m [a] order=strict")
    with ThreadPoolExecutor(2) as threads, server.client() as idle, server.connect():
        assert server.ids("a", over=idle) == ["1"]
        redis.freeze()
        waiting = threads.submit(server.ids, "a")
        wait_until(lambda: metric(server, "idgen_waiting_callers") == 1)
        status = threads.submit(server.end)
        wait_until(lambda: "stopping" in server.log())
        assert not server.is_ready()
        redis.thaw()
        assert (waiting.result(), status.result()) == (["2"], 0)


@contextlib.contextmanager
def callers(servers, paths):
    """Draws without a pause. Gives the IDs by path, and a function that waits until each server has served more."""
    drawn, counts, is_over = {path: [] for path in paths}, dict.fromkeys(servers, 0), threading.Event()

    def call(server):
        with server.client() as client:
            for path in itertools.takewhile(lambda _: not is_over.is_set(), itertools.cycle(paths)):
                answer = server.ask(path, over=client)
                assert answer.status == 200 and answer.body, answer
                drawn[path] += answer.json["ids"] if path.startswith("/v1") else answer.body.split(",")
                counts[server] += 1

    def await_more():
        goals = {server: count + 200 for server, count in counts.items()}
        wait_until(lambda: any(each.done() for each in running) or all(counts[s] > goals[s] for s in servers), 120)

    with ThreadPoolExecutor(3 * len(servers)) as threads:
        running = [threads.submit(call, server) for server in servers * 3]
        try:
            yield drawn, await_more
        finally:
            is_over.set()
        for each in running:
            each.result()


def test_two_servers_under_load_lose_a_mirror_and_repeat_nothing(serve, cleanup, database, redis):
    first = cleanup(MariaDB())
    sections = "[a] step=20 max_step=20 [t] kind=time [d] format={date:%F}/{n} reset=day step=20 max_step=20"
    config = f"store={first.new_database()} mirror={database} mirror={redis.url} timeout=30s {sections}"
    servers = [serve(config, "--snowflake", "t") for _ in range(2)]
    of_a = ["/api/segment/get/a", "/tinyid/id/nextIdSimple?bizType=a&batchSize=7", "/v1/sequences/a/next?shard=1/4"]
    with callers(servers, [*of_a, "/api/snowflake/get/x", "/v1/sequences/d/next?count=3"]) as (drawn, await_more):
        for fault in (first.kill, first.start, lambda: redis.command("FLUSHALL")):
            await_more()
            fault()
        await_more()
    ids = [id_ for each in drawn.values() for id_ in each]
    assert len(set(ids)) == len(ids) > 4000
    assert all("is down" in server.log() for server in servers)


def test_the_steps_from_leafs_table_to_three_mirrors(serve, cleanup, database, redis):
    old = cleanup(MariaDB())
    url = old.new_database()
    table = "leaf_alloc (biz_tag VARCHAR(128) PRIMARY KEY, max_id BIGINT NOT NULL DEFAULT 1, step INT NOT NULL)"
    old.sql(f"CREATE TABLE {table}; INSERT INTO leaf_alloc VALUES ('busy', 1001, 10), ('idle', 7001, 10)", url)
    config = f"timeout=30s step=5 max_step=5 store={url}?layout=leaf"
    servers, ids = [serve(config) for _ in range(2)], []

    def draw():
        ids.extend(int(server.ask("/api/segment/get/busy").body) for server in servers * 12)

    for mirror in (database, redis.url):
        config += f" mirror={mirror}"
        succeed(config, "repair")
        for server in servers:
            draw()
            assert server.end() == 0
            server.config = config
            server.start()
    old.kill()
    draw()
    assert len(set(ids)) == len(ids) and min(ids) == 1001
    assert servers[0].ask("/api/segment/get/idle").body == "7001"
