"""The Prometheus text, read by Prometheus's own parser."""

import math

import pytest
from prometheus_client.parser import text_string_to_metric_families
from support.common import wait_until
from support.hosts import Failure

ODD_NAMES = ["orders", "订单", 'a"b', "back\\slash", "a\\n", "end\\", '"},x="y', "# {a=b} 1", " ", "a\u2028b"]


def samples(host):
    families = list(text_string_to_metric_families(host.metrics()))
    assert all(family.documentation and family.type in ("counter", "gauge") for family in families)
    return {(s.name, s.labels.get("sequence")): s.value for family in families for s in family.samples}


def test_odd_names_come_back_exactly_with_their_counts(tmp_path, shell):
    host = shell(f"file:{tmp_path} step=100 runway=0s max_id=1000")
    for count, name in enumerate(ODD_NAMES, 1):
        host.draw(name, count)
    found = samples(host)
    for count, name in enumerate(ODD_NAMES, 1):
        expected = {"ids_issued_total": count, "ids_buffered": 100 - count, "ids_left": 900, "step_ids": 100}
        expected |= {"stalls_total": 1, "leases_total": 1, "lease_failures_total": 0, "ids_skipped_total": 0}
        assert {metric: found[f"idgen_{metric}", name] for metric in expected} == expected
        assert found["idgen_lease_seconds_total", name] > 0 and found["idgen_runway_seconds", name] > 0
    wait_until(lambda: samples(host)["idgen_runway_seconds", "orders"] == math.inf)


def test_repairs_and_a_store_that_is_down_show(redis, database, shell):
    config = f"store={redis.url} ledger={database} step=10 runway=0s"
    shell(config).next("a")
    redis.command("FLUSHALL")
    host = shell(config)
    host.next("a")
    assert [samples(host)[f"idgen_{metric}", None] for metric in ("repairs_total", "store_down")] == [1, 0]
    redis.kill()
    host.draw("a", 30)
    assert samples(host)["idgen_store_down", None] == 1 <= samples(host)["idgen_store_failures_total", None]


def test_pid_label_is_on_every_series_and_only_if_asked_for(tmp_path, shell):
    def pids(host):
        host.next("orders")
        families = text_string_to_metric_families(host.metrics())
        return {sample.labels.get("pid") for family in families for sample in family.samples}

    labelled = shell(f"file:{tmp_path} pid_label=true")
    assert pids(labelled) == {str(labelled.process.pid)}
    assert pids(shell(f"file:{tmp_path}")) == {None}


def test_a_lone_store_is_down_while_it_is_frozen(redis, shell):
    host = shell(f"store={redis.url} ledger=none timeout=500ms")
    host.next("before")
    redis.freeze()
    with pytest.raises(Failure, match="no lease within"):
        host.next("during")
    wait_until(lambda: samples(host)["idgen_store_up", None] == 0)
    redis.thaw()
    wait_until(lambda: samples(host)["idgen_store_up", None] == 1)
