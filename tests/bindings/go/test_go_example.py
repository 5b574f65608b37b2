"""examples/go, installed and run by the manual. scenarios.go makes the checks that need Go."""

import shutil
import subprocess

import pytest
from support.common import ROOT, wait_until
from support.deployments import MariaDBOverTls, RedisOverTls
from support.go_node import GO, GUIDE, User
from support.snippets import snippets

KINDS = (ROOT / "tests/bindings/kinds.conf").read_text()


@pytest.fixture(scope="module")
def user(tmp_path_factory):
    cache = subprocess.check_output(["go", "env", "GOCACHE"], text=True).strip()
    return User(tmp_path_factory.mktemp("home"), GO, GOCACHE=cache)


@pytest.fixture(scope="module")
def scenarios(user):
    module = user.home / "orders-go"
    (module / "checks").mkdir()
    shutil.copy(ROOT / "tests/bindings/go/scenarios.go", module / "checks")
    user.run("go", "build", "-o", "scenarios", "./checks", cwd=module)
    return module / "scenarios"


def test_the_manual_shows_the_example_and_its_output(user):
    assert snippets(GUIDE, "go") == [(ROOT / "examples/go/main.go").read_text()]
    assert user.output.endswith("\n1 INV-000001\n")


def test_the_example_runs_on_redis_and_mysql_over_tls(user, cleanup):
    redis, mariadb = cleanup(RedisOverTls()), cleanup(MariaDBOverTls())
    config = f"store={redis.url} ledger={mariadb.url} start=70 timeout=60s"
    assert user.run("go", "run", ".", cwd=user.home / "orders-go", config=config) == "70 70\n"
    assert mariadb.sql("SELECT name FROM idgen_sequence ORDER BY name") == [("invoices",), ("orders",)]


@pytest.mark.parametrize(
    ("scenario", "settings"),
    [
        pytest.param("values", f"{KINDS} [last] start={2**63 - 1}", id="values"),
        ("bad-text", ""),
        ("own-errors", "create=false"),
        ("close-while-drawing", ""),
    ],
)
def test_scenario(user, scenarios, tmp_path, scenario, settings):
    assert user.run(scenarios, scenario, cwd=tmp_path, config=f"store=file:ids timeout=60s {settings}") == "done\n"


def test_more_goroutines_than_go_allows_threads_wait_for_the_store(user, scenarios, redis, proxy):
    link = proxy(redis)
    with user.talk_to(scenarios, "crowd", config=f"store={link.url} ledger=none timeout=5m") as reached:
        reached("opened")
        link.hold_requests()
        reached("waiting")
        link.release()


def test_an_outage_is_an_error_that_names_the_store(user, scenarios, redis):
    with user.talk_to(scenarios, "outage", config=f"store={redis.url} ledger=none timeout=2s") as reached:
        reached("opened")
        redis.kill()


def test_close_ends_the_draws_that_wait(user, scenarios, redis, proxy):
    link = proxy(redis)
    with user.talk_to(scenarios, "close-while-waiting", config=f"store={link.url} ledger=none timeout=1h") as reached:
        reached("opened")
        link.hold_requests(b"orders")
        reached("waiting")
        wait_until(lambda: link.held)
