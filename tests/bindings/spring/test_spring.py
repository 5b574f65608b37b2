"""The example, the guide and the optional parts, in JVMs of their own. The JUnit tests are in jpa/ and mappers/.

A JVM is slow to start, so secondary cases are named soak_*, and only `make soak` runs them.
"""

import json
import os
import re
import shutil
import socket
import subprocess
import textwrap
import urllib.error
import urllib.request
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import pytest
from prometheus_client.parser import text_string_to_metric_families
from support.common import ROOT, TARGET, VERSION, wait_until
from support.mysql import connections_of
from support.process import HOST, Server
from support.snippets import snippets

HERE = Path(__file__).parent
EXAMPLE = ROOT / "examples/spring"
STARTER = TARGET / f"spring/idgen-spring-boot-starter-{VERSION}.jar"
SHORT_LIVED = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]
JAVA = [os.environ.get("IDGEN_TEST_JAVA", "java"), *SHORT_LIVED, "--enable-native-access=ALL-UNNAMED"]
PASSWORD = "hunter2 @/%41$#?&+:x"
LOCAL = urllib.request.build_opener(urllib.request.ProxyHandler({}))


@pytest.fixture(scope="module", autouse=True)
def no_config_from_outside():
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("IDGEN_CONFIG", raising=False)
        yield


def build_example(folder, boot):
    """Builds the example outside the checkout, with `org.crac` added, and on another version of Boot if one is given."""
    assert STARTER.exists(), "run `make spring` first"
    project = shutil.copytree(EXAMPLE, folder / "orders", ignore=shutil.ignore_patterns("target"))
    crac = "<dependency><groupId>org.crac</groupId><artifactId>crac</artifactId><version>1.5.0</version></dependency>"
    pom = (project / "pom.xml").read_text().replace("</dependencies>", crac + "</dependencies>")
    (project / "pom.xml").write_text(re.sub("<version>[^<]*", f"<version>{boot}", pom, count=1) if boot else pom)
    repository = f"-Dmaven.repo.local={TARGET}/maven"
    env = os.environ | {"MAVEN_OPTS": " ".join([*SHORT_LIVED, os.environ.get("MAVEN_OPTS", "")])}
    subprocess.run(["mvn", "--batch-mode", "--quiet", repository, "package"], cwd=project, env=env, check=True)
    return project / "target/orders.jar"


@pytest.fixture(scope="module")
def fat_jar(tmp_path_factory):
    return build_example(tmp_path_factory.mktemp("example"), os.environ.get("IDGEN_TEST_BOOT"))


@pytest.fixture(scope="module")
def libraries(fat_jar):
    with zipfile.ZipFile(fat_jar) as jar:
        jar.extractall(fat_jar.parent / "unpacked")
    return sorted(fat_jar.parent.glob("unpacked/BOOT-INF/lib/*.jar"))


@pytest.fixture(scope="module")
def classes(libraries, tmp_path_factory):
    """This folder's programs and the guide's snippets. The example is compiled with them for the warnings."""
    folder = tmp_path_factory.mktemp("classes")
    entity, statements, *_ = snippets("docs/entities.md", "java")
    (folder / "Invoice.java").write_text(entity)
    (folder / "Guide.java").write_text(f"""
        import io.idgen.*; import io.idgen.hibernate.*; import jakarta.persistence.*; import java.util.*;
        class Guide {{ public static void main(String[] args) {{ {statements} }} }}""")
    sources = [*folder.glob("*.java"), *HERE.glob("*.java"), *EXAMPLE.glob("src/**/*.java")]
    sources += HERE.parent.glob("java/jdk/crac/*.java")
    strict = ["-Xlint:all,-classfile,-path", "-Werror", "-proc:none"]
    javac = ["javac", *(f"-J{option}" for option in SHORT_LIVED)]
    subprocess.run([*javac, *strict, "-cp", path_of(libraries), "-d", folder, *sources], check=True)
    return folder


def path_of(entries):
    return ":".join(map(str, entries))


def named(libraries, pattern):
    return [jar for jar in libraries if re.match(pattern, jar.name)]


@pytest.fixture
def shop(mariadb):
    mariadb.sql(f"CREATE DATABASE shop; GRANT ALL ON shop.* TO app; ALTER USER app IDENTIFIED BY '{PASSWORD}'")
    return mariadb


class Service(Server):
    def __init__(self, jar, *args, env):
        super().__init__(*args, env=env)
        self.jar = jar

    def command_line(self):
        return [*JAVA, "-jar", self.jar, f"--server.address={HOST}", f"--server.port={self.port}", *self.args]

    def is_ready(self):
        return "Started Shop" in self.log()

    def request(self, path, form=None):
        try:
            response = LOCAL.open(f"http://{self.address}{path}", form and form.encode(), timeout=60)
        except urllib.error.HTTPError as refusal:
            response = refusal
        with response:
            return response.read().decode()

    def place(self, count):
        return json.loads(self.request("/orders", "&".join(["item=tea"] * count)))

    def health(self):
        return json.loads(self.request("/actuator/health/idgen"))

    def issued(self):
        families = text_string_to_metric_families(self.request("/actuator/prometheus"))
        samples = [sample for family in families for sample in family.samples]
        return {each.labels["sequence"]: each.value for each in samples if each.name == "idgen_ids_issued_total"}


def test_the_example_serves_orders_and_shows_no_password(fat_jar, shop, cleanup):
    show_all = ["--management.endpoint.env.show-values=always", "--management.endpoints.web.exposure.include=*"]
    show_all += ["--logging.level.org.hibernate.internal=debug"]
    env = {"DB_PASSWORD": PASSWORD, "DB_ADDRESS": shop.address}
    service = cleanup(Service(fat_jar, *show_all, f"--DB_ADDRESS={shop.address}", env=env))

    [promised] = re.findall(r"curl -d item=tea .*# (.*)", snippets("docs/spring.md", "sh")[-1])
    assert service.place(1) == json.loads(promised) == [json.loads(service.request("/orders/1"))]
    assert [order["item"] for order in json.loads(service.request("/orders", "item=tea,green"))] == ["tea,green"]
    service.place(119)
    rows = shop.sql("SELECT id, number FROM orders ORDER BY id", "shop")
    assert rows == [(str(n), f"ORD-{n:06}") for n in range(1, 122)]
    wait_until(lambda: service.issued() == {"orders": 121, "order-numbers": 121})

    stores = {"store": {"url": f"mysql://{shop.address}/shop", "up": True}}
    assert service.health() == {"status": "UP", "details": {"stores": stores, "failing": {}}}
    environment = json.loads(service.request("/actuator/env/idgen.config"))
    assert environment["property"]["value"] == "******"
    assert "hunter2" not in service.request("/actuator/env/DB_PASSWORD") + service.request("/actuator/prometheus")
    assert json.loads(service.request("/actuator/env/sun.java.command"))["property"]["value"] == "******"

    service.process.terminate()
    service.process.wait(60)
    assert "hunter2" not in service.log()
    assert not re.search(r"\bERROR\b|WARN.*idgen\b(?!-)", service.log())
    service.kill()


def test_node_reads_keys_and_foreign_keys_whole_and_fetches_their_rows_again(fat_jar, shop, cleanup):
    env = {"DB_PASSWORD": PASSWORD, "DB_ADDRESS": shop.address, "IDGEN_CONFIG": "memory: [orders] kind=time"}
    service = cleanup(Service(fat_jar, env=env))
    fetched = subprocess.check_output(["node", HERE / "browser.mjs", service.address], text=True, timeout=120)
    rows = shop.sql("SELECT id, item FROM orders ORDER BY id", "shop")
    assert [tuple(line.split()) for line in fetched.splitlines()] == rows
    assert len(rows) == 2 and all(int(key) > 2**53 for key, _ in rows)
    service.kill()


def versions_a_hibernate_that_is_too_old_stops_the_start_with_the_minimum(shop, tmp_path):
    env = os.environ | {"DB_PASSWORD": PASSWORD, "DB_ADDRESS": shop.address}
    command = [*JAVA, "-jar", build_example(tmp_path, "3.0.13"), "--spring.main.web-application-type=none"]
    done = subprocess.run(command, env=env, capture_output=True, text=True, check=False)
    assert done.returncode == 1
    assert "Use Spring Boot 3.4 with Hibernate 6.6, or later." in done.stdout


def soak_health_follows_an_outage(fat_jar, shop, redis, cleanup):
    config = f"store={redis.url} ledger=none timeout=1s step=10 max_step=10 runway=0s prefetch=100% # hunter3"
    show_env = ["--management.endpoint.env.show-values=always", "--management.endpoints.web.exposure.include=*"]
    env = {"DB_PASSWORD": PASSWORD, "DB_ADDRESS": shop.address, "IDGEN_CONFIG": "overridden hunter3"}
    env["SPRING_APPLICATION_JSON"] = json.dumps({"idgen": {"config": config}})
    service = cleanup(Service(fat_jar, *show_env, env=env))
    assert service.place(1)[0]["number"] == "1"
    shown = service.request("/actuator/env")
    assert shop.address in shown
    assert "hunter3" not in shown

    wait_until(lambda: 'idgen_ids_buffered{sequence="orders"} 19' in service.request("/actuator/prometheus"))
    redis.freeze()
    assert service.health()["status"] == "UP"  # A check that asked the store would hang or fail.
    service.place(10)
    assert wait_until(lambda: (health := service.health())["details"]["failing"] and health)["status"] == "UP"
    assert service.place(10)["status"] == 500
    wait_until(lambda: service.health()["status"] == "DOWN")
    redis.thaw()
    wait_until(lambda: service.health()["status"] == "UP")


BOOT = r"idgen|spring-(boot-\d|boot-autoconfigure|core|jcl|beans|context|aop|expression)|commons-logging|snakeyaml"
ACTUATOR = r"spring-boot-(actuator|health)|jackson"


def bare(classes, libraries, *arguments, folder, env=None):
    command = [*JAVA, "-cp", path_of([classes, *libraries]), "bare.Bare", "--spring.main.banner-mode=off", *arguments]
    return subprocess.run(
        command, cwd=folder, env=os.environ | (env or {}), capture_output=True, text=True, check=False
    )


def beans_with(classes, libraries, folder):
    done = bare(classes, libraries, "--idgen.config=file:ids start=5", folder=folder)
    assert done.stdout.split()[:1] == ["5"], done.stderr
    return set(done.stdout.split()[1:])


def test_boot_alone_is_enough(classes, libraries, tmp_path):
    assert beans_with(classes, named(libraries, BOOT), tmp_path) == {"idgenGenerator", "idgenSuspender"}


def test_a_checkpoint_on_refresh_holds_no_ids_even_after_more_draws(classes, libraries, tmp_path):
    class_path = path_of([classes, *named(libraries, f"{BOOT}|crac")])
    command = [*JAVA, "-Dspring.context.checkpoint=onRefresh", "-cp", class_path, "checkpoint.OnRefresh"]
    command += ["--spring.main.banner-mode=off", "--idgen.config=file:ids"]
    lines = subprocess.check_output(command, cwd=tmp_path, text=True, timeout=120).splitlines()
    assert lines == ["start-up: buffered", "checkpoint: empty", "checkpoint, after a draw: empty", "restored: buffered"]


@pytest.mark.parametrize(
    ("more", "beans"),
    [
        ("micrometer-(core|commons|observation)", ["idgenMetrics"]),
        (ACTUATOR, ["idgenConfigSanitizer", "idgenHealthIndicator"]),
    ],
    ids=["micrometer", "actuator"],
)
def soak_each_part_works_without_the_others_libraries(classes, libraries, tmp_path, more, beans):
    assert beans_with(classes, named(libraries, f"{BOOT}|{more}"), tmp_path) == {
        "idgenGenerator",
        "idgenSuspender",
        *beans,
    }


def soak_a_password_may_be_a_spring_property(classes, libraries, shop, tmp_path):
    (tmp_path / "application.yml").write_text(f"""
        spring.datasource:
          url: jdbc:mariadb://{shop.address}/shop
          password: "{PASSWORD}"
        idgen.config: ${{spring.datasource.url}}?user=app&password=${{spring.datasource.password}} start=8
        """)
    done = bare(classes, named(libraries, BOOT), folder=tmp_path)
    assert done.stdout.split()[:1] == ["8"], done.stderr


def soak_the_variable_overrides_the_file_and_keeps_its_own_placeholders(classes, libraries, mariadb, tmp_path):
    password = PASSWORD + "${user.name}"
    mariadb.sql(f"ALTER USER app IDENTIFIED BY '{password}'")
    (tmp_path / "application.yml").write_text("idgen.config: file:ids")
    env = {"IDGEN_CONFIG": mariadb.url_of("ids", "app:${DB_PASSWORD}") + " start=9", "DB_PASSWORD": password}
    done = bare(classes, named(libraries, BOOT), folder=tmp_path, env=env)
    assert done.stdout.split()[:1] == ["9"], done.stderr


def why_it_does_not_start(classes, libraries, folder, config):
    with socket.socket() as refusing:
        refusing.bind((HOST, 0))
        env = config and {"IDGEN_CONFIG": config.format(f"{HOST}:{refusing.getsockname()[1]}")}
        done = bare(classes, named(libraries, BOOT), folder=folder, env=env)
    assert done.returncode == 1
    assert not re.search("hunter2|\tat ", done.stdout + done.stderr)
    return done.stderr.partition("APPLICATION FAILED TO START")[2]


def test_a_failed_start_says_why_without_a_trace_or_a_password(classes, libraries, tmp_path):
    assert "percent-encode" in why_it_does_not_start(classes, libraries, tmp_path, "mysql://app:hunter2/x@{0}/ids")


@pytest.mark.parametrize(
    ("config", "advice"),
    [(None, "such as file:/"), ("mysql://app:hunter2@{0}/ids", "Start the store")],
    ids=["missing", "down"],
)
def soak_a_failed_start_says_what_to_do(classes, libraries, tmp_path, config, advice):
    assert advice in why_it_does_not_start(classes, libraries, tmp_path, config)


@pytest.fixture
def java_without_spring(classes, libraries, mariadb, tmp_path):
    (tmp_path / "META-INF").mkdir()
    (tmp_path / "META-INF/persistence.xml").write_text(f"""
        <persistence xmlns="https://jakarta.ee/xml/ns/persistence" version="3.0"><persistence-unit name="shop">
          <class>Invoice</class>
          <properties>
            <property name="jakarta.persistence.jdbc.url" value="jdbc:mariadb://{mariadb.address}/ids"/>
            <property name="jakarta.persistence.jdbc.user" value="admin"/>
            <property name="jakarta.persistence.jdbc.password" value="secret"/>
            <property name="hibernate.hbm2ddl.auto" value="update"/>
          </properties>
        </persistence-unit></persistence>""")
    return [*JAVA, "-cp", path_of([tmp_path, classes, *named(libraries, "(?!spring|micrometer|log|jul|slf4j)")])]


def test_hibernate_needs_no_spring(java_without_spring, tmp_path):
    assert subprocess.check_output([*java_without_spring, "Guide"], cwd=tmp_path, text=True) == "1\n"


def soak_a_session_factory_opens_and_closes_a_generator_of_its_own(java_without_spring, mariadb):
    command = [*java_without_spring, "Plain"]
    env = os.environ | {"IDGEN_CONFIG": f"{mariadb.url} start=30"}
    with subprocess.Popen(command, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as plain:
        assert plain.stdout.readline() == "30\n"
        assert mariadb.sql("SELECT id FROM Invoice") == [("30",)]
        assert connections_of(mariadb) > 0
        print(file=plain.stdin, flush=True)
        assert plain.stdout.readline() == "closed\n"
        wait_until(lambda: connections_of(mariadb) == 0, timeout=5)
    assert plain.returncode == 0


def test_the_starter_brings_only_the_core_jar():
    dependencies = ElementTree.parse(ROOT / "bindings/spring/pom.xml").iterfind("{*}dependencies/*")
    assert [each.findtext("{*}artifactId") for each in dependencies if each.findtext("{*}scope") != "provided"] == [
        "idgen"
    ]


def test_an_ide_finds_the_property():
    with zipfile.ZipFile(STARTER) as jar:
        metadata = json.loads(jar.read("META-INF/spring-configuration-metadata.json"))
    assert {each["name"]: each["type"] for each in metadata["properties"]}["idgen.config"] == "java.lang.String"


def test_the_guides_dependency_and_config_are_the_examples():
    [dependency], [config] = snippets("docs/guides/spring.md", "xml"), snippets("docs/guides/spring.md", "yaml")
    assert textwrap.indent(dependency, "    ") in (EXAMPLE / "pom.xml").read_text()
    assert (EXAMPLE / "src/main/resources/application.yml").read_text().startswith(config)
    key = snippets("docs/guides/browser.md", "java")[0]
    assert textwrap.indent(key, "    ") in (EXAMPLE / "src/main/java/shop/Order.java").read_text()
