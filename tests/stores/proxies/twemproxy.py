"""Two Redis servers behind twemproxy. `make test-proxies` runs this."""

import pytest
from support import idgen_command
from support.deployments import Twemproxy
from support.load import SMALL_LEASES, Load


@pytest.fixture
def twemproxy(cleanup):
    return cleanup(Twemproxy())


def test_each_sequence_is_leased_from_its_shard(shell, twemproxy):
    config = f"store={twemproxy.url} ledger=none {SMALL_LEASES}"
    host = shell(config)
    assert [host.next(f"sequence-{number}") for number in range(40)] == [1] * 40
    sizes = [shard.command("DBSIZE") for shard in twemproxy.shards]
    assert sum(sizes) == 40 and all(sizes)
    with Load([host, shell(config)], "orders") as load:
        load.progress()


def test_check_tries_a_claim_and_warns_that_it_cannot_list(twemproxy, tmp_path):
    status, report = idgen_command.run(f"store={twemproxy.url} ledger=file:{tmp_path}", "check")
    assert status == 0 and "cannot be listed" in report and "0 danger(s), 1 warning(s)" in report


def test_list_says_that_the_proxy_cannot(twemproxy):
    status, report = idgen_command.run(f"store={twemproxy.url} ledger=none", "list")
    assert status != 0 and "twemproxy can lease, but cannot list" in report
