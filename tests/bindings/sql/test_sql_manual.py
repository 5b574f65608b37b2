"""The plugins as they are installed, and as the manual shows them."""

import re
import subprocess

import pytest
from support.common import ROOT
from support.snippets import snippets

from .engines import FUNCTIONS, PLUGINS, PluginServer, sqlite_shell


def promised_output(script):
    return re.findall(r"-- prints (.*)", script)


def scripts(engine):
    """The manual's script for an engine, and the example's."""
    (shown,) = (code for code in snippets("docs/sql.md", "sql") if ("idgen_sqlite" in code) == (engine == "sqlite"))
    return [pytest.param(shown, id="manual"), pytest.param((ROOT / f"examples/{engine}.sql").read_text(), id="example")]


@pytest.mark.parametrize("script", scripts("sqlite"))
def test_the_sqlite_script_prints_what_it_says(script, tmp_path):
    done = sqlite_shell(script, folder=tmp_path)
    assert (done.stderr, done.stdout.splitlines()) == ("", promised_output(script))


@pytest.mark.parametrize("script", scripts("mysql"))
def test_the_mysql_script_prints_what_it_says(script):
    with PluginServer("store={own} [receipts] format=R-{{n:6}}") as server:
        assert ["|".join(row) for row in server.sql(script)] == promised_output(script)


def output_of(*command):
    return subprocess.run(command, cwd=ROOT, check=True, capture_output=True, text=True).stdout


@pytest.mark.parametrize(
    "plugin, entry_points",
    [
        ("idgen_sqlite.so", {"sqlite3_idgensqlite_init"}),
        (
            "idgen_mysql.so",
            {name + suffix for name in FUNCTIONS for suffix in ("", "_init")}
            | {"idgen_nexttext_deinit", "idgen_decode_deinit"},
        ),
    ],
)
def test_a_plugin_is_self_contained_and_shows_only_its_entry_points(plugin, entry_points):
    assert set(output_of("nm", "-D", "--defined-only", "-j", PLUGINS / plugin).split()) == entry_points
    dynamic = output_of("readelf", "-d", PLUGINS / plugin)
    assert "NODELETE" in dynamic
    needed = re.findall(r"NEEDED.*\[(.*)\]", dynamic)
    assert needed and all(re.match(r"lib(c|m|dl|pthread|gcc_s)\.|ld-", library) for library in needed)


def test_install_puts_the_plugins_where_it_is_told(tmp_path):
    output_of("make", "--assume-old=sql", "install-sql", f"DESTDIR={tmp_path}", "PREFIX=/p", "MYSQL_PLUGIN_DIR=/m")
    installed = {str(path.relative_to(tmp_path)) for path in tmp_path.rglob("*.so")}
    assert installed == {"p/lib/idgen_sqlite.so", "m/idgen_mysql.so"}
