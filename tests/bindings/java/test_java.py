"""The jar in JVMs of its own: loading, leaving, outages and the guide. bindings/java has the API's tests."""

import json
import os
import re
import select
import shutil
import subprocess
import time
import zipfile
from pathlib import Path

import pytest
from prometheus_client.parser import text_string_to_metric_families
from support.common import JAR, ROOT, TARGET
from support.snippets import snippets

HERE = Path(__file__).parent
# $IDGEN_TEST_JAVA tries another JVM. -Xcheck:jni warns on standard output, which the tests compare exactly.
JAVA = os.environ.get("IDGEN_TEST_JAVA", "java")
OPTIONS = ["-Xcheck:jni", "--enable-native-access=ALL-UNNAMED"]
QUICK_START = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]
LOG_FORMAT = "log %3$s %4$s %5$s%n"


def javac(folder, *sources):
    assert JAR.exists(), "run `make java` first"
    subprocess.run(
        ["javac", *(f"-J{option}" for option in QUICK_START), "-encoding", "UTF-8", "-cp", JAR, "-d", folder, *sources],
        check=True,
    )
    return folder


@pytest.fixture(scope="module")
def classes(tmp_path_factory):
    """The programs here. Apart from them, in `crac`, is a stand-in for a CRaC JDK."""
    folder = javac(tmp_path_factory.mktemp("classes"), *HERE.rglob("*.java"), ROOT / "examples/Demo.java")
    (folder / "crac").mkdir()
    (folder / "jdk").rename(folder / "crac/jdk")
    return folder


@pytest.fixture(scope="module")
def java_21():
    """A JVM with virtual threads: the tests' own, one that the system has, or else one from conda-forge."""
    installed = TARGET / "jdk21/bin/java"
    for program in filter(None, [shutil.which(JAVA), *Path("/usr/lib/jvm").glob("*/bin/java"), installed]):
        release = Path(program).resolve().parents[1] / "release"
        if release.exists() and int(re.search(r'JAVA_VERSION="(\d+)', release.read_text())[1]) >= 21:
            return program
    assert shutil.which("micromamba"), "install a JDK of version 21 or later, and set $IDGEN_TEST_JAVA to its java"
    subprocess.run(
        ["micromamba", "create", "-qy", "-p", TARGET / "jdk21", "-c", "conda-forge", "openjdk=21"], check=True
    )
    return installed


@pytest.fixture
def java(classes, tmp_path, cleanup):
    """java(*arguments) starts a JVM in `tmp_path`, with a temp folder and a home of its own."""
    for folder in ("temp", "home"):
        (tmp_path / folder).mkdir()

    def start(*arguments, config="file:ids", class_path=(JAR, classes), prefix=(), program=JAVA):
        folders = [f"-Djava.io.tmpdir={tmp_path}/temp", f"-Duser.home={tmp_path}/home"]
        command = [*prefix, program, *OPTIONS, *QUICK_START, *folders, "-cp", ":".join(map(str, class_path))]
        command += [f"-Djava.util.logging.SimpleFormatter.format={LOG_FORMAT}", *arguments]
        env = os.environ | {"IDGEN_CONFIG": config, "XDG_RUNTIME_DIR": ""}
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        process = subprocess.Popen(command, cwd=tmp_path, env=env, encoding="utf-8", **pipes)
        return cleanup(Running(process))

    return start


def _line_of(pipe):
    """Reads no further than the line, so that `communicate` gets the rest. Fails if the JVM hangs."""
    line = b""
    while not line.endswith(b"\n"):
        assert select.select([pipe], [], [], 60)[0], f"the JVM is silent after {line}"
        byte = os.read(pipe.fileno(), 1)
        assert byte, f"the JVM ended after {line}"
        line += byte
    return line.decode()


class Running:
    def __init__(self, process):
        self.process = process

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with self.process:
            self.process.kill()

    def expect(self, line):
        assert _line_of(self.process.stdout) == line + "\n"

    def logged(self):
        return _line_of(self.process.stderr)

    def cue(self):
        print(file=self.process.stdin, flush=True)

    def output(self):
        out, errors = self.process.communicate(timeout=60)
        assert (self.process.returncode, re.sub("(?m)^log io.idgen .*\n", "", errors)) == (0, "")
        return out

    def failure(self):
        out, errors = self.process.communicate(timeout=60)
        assert (self.process.returncode, out) == (1, "")
        return errors


@pytest.fixture
def library(tmp_path):
    """The native library, taken out of the jar."""
    with zipfile.ZipFile(JAR) as jar:
        [entry] = [name for name in jar.namelist() if name.endswith(".so")]
        path = tmp_path / "libidgen_jni.so"
        path.write_bytes(jar.read(entry))
    return path


def noexec(tmp_path, *folders):
    """A command prefix under which nothing in `folders` can be executed."""
    mounts = "".join(
        f"mount --bind '{folder}' '{folder}' && mount -o remount,bind,noexec '{folder}' && " for folder in folders
    )
    prefix = ["unshare", "--map-root-user", "--mount", "sh", "-c", mounts + 'exec "$@"', "sh"]
    if shutil.which("unshare") and subprocess.call([*prefix, "true"]) == 0:
        return prefix
    shim = tmp_path / "noexec.so"
    subprocess.run(
        ["cc", "-O2", "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC", HERE / "noexec.c", "-o", shim], check=True
    )
    return ["env", f"LD_PRELOAD={shim}", "NOEXEC_FOLDERS=" + ":".join(f"{folder}/libidgen" for folder in folders)]


def is_draw_from_a_copy_in(folder, output):
    return re.fullmatch(rf"1 {re.escape(str(folder))}/libidgen_jni-\d+\.so \(deleted\)\n", output)


def test_the_jar_alone_is_enough_and_leaves_no_file(java, tmp_path):
    assert is_draw_from_a_copy_in(tmp_path / "temp", java("Host", "draw").output())
    assert not list((tmp_path / "temp").iterdir())


def test_the_jar_works_as_a_module(java, classes, tmp_path):
    module = ["-p", JAR, "--add-modules", "io.idgen", "--enable-native-access=io.idgen"]
    assert is_draw_from_a_copy_in(tmp_path / "temp", java(*module, "Host", "draw", class_path=[classes]).output())


def test_the_library_exports_only_jni_calls_and_needs_no_other_idgen(library):
    symbols = subprocess.check_output(["nm", "-D", "--defined-only", "--format=just-symbols", library], text=True)
    assert {symbol.rpartition("_")[0] for symbol in symbols.split()} == {"Java_io_idgen_Native"}
    dynamic = subprocess.check_output(["readelf", "-d", library], text=True)
    assert "NODELETE" in dynamic
    assert "libidgen.so" not in dynamic


def test_a_noexec_temp_folder_falls_back_to_another(java, tmp_path):
    output = java("Host", "draw", prefix=noexec(tmp_path, tmp_path / "temp")).output()
    assert is_draw_from_a_copy_in(tmp_path / "home", output)
    assert not list((tmp_path / "temp").iterdir())


def test_a_temp_folder_that_takes_no_file_falls_back_to_another(java, tmp_path):
    (tmp_path / "temp").rmdir()
    out, _ = java("Host", "draw").process.communicate(timeout=60)  # Newer JVMs warn of the folder themselves.
    assert is_draw_from_a_copy_in(tmp_path / "home", out)


def test_with_every_folder_noexec_the_error_names_an_override_that_works(java, tmp_path, library):
    folders = [tmp_path / "temp", tmp_path / "home", "/var/tmp", "/dev/shm"]
    prefix = noexec(tmp_path, *folders)
    error = java("Host", "draw", prefix=prefix).failure()
    assert "-Didgen.library.path" in error
    assert all(f"  {folder}: " in error for folder in folders)
    assert java("-Didgen.library.path=libidgen_jni.so", "Host", "draw", prefix=prefix).output() == f"1 {library}\n"


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ("-Didgen.library.path=/no/such.so", "/no/such.so is not a file"),
        ("-Dos.arch=sparc", "none for linux-sparc (it lacks io/idgen/linux-sparc/libidgen_jni.so)"),
        ("-Dos.name=Mac OS X", f"it lacks io/idgen/macos-{os.uname().machine}/libidgen_jni.dylib"),
    ],
)
def test_a_library_that_is_not_there_is_explained(java, option, cause):
    error = java(option, "Host", "draw").failure()
    assert cause in error
    assert "-Didgen.library.path" in error


def test_a_failed_load_can_be_tried_again(java):
    assert java("-Didgen.library.path=/no/such.so", "Host", "retry-load").output().startswith("refused\n1 ")


@pytest.mark.parametrize("options", [[], ["-Didgen.library.path=libidgen_jni.so"]], ids=["bundled", "override"])
def test_several_class_loaders_draw_at_once_and_unload(java, classes, library, options):
    output = java(*options, "Container", JAR, classes, class_path=[classes]).output()
    assert output.split() == ["1", "1001", "2001", "unloaded", "3001", "4001", "5001", "unloaded"]


@pytest.mark.parametrize(("jar_loader", "ending"), [("own", "close"), ("shared", "close"), ("own", "forget")])
def test_an_undeploy_frees_the_native_generator_and_the_class_loader(java, classes, jar_loader, ending):
    # The JIT compiler is off because it holds weak JNI references too, which Undeploy counts.
    host = java("-Xint", "Undeploy", JAR, classes, jar_loader, ending, class_path=[classes])
    assert host.output() == "allocated 1\nfreed\n"


@pytest.mark.parametrize("way_out", ["return", "exit"])
def test_leaving_main_during_a_stalled_refill_with_a_listener_is_prompt(java, redis, way_out):
    host = java("Host", way_out, config=f"store={redis.url} ledger=none timeout=60s")
    host.expect("ready")
    redis.freeze()
    host.cue()
    host.expect("leaving")
    left = time.monotonic()
    assert host.output() == ""
    assert time.monotonic() - left < 1


def test_close_wakes_threads_that_wait_for_a_stalled_store(java, redis):
    host = java("Host", "close-while-waiting", config=f"store={redis.url} ledger=none timeout=5m")
    host.expect("ready")
    redis.freeze()
    host.cue()
    assert host.output() == "CLOSED 0\n" * 3


def test_a_cursor_serves_every_buffered_id_in_an_outage_before_it_waits(java, redis):
    host = java("Host", "cursor-in-outage", config=f"store={redis.url} ledger=none step=100000 timeout=1s")
    host.expect("ready")
    redis.freeze()
    host.cue()
    failure, stats = host.output().splitlines()
    assert failure == "UNAVAILABLE 100000"
    assert json.loads(stats)["sequences"][0]["stalls"] == 2  # The first draw and the last.


@pytest.fixture
def on_one_carrier(java, java_21):
    """on_one_carrier(scene, config) plays a scene of Waiting.java."""
    one = [f"-Djdk.virtualThreadScheduler.{limit}=1" for limit in ("parallelism", "maxPoolSize")]
    return lambda scene, config: java(*one, "Waiting", scene, config=config, program=java_21)


def test_ten_thousand_virtual_threads_that_wait_hold_up_no_other(on_one_carrier, redis):
    kinds = "[messages] kind=time [events] kind=time format={uuid7} [invoices] reset=year format={date:%Y}-{n}"
    kinds += " [users] kind=scrambled key=an-example-key-do-not-use"
    host = on_one_carrier("isolated", f"store={redis.url} ledger=none timeout=5m {kinds}")
    host.expect("ready")
    redis.freeze()
    host.cue()
    host.expect("other 2")
    redis.thaw()
    host.cue()
    assert host.output() == "{distinct=10000}\nmoved 6\n"


def test_ten_thousand_virtual_threads_time_out_together(on_one_carrier, redis):
    host = on_one_carrier("bounded", f"store={redis.url} ledger=none timeout=1s")
    host.expect("ready")
    redis.freeze()
    host.cue()
    assert host.output() == "{UNAVAILABLE=10000, distinct=0}\n{UNAVAILABLE=1, distinct=0}\n"


def test_virtual_threads_share_the_claims_of_a_strict_sequence(on_one_carrier, redis, proxy):
    store = proxy(redis, delay=0.01)
    drawn, leases = map(int, on_one_carrier("strict", f"store={store.url} ledger=none order=strict").output().split())
    assert drawn == 64 * 20
    assert leases < drawn / 8


def test_a_virtual_thread_draws_for_a_shard_and_for_a_date(on_one_carrier):
    host = on_one_carrier("picks", "memory:?now=2027-04-05 [daily] format={date:%y%m%d}{n:2} reset=day backdate=7d")
    assert host.output().split() == ["5", "21", "27033001", "27033002"]


def test_dependents_that_block_hold_up_no_other_draw(on_one_carrier, redis):
    host = on_one_carrier("dependents", f"store={redis.url} ledger=none timeout=5m")
    host.expect("ready")
    redis.freeze()
    host.cue()
    host.expect("asked")
    redis.thaw()
    host.cue()
    futures, others, threads = host.output().splitlines()
    assert (futures, others) == ("{distinct=10000}", "1 1")
    assert 50 < int(threads) < 1000


def test_an_outage_that_buffers_hide_and_its_end_are_logged(java, redis, proxy):
    store = proxy(redis)
    host = java("Host", "hidden-outage", config=f"store={store.url} ledger=none step=100 prefetch=50%")
    host.expect("ready")
    store.refuse()
    store.cut()
    host.cue()
    host.expect("ready")
    assert re.match("log io.idgen WARNING .*refused", host.logged())
    store.heal()
    while not (line := host.logged()).startswith("log io.idgen INFO "):
        assert line.startswith("log io.idgen WARNING ")
    host.cue()
    assert host.output() == ""


def test_a_checkpoint_holds_no_ids_even_after_more_draws(java, classes):
    *at_snapshot, after = java("Snapshot", class_path=[JAR, classes, classes / "crac"]).output().splitlines()
    first = int(at_snapshot[0].split()[0])
    assert first > 1000
    assert at_snapshot == [f"{drawn} {drawn} 0" for drawn in range(first, first + 3)]
    assert after == "buffers again"


def test_stats_are_json(java):
    [orders] = json.loads(java("Host", "stats").output())["sequences"]
    assert (orders["name"], orders["issued"]) == ("orders", 7)


def test_metrics_are_prometheus_text(java):
    families = text_string_to_metric_families(java("Host", "metrics").output())
    [issued] = [sample for family in families for sample in family.samples if sample.name == "idgen_ids_issued_total"]
    assert (list(issued.labels.values()), issued.value) == (['a"b\\c'], 7)


def test_the_example_runs(java):
    assert java("Demo").output() == "order 1\nbatch 2 to 101\norder 102\norder 103\norder 104\n"


def test_the_guides_snippets_print_what_they_say(java, tmp_path):
    """The first is a program. The others are statements that use its generator, `ids`, on an empty store."""
    program, *fragments = snippets("docs/java.md", "java")
    fragments.append(snippets("docs/guides/testing.md", "java")[1])
    sources = {"Orders": program}
    for number, fragment in enumerate(fragments):
        sources[f"Snippet{number}"] = f"""import io.idgen.*;
            class Snippet{number} {{ public static void main(String[] args) throws Exception {{
                try (var ids = Generator.open("file:ids{number}")) {{ {fragment} }} }} }}"""
    for name, source in sources.items():
        (tmp_path / f"{name}.java").write_text(source, encoding="utf-8")
    javac(tmp_path, *tmp_path.glob("*.java"))
    for name, source in sources.items():
        promised = re.findall(r"// prints (.*)", source)
        assert promised, f"{name} promises no output"
        assert java(name, class_path=[JAR, tmp_path]).output().splitlines() == promised
