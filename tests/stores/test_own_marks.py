"""The marks of kinds in every store. `test_mysql_layouts.py` has other systems' tables."""

from support.deployments import Cluster
from support.every_kind import assert_every_kind_works


def test_every_kind_works_in_every_store(any_store):
    assert_every_kind_works(any_store)


def test_every_kind_works_where_redis_holds_the_next_id(redis):
    redis.command("SET", "orders", 500)
    assert_every_kind_works(f"store={redis.url}?prefix=&holds=next ledger=none")


def test_every_kind_works_where_zookeeper_holds_the_next_id(znode):
    assert_every_kind_works(f"store={znode}?holds=next")


def test_every_kind_works_on_a_cluster(cleanup):
    assert_every_kind_works(f"store={cleanup(Cluster()).url} ledger=none")
