"""examples/node, installed and run by the manual. scenarios.mjs makes the checks that need JavaScript."""

import shutil
import subprocess

import pytest
from support.common import ROOT, wait_until
from support.deployments import MariaDBOverTls, RedisOverTls
from support.go_node import GUIDE, NODE, User
from support.snippets import snippets

KINDS = (ROOT / "tests/bindings/kinds.conf").read_text()


@pytest.fixture(scope="module")
def user(tmp_path_factory):
    """With the real user's npm settings and cache, which another home would hide."""
    settings = {
        f"npm_config_{key}": subprocess.check_output(["npm", "config", "get", key], text=True).strip()
        for key in ("userconfig", "cache")
    }
    quiet = {"npm_config_audit": "false", "npm_config_update_notifier": "false", "NO_COLOR": "1"}
    return User(tmp_path_factory.mktemp("home"), NODE, **settings, **quiet)


@pytest.fixture(scope="module")
def scenarios(user):
    return "node", shutil.copy(ROOT / "tests/bindings/node/scenarios.mjs", user.home / "orders-node")


def test_the_manual_shows_the_example_and_its_output(user):
    assert snippets(GUIDE, "js") == [(ROOT / "examples/node/main.mjs").read_text()]
    assert user.output.endswith('\n1n INV-000001\n{"order":"1"}\n')


def test_the_example_runs_on_redis_and_mysql_over_tls_within_koffis_default_stacks(user, cleanup):
    redis, mariadb = cleanup(RedisOverTls()), cleanup(MariaDBOverTls())
    config = f"store={redis.url} ledger={mariadb.url} start=70 timeout=60s"
    assert user.run("node", "main.mjs", cwd=user.home / "orders-node", config=config) == '70n 70\n{"order":"70"}\n'
    assert mariadb.sql("SELECT name FROM idgen_sequence ORDER BY name") == [("invoices",), ("orders",)]


def test_the_wrapper_works_under_flags_that_a_worker_must_not_inherit(user):
    code = "const { open } = await import('./idgen/index.mjs'); console.log(await (await open('file:ids')).next('a'))"
    assert user.run("node", "--input-type=module", "-e", code, cwd=user.home / "orders-node") == "1n\n"


@pytest.mark.parametrize(
    ("scenario", "settings"),
    [
        pytest.param("values", f"{KINDS} [edge] start={2**53 - 1} [last] start={2**63 - 1}", id="values"),
        ("bad-text", ""),
        ("own-errors", "create=false max_sequences=10"),
        ("strict", "order=strict"),
        ("close-while-drawing", ""),
        ("workers", "[strict] order=strict"),
    ],
)
def test_scenario(user, scenarios, tmp_path, scenario, settings):
    assert user.run(*scenarios, scenario, cwd=tmp_path, config=f"store=file:ids timeout=60s {settings}") == "done\n"


def test_a_crowd_of_waiting_draws_holds_up_no_timer_file_or_buffered_draw(user, scenarios, redis, proxy):
    link = proxy(redis)
    with user.talk_to(*scenarios, "crowd", config=f"store={link.url} ledger=none timeout=5m") as reached:
        reached("opened")
        link.hold_requests(b"idgen:o")
        reached("waiting")
        wait_until(lambda: link.held)
        reached("responsive")
        link.release()


def test_an_outage_fails_the_waiting_draws_together_and_passes(user, scenarios, redis, proxy):
    link = proxy(redis)
    with user.talk_to(*scenarios, "outage", config=f"store={link.url} ledger=none timeout=2s") as reached:
        reached("opened")
        link.refuse()
        reached("failed")
        link.heal()


@pytest.mark.parametrize(("scenario", "timeout"), [("close-while-waiting", "1h"), ("exit-while-waiting", "2s")])
def test_the_end_comes_while_draws_wait(user, scenarios, redis, proxy, scenario, timeout):
    link = proxy(redis)
    with user.talk_to(*scenarios, scenario, config=f"store={link.url} ledger=none timeout={timeout}") as reached:
        reached("opened")
        link.hold_requests(b"orders")
        reached("waiting")
        wait_until(lambda: link.held)
