"""`memory:` and the calls for tests, as the command and a C caller meet them."""

import re
import subprocess
import sys

from support import idgen_command
from support.common import RELEASE, ROOT
from support.snippets import snippets

# `open_with(call, ...)` gives a generator. Its variables are those in `PROPERTIES`, and else the environment's.
CALLER = """
import ctypes as c, os, sys
lib, PROPERTIES, kept = c.CDLL(sys.argv[1]), {}, []
lib.idgen_last_error.restype = c.c_char_p

@c.CFUNCTYPE(c.c_void_p, c.c_char_p, c.c_void_p)
def variable(name, user):
    assert user == 7
    value = PROPERTIES.get(name, os.environb.get(name))
    kept[:] = [value is not None and c.create_string_buffer(value)]
    return None if value is None else c.addressof(kept[0])

def open_with(call, *texts):
    generator = c.c_void_p()
    if call(*texts, variable, c.c_void_p(7), c.byref(generator)):
        print(lib.idgen_last_error().decode())
    return generator

def draw(generator, name):
    id_ = c.c_int64()
    failed = lib.idgen_next(generator, name, c.byref(id_))
    print(lib.idgen_last_error().decode() if failed else id_.value, flush=True)
"""


def printed_by(script, **env):
    command = [sys.executable, "-W", "ignore", "-c", CALLER + script, RELEASE / "libidgen.so"]
    return subprocess.check_output(command, text=True, env=env).splitlines()


def test_check_calls_memory_a_danger():
    status, report = idgen_command.run("memory:", "check")
    assert status == 1 and "DANGER   store: memory: keeps nothing" in report and "1 danger(s)" in report


def test_the_command_draws_at_the_fixed_time():
    config = "memory:?now=2031-12-25 format={date:%F}/{n} reset=day"
    assert idgen_command.run(config, "next", "-n", "2") == (0, "2031-12-25/1\n2031-12-25/2\n")


def test_a_forked_child_gets_an_error_for_every_kind_and_its_parent_goes_on():
    lines = printed_by("""
sections = b"[t] kind=time [s] kind=scrambled [r] format={date:%Y}{n:4} reset=year [o] order=strict"
ids, names = open_with(lib.idgen_init_test, sections, b"2071-12-25"), [b"t", b"s", b"r", b"o", b"plain"]
for name in names:
    draw(ids, name)
if os.fork() == 0:
    for name in [*names, b"new"]:
        draw(ids, name)
    os._exit(0)
os.wait()
draw(ids, b"plain")
""")
    assert lines[2:5] == ["20710001", "1", "1"] and lines[11:] == ["2"]
    assert all("a forked child would repeat its IDs" in line for line in lines[5:11]), lines


def test_a_password_reaches_the_server_exactly_by_every_way(redis):
    # OTHER is set, so a second expansion of SECRET would show. `unset` is not, so it stays in the property.
    secret, own = 'p@/%$#${OTHER}"w&?+', "a@/%${unset}${"
    redis.command("ACL", "SETUSER", "app", "on", f">{secret}", f">{own}", "~*", "+@all")
    logins = ["app:${SECRET}@HOST", "app:${SECRET:none}@HOST", "app:${via}@HOST", "app:${db.password}@HOST"]
    logins += ["app@HOST?password_env=via", "app@HOST?password=${db.password}"]
    configs = [f"redis://{login.replace('HOST', redis.address)} ledger=none".encode() for login in logins]
    script = f"""
PROPERTIES |= {{b"via": b"${{SECRET}}", b"db.password": {own.encode()!r}, b"bad": bytes([255])}}
for name, config in enumerate({configs!r}):
    draw(open_with(lib.idgen_init_with, config), b"%d" % name)
open_with(lib.idgen_init_with, b"file:${{bad}}")
"""
    lines = printed_by(script, SECRET=secret, OTHER="other")
    assert lines == ["1"] * len(logins) + ["store: the property or variable bad is not UTF-8"]


def test_the_manuals_example_gives_the_ids_that_it_shows():
    shown = re.findall(r"^\| `(\w+)` \| `([\w-]+)` \|$", (ROOT / "docs/guides/testing.md").read_text(), re.MULTILINE)
    script = f"""
ids = open_with(lib.idgen_init_test, {snippets("docs/guides/testing.md", "ini")[0].encode()!r}, b"2026-12-25")
for name, _ in {shown!r}:
    text = c.create_string_buffer(128)
    assert lib.idgen_next_text(ids, name.encode(), text, c.c_size_t(128)) == 0
    print(text.value.decode())
"""
    assert len(shown) == 3 and printed_by(script) == [first for _, first in shown]
