"""The shared library as a linker sees it, and the examples as a new user runs them."""

import os
import subprocess

import pytest
from support.common import RELEASE, ROOT

EXPORTS = """answer_free ask close cursor_free cursor_new cursor_next decode_id decode_text discard free init
init_msg init_test init_with last_error log_to metrics next next_msg next_text process_v1 queue_close queue_free
queue_new queue_wait resume seq_advance seq_advance_msg seq_ask seq_decode seq_decode_text seq_describe seq_fill
seq_finish_v1 seq_next seq_next_in_shard seq_next_on seq_next_text seq_next_text_in_shard seq_next_text_on
seq_reserve seq_reserve_msg seq_reserve_up_to seq_share_v1 seq_try_next seq_try_next_in_shard seq_try_next_text
seq_try_reserve seq_uuid7_v1 seq_view_v1 sequence set_listener set_owned_listener stats string_free suspend version"""


def output_of(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def test_exactly_the_promised_symbols_are_exported():
    symbols = output_of("nm", "-D", "--defined-only", "--format=just-symbols", RELEASE / "libidgen.so")
    assert sorted(symbols.split()) == [f"idgen_{name}" for name in EXPORTS.split()]


def test_the_library_has_its_soname_and_is_never_unloaded():
    dynamic = output_of("readelf", "-d", RELEASE / "libidgen.so")
    assert "[libidgen.so.1]" in dynamic and "NODELETE" in dynamic


@pytest.mark.parametrize("language", [("cc", "-xc", "-std=c99"), ("c++", "-xc++", "-std=c++11")])
def test_the_header_is_valid(language):
    output_of(*language, "-pedantic", "-Wall", "-Wextra", "-Werror", "-fsyntax-only", ROOT / "include/idgen.h")


def test_the_demo_goes_on_above_its_last_run():
    first, second = (
        [int(line) for line in output_of("make", "-s", "--no-print-directory", "CARGO=true", "demo", cwd=ROOT).split()]
        for _ in range(2)
    )
    assert len(first) == 5 and first + second == sorted(set(first + second))


def test_the_redis_and_mysql_example(redis, database):
    output_of("make", "CARGO=true", "target/examples/redis_mysql", cwd=ROOT)
    config = {"IDGEN_CONFIG": f"store={redis.url} ledger={database}"}
    lines = output_of(ROOT / "target/examples/redis_mysql", env=os.environ | config).splitlines()
    assert lines[:3] == ["one: 1", "a batch: 2 to 501", "a million more, the last: 1000501"]


@pytest.mark.parametrize("goal", ["header", "demo", "java-native", "sql", "install", "target/examples/orders"])
def test_make_takes_the_library_from_cargos_target_folder(goal, tmp_path):
    env = os.environ | {"CARGO_TARGET_DIR": str(tmp_path), "MAKEFLAGS": ""}
    commands = output_of("make", "--dry-run", "--always-make", goal, cwd=ROOT, env=env)
    assert f"{tmp_path}/release" in commands and "target/release" not in commands
