"""C, C++, Java and Python, through their own bindings, on one sequence; and Go, through the C ABI."""

import os
import subprocess
import sys

from support.common import JAR, RELEASE, ROOT

PROGRAMS = ROOT / "tests/bindings/polyglot"
NAME = "订单😀"
ROUNDS = 20
IDS_A_ROUND = 1600


def compiled(folder, compiler, standard, source):
    program = folder / compiler
    flags = [f"-std={standard}", "-Wall", "-Wextra", "-Werror", f"-I{ROOT}/include", f"-Wl,-rpath,{RELEASE}"]
    subprocess.run([compiler, *flags, PROGRAMS / source, f"-L{RELEASE}", "-lidgen", "-o", program], check=True)
    return [program]


def test_four_languages_draw_from_one_sequence_at_once_with_no_duplicate(redis, mariadb, tmp_path, cleanup):
    jar = JAR
    commands = {
        "C": compiled(tmp_path, "cc", "c99", "draw.c"),
        "C++": compiled(tmp_path, "c++", "c++17", "draw.cpp"),
        "Java": ["java", "-Xcheck:jni", "--enable-native-access=ALL-UNNAMED", "-cp", jar, PROGRAMS / "Draw.java"],
        "Python": [sys.executable, PROGRAMS / "draw.py"],
    }
    env = os.environ | {
        # Small leases, so that the four meet at the stores hundreds of times.
        "IDGEN_CONFIG": f"store={redis.url} ledger={mariadb.url} step=10 max_step=200 timeout=30s",
        "IDGEN_LIBRARY": str(RELEASE / "libidgen.so"),
        "PYTHONPATH": str(ROOT / "bindings/python/src"),
    }
    options = {"env": env, "stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    processes = {language: cleanup(subprocess.Popen(command, **options)) for language, command in commands.items()}

    drawn = []
    for number in range(ROUNDS):
        for process in processes.values():
            print(file=process.stdin, flush=True)
        if number == ROUNDS // 2:
            redis.command("FLUSHALL")
        for language, process in processes.items():
            ids = [int(word) for word in process.stdout.readline().split()]
            assert len(ids) == IDS_A_ROUND, language
            drawn += ids
    for language, process in processes.items():
        assert (process.communicate()[0], process.returncode) == ("", 0), language

    assert len(set(drawn)) == len(drawn)
    [(name, mark)] = mariadb.sql("SELECT HEX(name), value FROM idgen_sequence")
    assert bytes.fromhex(name) == NAME.encode()
    assert 1 <= min(drawn) <= max(drawn) <= int(mark)
    assert redis.command("KEYS", "*") == [f"idgen:{NAME}"]


def test_each_of_many_goroutines_gets_the_message_of_its_own_failure(tmp_path):
    cgo = {"CGO_CFLAGS": f"-I{ROOT}/include", "CGO_LDFLAGS": f"-L{RELEASE} -Wl,-rpath,{RELEASE}"}
    command = ["go", "run", PROGRAMS / "messages.go", "store=file:ids create=false timeout=60s"]
    assert subprocess.check_output(command, cwd=tmp_path, env=os.environ | cgo, text=True) == "1280 messages, 320 IDs\n"
