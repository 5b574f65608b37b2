"""Django projects outside the checkout, with the binding installed from its wheel."""

import http.client
import json
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from prometheus_client.parser import text_string_to_metric_families
from support.common import TARGET, building, wait_until
from support.process import HOST
from support.snippets import snippets

SETTINGS, MODELS, INVOICE, COUNTER, ADVANCE, FILL, METRICS = snippets("docs/guides/django.md", "python")
RUNNER, CASE, *_ = snippets("docs/guides/testing.md", "python")
(SERIALIZER,) = snippets("docs/guides/browser.md", "python")
# Each version and each database once.
BOTH_SET_UPS = pytest.mark.parametrize(("version", "engine"), [("4.2", "sqlite"), ("5.2", "mariadb")])
OTHER_SET_UPS = pytest.mark.parametrize(("version", "engine"), [("4.2", "mariadb"), ("5.2", "sqlite")])


def django_folder(version):
    """One environment cannot hold two versions, so each has a folder."""
    folder = TARGET / f"django-{version}"
    with building(folder):
        if not folder.exists():
            install = [sys.executable, "-m", "pip", "install", "-q", "--no-compile", "--upgrade"]
            subprocess.run([*install, "--target", f"{folder}.new", f"django~={version}.0"], check=True)
            os.rename(f"{folder}.new", folder)
    return folder


class Site:
    def __init__(self, folder, env):
        self.folder, self.env = folder, env

    def write(self, name, text, mode="w"):
        with open(self.folder / name, mode) as file:
            file.write(text)

    def python(self, *args, **env):
        command = [sys.executable, *args]
        options = {"stdin": subprocess.DEVNULL, "capture_output": True, "text": True}
        done = subprocess.run(command, cwd=self.folder, env=self.env | env, check=False, **options)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout + done.stderr

    def run(self, code, **env):
        """Runs code in the site. Its `manage` saves starting Django for each command."""
        start = "import django; django.setup(); from django.core.management import call_command as manage\n"
        return self.python("-c", start + code, **env)

    def keep_only_the_shop(self, models):
        self.write("settings.py", 'INSTALLED_APPS, MIDDLEWARE = ["shop"], []\n', "a")
        self.write("urls.py", METRICS)
        self.write("shop/models.py", models)


@pytest.fixture
def site(version, engine, installed, tmp_path, request):
    shutil.copytree(Path(__file__).with_name("django_site"), tmp_path, dirs_exist_ok=True)
    path = os.pathsep.join(map(str, [installed, django_folder(version)]))
    env = {"PYTHONPATH": path, "DJANGO_SETTINGS_MODULE": "settings"}
    if engine == "mariadb":
        env["DATABASE_URL"] = request.getfixturevalue("database")
    return Site(tmp_path, env)


@BOTH_SET_UPS
def test_the_fields_pass_djangos_test_run(site, version):
    site.write("settings.py", 'DATABASES["default"]["TEST"] = {"NAME": DATABASES["default"]["NAME"] + "_test"}\n', "a")
    report = site.run(
        "print(django.__version__); manage('makemigrations', 'shop'); manage('test', pattern='*cases.py')"
    )
    assert report.startswith(f"{version}.")
    assert "Ran 27 tests" in report


@pytest.mark.parametrize(("version", "engine", "has_config"), [("4.2", "sqlite", True), ("5.2", "sqlite", False)])
def test_commands_leave_the_store_alone_and_migrations_settle(site, link, has_config):
    link.silence()
    sections = "[events] kind=time format={uuid7} [shelves] max_id=99"
    env = {"IDGEN_CONFIG": f"{link.config} {sections}"} if has_config else {}
    site.run("manage('check', fail_level='WARNING'); manage('makemigrations', 'shop')", **env)
    assert "No changes detected" in site.run("manage('migrate', 'shop'); manage('makemigrations', check=True)", **env)
    assert link.accepted == 0


@OTHER_SET_UPS
def test_a_table_with_an_auto_field_is_converted_as_the_guide_says(site):
    lines = "\nclass Line(models.Model):\n    order = models.ForeignKey(Order, models.CASCADE)\n"
    migrate = "manage('makemigrations', 'shop'); manage('migrate'); from shop.models import *\n"
    site.keep_only_the_shop(f"from django.db import models\nclass Order(models.Model): pass{lines}")
    rows = "Order.objects.create(); Line.objects.create(order=Order.objects.create(id=41))\n"
    counter = site.run(migrate + rows + "Order.objects.create().delete()\n" + COUNTER).split()[-1]

    site.write("settings.py", SETTINGS, "a")
    site.write("shop/models.py", MODELS.replace("unique=True", "unique=True, null=True") + lines)
    use = """
Order.objects.create()
generator().sequence("orders").advance(2**40)
Line.objects.create(order=Order.objects.create())
Order.objects.get(id=41).save()
"""
    site.run(migrate + f"counter = {counter}\n" + ADVANCE + use + FILL)

    site.write("shop/models.py", MODELS + lines)
    settle = """
manage("makemigrations", interactive=False); manage("migrate"); manage("makemigrations", check=True)
from shop.models import Order
print(list(Order.objects.order_by("id").values_list("id", "invoice", "line")))
"""
    rows = [(1, "INV-000004", None), (41, "INV-000003", 1), (43, "INV-000001", None), (2**40 + 1, "INV-000002", 2)]
    assert site.run(settle).splitlines()[-1] == str(rows)


@pytest.mark.parametrize(("version", "engine"), [("5.2", "sqlite")])
def test_the_guides_settings_name_one_store_from_any_folder(site):
    site.keep_only_the_shop("")
    site.write("settings.py", SETTINGS, "a")
    draw = "from idgen.django import generator; print(generator().next())"
    assert site.run(draw) == "1\n"
    assert int(site.run(f"import os; os.chdir('shop'); {draw}")) > 1


@pytest.mark.parametrize(("version", "engine"), [("5.2", "sqlite")])
def test_the_guides_invoice_is_numbered_by_its_tenant_and_its_date(site):
    site.keep_only_the_shop(INVOICE)
    site.write("settings.py", f"IDGEN_CONFIG = {snippets('docs/guides/invoices.md', 'ini')[0]!r}\n", "a")
    use = """
from datetime import date
from idgen.testing import in_memory
from shop.models import Invoice
manage("makemigrations", "shop"); manage("migrate")
with in_memory(now="2027-04-10"):
    for tenant, month in [("acme", 4), ("acme", 3), ("bolt", 4), ("acme", 4)]:
        Invoice.objects.create(tenant=tenant, date=date(2027, month, 9)).save()
print(*Invoice.objects.order_by("id").values_list("number", flat=True))
"""
    numbers = "acme/2027-28/0001 acme/2026-27/0001 bolt/2027-28/0001 acme/2027-28/0002"
    assert site.run(use).splitlines()[-1] == numbers


@pytest.mark.parametrize(
    ("version", "engine", "workers"), [("5.2", "mariadb", "1"), ("4.2", "sqlite", "2"), ("5.2", "sqlite", "2")]
)
def test_the_guides_runner_and_case_need_no_store_and_no_password(site, link, workers):
    site.keep_only_the_shop(MODELS)
    config = f"store={link.url}?password_env=NOT_SET ledger=none "
    config += "[invoices] format=INV-{n:6} [days] format={date:%Y-%m-%d}-{n}"
    test_database = 'DATABASES["default"]["TEST"] = {"NAME": DATABASES["default"]["NAME"] + "_test"}\n'
    site.write("settings.py", f"{RUNNER}{test_database}IDGEN_CONFIG = {config!r}\n", "a")
    more = """
from idgen.django import generator
class Undecorated(TestCase):
    def test_draws(self):
        self.assertEqual(Order.objects.create().invoice, "INV-000001")
@in_memory(now="2031-02-03")
class Later(Orders):
    @classmethod
    def setUpTestData(cls):
        Order.objects.create()
    def test_the_first_invoice(self):
        self.assertEqual(Order.objects.create().invoice, "INV-000002")
        self.assertEqual(generator().next_text("days"), "2031-02-03-1")
"""
    site.write("shop/tests.py", CASE + more)
    assert "Ran 3 tests" in site.run(f"manage('makemigrations', 'shop'); manage('test', parallel={workers})")
    assert link.accepted == 0


@pytest.mark.parametrize(("version", "engine"), [("5.2", "mariadb")])
def test_node_reads_keys_and_foreign_keys_whole_and_fetches_their_rows_again(site, python):
    site.keep_only_the_shop(Path(site.folder, "shop/api_models.py").read_text())
    site.write("shop/serializers.py", SERIALIZER)
    settings = """
IDGEN_CONFIG, ROOT_URLCONF = "store=file:ids kind=time", "shop.api"
REST_FRAMEWORK = {"DEFAULT_AUTHENTICATION_CLASSES": [], "UNAUTHENTICATED_USER": None}
"""
    site.write("settings.py", settings, "a")
    site.run("manage('makemigrations', 'shop'); manage('migrate')")
    with socket.create_server((HOST, 0)) as door:
        options = [f"--bind=fd://{door.fileno()}", "--no-control-socket", "django.core.wsgi:get_wsgi_application()"]
        python("-m", "gunicorn", *options, env=site.env | {"IDGEN_LIBRARY": ""}, pass_fds=[door.fileno()])
        address = f"http://{HOST}:{door.getsockname()[1]}"
    subprocess.run(["node", site.folder / "browser.mjs", address], check=True, timeout=120)


@pytest.mark.parametrize(("version", "engine"), [("5.2", "mariadb")])
@pytest.mark.parametrize("master_draws", [False, True])
def test_preloaded_gunicorn_workers_draw_apart_and_label_their_metrics(site, python, master_draws):
    site.keep_only_the_shop(MODELS)
    site.write("settings.py", SETTINGS + 'IDGEN_CONFIG = "pid_label=true " + IDGEN_CONFIG\n', "a")
    view = """
import os
from django.http import JsonResponse
from shop.models import Order
def place(request):
    orders = [Order.objects.create(), *Order.objects.bulk_create([Order(), Order()])]
    return JsonResponse({"pid": os.getpid(), "ids": [order.pk for order in orders]})
urlpatterns.append(path("place", place))
"""
    site.write("urls.py", view, "a")
    application = "from django.core.wsgi import get_wsgi_application\napplication = get_wsgi_application()\n"
    site.write("wsgi.py", application + f"import urls\nif {master_draws}: urls.generator().next('orders')\n")
    site.run("manage('makemigrations', 'shop'); manage('migrate')")
    with socket.create_server((HOST, 0)) as door:
        port = door.getsockname()[1]
        options = f"--preload --workers=2 --bind=fd://{door.fileno()} --no-control-socket --log-level=warning".split()
        env = site.env | {"IDGEN_LIBRARY": ""}
        server = python("-m", "gunicorn", *options, "wsgi", env=env, pass_fds=[door.fileno()])

    def ask_twice(path):
        # A connection that has sent nothing yet occupies a worker, so the next goes to the other.
        connections = [http.client.HTTPConnection(HOST, port) for _ in range(2)]
        for connection in connections:
            connection.connect()
        for connection in reversed(connections):
            connection.request("GET", path)
            yield connection.getresponse().read().decode()
            connection.close()

    drawn, issued = {}, {}

    def both_have_drawn():
        for reply in map(json.loads, ask_twice("/place")):
            drawn.setdefault(reply["pid"], []).extend(reply["ids"])
        return len(drawn) == 2

    def both_are_scraped():
        for family in (family for text in ask_twice("/metrics") for family in text_string_to_metric_families(text)):
            if family.name == "idgen_ids_issued":
                orders = (each for each in family.samples if each.labels["sequence"] == "orders")
                issued.update({int(each.labels["pid"]): each.value for each in orders})
        return len(issued) == 2

    wait_until(both_have_drawn)
    wait_until(both_are_scraped)
    server.terminate()
    server.finish()
    everything = [id_ for ids in drawn.values() for id_ in ids] + [1] * master_draws
    assert len(set(everything)) == len(everything)
    assert issued == {pid: len(ids) for pid, ids in drawn.items()}
