"""Runs the guides' snippets, but for those that a binding's own tests run."""

import re
import shlex
import subprocess
import uuid

import pytest
import yaml
from support.common import RELEASE, ROOT
from support.every_kind import USERS, succeed
from support.hosts import under_faketime
from support.http_server import IdServer
from support.idgen_command import listed, run
from support.snippets import snippets


@pytest.mark.parametrize("guide", ["invoices", "sharding"])
def test_a_guides_commands_print_what_it_says(tmp_path, guide):
    (config,) = snippets("docs/guides/invoices.md", "ini")
    env = under_faketime(FAKETIME="@2027-04-05 06:00:00", TZ="UTC", IDGEN_CONFIG=config)
    for step in "".join(snippets(f"docs/guides/{guide}.md", "console")).split("$ idgen ")[1:]:
        arguments, _, shown = step.partition("\n")
        command = [RELEASE / "idgen", *shlex.split(arguments)]
        done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True, check=False)
        assert done.stdout + done.stderr == shown


def test_counting_in_the_invoices_own_transaction_leaves_no_gap(shared_mariadb, database):
    table, transaction = snippets("docs/guides/invoices.md", "sql")
    script = f"{table} CREATE TABLE invoices (series TEXT, number INT);"
    script += transaction + transaction.replace("COMMIT", "ROLLBACK") + transaction
    assert shared_mariadb.sql(f"{script} SELECT number FROM invoices ORDER BY 1", database) == [("1",), ("2",)]


def test_the_layout_for_browsers_stays_below_what_javascript_rounds(tmp_path):
    (section,) = snippets("docs/guides/browser.md", "ini")
    assert int(succeed(f"file:{tmp_path} {section}", "next", "messages")) < 2**53
    assert run(f"file:{tmp_path} {section}", "decode", "messages", str(2**53))[0] == 1


def test_the_alerts_use_metrics_that_exist(shell, tmp_path):
    (group,) = yaml.safe_load(snippets("docs/guides/alerts.md", "yaml")[0])["groups"]
    page, host = (ROOT / "docs/guides/alerts.md").read_text(), shell(f"file:{tmp_path}")
    host.next("a")
    assert set(re.findall(r"idgen_\w+", page)) <= set(re.findall(r"^idgen_\w+", host.metrics(), re.MULTILINE))
    assert all(f"| `{rule['alert']}` |" in page for rule in group["rules"])


def test_a_lost_mirror_is_repaired_and_marks_are_deleted_as_the_guide_says(shared_mariadb, database, redis, tmp_path):
    config = f"store={database} mirror={redis.url} mirror=file:{tmp_path} {USERS.replace('users', 'orders')}"
    succeed(config, "next", "orders")
    page = (ROOT / "docs/guides/lost-store.md").read_text()
    plain, rest = re.search(r"\| MySQL \| `(.*)` \| `… (.*)` \|", page).groups()
    shared_mariadb.sql(f"{plain}; {plain.partition('WHERE')[0]}{rest}", database)
    assert shared_mariadb.sql("SELECT COUNT(*) FROM idgen_sequence", database) == [("2",)]
    commands = "\n".join(re.search(r"\| Redis \| `(.*)` \| `(.*)` \|", page).groups())
    assert subprocess.check_output(
        ["redis-cli", "-h", "127.0.0.1", "-p", str(redis.port)], input=commands, text=True
    ).split() == ["1", "1"]

    repair = snippets("docs/guides/lost-store.md", "sh")[0]
    succeed(config, *repair.split()[1:])
    assert "behind" not in succeed(config, "list") and listed(f"store={database}") == {"orders": 2**63 - 1}


def test_the_kubernetes_manifest_serves_through_a_change_of_password(shared_mariadb, database, cleanup, tmp_path):
    config_map, deployment = yaml.safe_load_all(snippets("docs/guides/kubernetes.md", "yaml")[0])
    (container,) = deployment["spec"]["template"]["spec"]["containers"]
    assert container["envFrom"] == [{"configMapRef": config_map["metadata"]}]
    user, name = f"u{uuid.uuid4().hex[:12]}", database.rpartition("/")[2]
    shared_mariadb.sql(f"CREATE USER {user} IDENTIFIED BY 'old'; GRANT ALL ON {name}.* TO {user}")

    def mount(password):
        """Kubernetes writes a new folder, and swaps one link."""
        (tmp_path / password).mkdir()
        (tmp_path / password / "password").write_text(password)
        (tmp_path / "..new").symlink_to(password)
        (tmp_path / "..new").rename(tmp_path / "..data")

    mount("old")
    (tmp_path / "password").symlink_to("..data/password")
    config = config_map["data"]["IDGEN_CONFIG"].replace("app@db:3306/ids", f"{user}@{shared_mariadb.address}/{name}")
    config = config.replace(container["volumeMounts"][0]["mountPath"], str(tmp_path))
    assert container["command"][:3] == ["idgen", "serve", "--listen"]
    # A test listens on loopback, and has every draw visit the store.
    server = cleanup(IdServer(f"timeout=30s {config} order=strict", *container["command"][4:]))
    for probe in ("livenessProbe", "readinessProbe"):
        assert server.ask(container[probe]["httpGet"]["path"]).status == 200

    drawn = server.ids("orders")
    for step in (lambda: mount("new"), lambda: shared_mariadb.sql(f"ALTER USER {user} IDENTIFIED BY 'new'")):
        step()
        shared_mariadb.sql(f"KILL USER {user}")
        drawn += server.ids("orders")
    assert len(set(drawn)) == 3


def test_make_help_names_targets_that_exist():
    shown = re.findall(r"^  (\S+)", subprocess.check_output(["make", "-s", "help"], cwd=ROOT, text=True), re.MULTILINE)
    rules = subprocess.check_output(["make", "--print-data-base", "help"], cwd=ROOT, text=True)
    assert "test" in shown and [target for target in shown if f"\n{target}:" not in rules] == []


def test_the_guide_finds_a_scrambled_sequences_highest_n(tmp_path):
    config = f"file:{tmp_path}/ids {USERS}"
    (tmp_path / "ids.txt").write_text(succeed(config, "next", "users", "-n", 3000))
    env = {"IDGEN_CONFIG": config, "PATH": f"{RELEASE}:/usr/bin:/bin"}
    script = snippets("docs/guides/lost-store.md", "sh")[1]
    assert subprocess.check_output(["sh", "-c", script], cwd=tmp_path, env=env, text=True) == "10002999\n"
    (tmp_path / "ids.txt").write_text("10000000\nNULL\n10000001\n")
    wrong = subprocess.run(["sh", "-c", script], cwd=tmp_path, env=env, capture_output=True, text=True, check=False)
    assert (wrong.returncode, wrong.stdout) == (1, "") and "line 2: " in wrong.stderr


def test_the_spring_guides_advance_runs_as_written(shared_mariadb, database):
    command = snippets("docs/guides/spring.md", "sh")[1].replace("127.0.0.1:3306/shop", database.partition("@")[2])
    env = {"DB_PASSWORD": "secret", "PATH": f"{RELEASE}:/usr/bin:/bin"}
    subprocess.run(["sh", "-c", command], env=env, check=True)
    assert shared_mariadb.sql("SELECT MIN(value > 0) FROM idgen_sequence WHERE name LIKE '%floor'", database) == [
        ("1",)
    ]
