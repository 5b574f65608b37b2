"""Each top-level module of src/ imports only those that src/lib.rs declares after it, so there is no cycle."""

import re
import shutil
from itertools import pairwise

import pytest
from support.common import ROOT

SOURCE = ROOT / "src"
COMMENT_OR_LITERAL = re.compile(r"""//[^\n]*|/\*.*?\*/|\br(#*)".*?"\1|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])'""", re.DOTALL)
TOKEN = re.compile(r"\w+|::|\S")


def code_of(file):
    return COMMENT_OR_LITERAL.sub(" ", file.read_text())


def declared_order(source):
    return re.findall(r"^(?:pub(?:\(\w+\))? )?mod (\w+);", code_of(source / "lib.rs"), re.MULTILINE)


def first_names(tokens):
    """What the rest of a path starts with: `a` for `a::b`, and `a` and `c` for `{a::{b, d}, c}`."""
    if tokens[0] != "{":
        return tokens[:1]
    names, depth = [], 0
    for token, following in pairwise(tokens):
        depth += (token == "{") - (token == "}")
        if depth == 0:
            break
        if depth == 1 and token in "{," and following != "}":
            names.append(following)
    return names


def names_from_the_root(file, source):
    """The items of the crate's root that a file names, through `crate::` or through enough `super::`."""
    parts = file.relative_to(source).parts
    file_depth = len(parts) - (parts[-1] == "mod.rs")
    tokens, names = TOKEN.findall(code_of(file)), set()
    braces, supers = [], 0  # For each open brace, whether it is that of an inline module.
    for place, token in enumerate(tokens):
        if token == "{":
            braces.append(tokens[place - 2] == "mod")
        elif token == "}":
            braces.pop()
        elif token == "::":
            before = tokens[place - 1]
            if before == "crate" or (before == "super" and supers == file_depth + sum(braces)):
                names.update(first_names(tokens[place + 1 :]))
        supers = supers + (token == "super") if token in ("super", "::") else 0
    return names


def imports(source):
    """Yields (module, file, imported name). src/bin is a crate of its own, which sees only the public API."""
    for file in sorted(source.rglob("*.rs")):
        module = file.relative_to(source).parts[0].removesuffix(".rs")
        if module not in ("lib", "bin"):
            yield from ((module, file, name) for name in sorted(names_from_the_root(file, source) - {module}))


def violations(source):
    """A re-export such as `crate::Generator` counts too, since it hides which module is imported."""
    order = declared_order(source)
    return [
        f"{file.relative_to(source)} imports {name}"
        for module, file, name in imports(source)
        if name not in order[order.index(module) :]
    ]


def test_modules_import_only_those_declared_after_them():
    assert violations(SOURCE) == []


def test_the_manual_lists_the_real_imports():
    real = {module: set() for module in declared_order(SOURCE)}
    for module, _, name in imports(SOURCE):
        real[module].add(name)
    rows = re.findall(
        r"^(\w+) +(?:→ (.*)|\(nothing\))$", (ROOT / "docs/maintainers/architecture.md").read_text(), re.MULTILINE
    )
    assert [(module, set(names.split())) for module, names in rows] == list(real.items())


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(SOURCE, tmp_path / "src")


@pytest.mark.parametrize(
    ("file", "code", "name"),
    [
        ("os/mod.rs", "use crate::store::Store;", "store"),
        ("os/mod.rs", "use crate::{error::{Error, Result},\n store::Store};", "store"),
        ("os/mod.rs", """fn f() { g("//", '"', crate::store::open()) }""", "store"),
        ("os/mod.rs", "use super::store;", "store"),
        ("os/thread.rs", "use super::super::store;", "store"),
        ("error.rs", "mod inner { use super::super::lease; }", "lease"),
        ("error.rs", "use crate::Generator;", "Generator"),
        ("error.rs", "use crate::*;", "*"),
    ],
)
def test_an_import_from_above_is_found(copy, file, code, name):
    (copy / file).write_text((copy / file).read_text() + code)
    assert violations(copy) == [f"{file} imports {name}"]


def test_the_order_is_that_of_lib_rs(copy):
    lib = copy / "lib.rs"
    lib.write_text("mod lease;\n" + lib.read_text().replace("mod lease;", ""))
    assert "store/mod.rs imports lease" in violations(copy)
