"""Valkey, whose errors are worded differently from Redis's. `make test-proxies` runs this."""

import pytest
from support import idgen_command
from support.common import TARGET
from support.deployments import AWKWARD_LOGIN, LEAST_USER
from support.load import failure_of, once_available
from support.process import HOST
from support.servers import Redis


class Valkey(Redis):
    def command_line(self):
        return [TARGET / "valkey" / "bin" / "valkey-server", *super().command_line()[1:]]


@pytest.fixture
def valkey(cleanup):
    return cleanup(Valkey(*LEAST_USER))


@pytest.fixture
def config(valkey):
    return f"store=redis://{AWKWARD_LOGIN}@{valkey.address} ledger=none step=100 timeout=1h"


def test_the_least_acl_draws_and_lists_with_no_denial_in_the_log(shell, valkey, config):
    assert shell(config).next("orders") == 1
    assert valkey.command("ACL", "LOG") == []
    assert idgen_command.listed(config) == {"orders": 100}


@pytest.mark.parametrize("command", ["get", "set", "incrby"])
def test_a_command_that_the_script_may_not_run_is_a_refusal(shell, valkey, config, command):
    valkey.command("ACL", "SETUSER", "app", f"-{command}")
    message = failure_of("CONFIG", shell(config).next, "orders")
    assert "ACL failure in script" in message and "add the command" in message


def test_a_key_outside_the_acl_is_refused_alone(shell, valkey, config):
    valkey.command("ACL", "SETUSER", "app", "resetkeys", "~idgen:orders")
    host = shell(config)
    assert "key to the user's ACL" in failure_of("CONFIG", host.next, "invoices")
    assert host.next("orders") == 1


def test_a_key_that_holds_no_mark_is_corrupt(shell, valkey, config):
    valkey.command("SET", "idgen:text", "abc")
    valkey.command("LPUSH", "idgen:list", 7)
    for name in ("text", "list"):
        failure_of("CORRUPT", shell(config).next, name)


def test_a_writable_replica_leases_nothing(shell, valkey):
    valkey.command("CONFIG", "SET", "replica-read-only", "no")
    valkey.command("REPLICAOF", HOST, valkey.another_port())
    host = once_available(shell, f"store={valkey.url} ledger=none timeout=500ms")
    assert "is a replica" in failure_of("UNAVAILABLE", host.next, "orders")
    assert valkey.command("DBSIZE") == 0
