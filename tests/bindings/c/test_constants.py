"""include/idgen.h is the one list of statuses, event types, phases and sizes. Each copy is checked here."""

import re

import pytest
from support.common import ROOT
from support.header import EVENT_TYPES, MAX_TEXT, PHASES, STATUSES

JAVA = "bindings/java/src/main/java/io/idgen"
PYTHON = "bindings/python/src/idgen"
FAILURES = {number: name for number, name in STATUSES.items() if name != "OK"}

# The file; the part of it that has the list; an entry, as its name and perhaps its number; what the header says.
# Entries without numbers count up from the header's lowest, as the Java binding counts them.
COPIES = {
    "Rust statuses": ("src/error.rs", r"enum ErrorKind \{.*?\n\}", r"^ +(\w+)(?: = (\d+))?,", FAILURES),
    "Java statuses": (f"{JAVA}/Status.java", r"enum Status.*", r"^ +([A-Z_]+)()[,;]", STATUSES),
    "Java event types": (f"{JAVA}/Event.java", r"enum Type.*?\}", r"^ +([A-Z_]+)(),?$", EVENT_TYPES),
    "Java phases": (f"{JAVA}/Event.java", r"enum Phase.*?\}", r"^ +([A-Z_]+)(),?$", PHASES),
    "Python statuses": (f"{PYTHON}/_errors.py", r".*", r"^class (\w+)Error\((?s:.*?)status = (\d+)", FAILURES),
    "Python event types": (f"{PYTHON}/_events.py", r"class EventType.*?\nclass", r"^ +(\w+) = (\d+)", EVENT_TYPES),
    "Python phases": (f"{PYTHON}/_events.py", r"class Phase.*?\nclass", r"^ +(\w+) = (\d+)", PHASES),
    "the Python guide": ("docs/python.md", r"## Errors.*?\n## ", r"^\| `(\w+)Error`()", FAILURES),
}


def in_capitals(name):
    return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).upper()


@pytest.mark.parametrize(("path", "part", "entry", "in_header"), COPIES.values(), ids=COPIES)
def test_a_list_of_constants_matches_the_header(path, part, entry, in_header):
    entries = re.findall(entry, re.search(part, (ROOT / path).read_text(), re.DOTALL)[0], re.MULTILINE)
    listed = [(int(number or place), in_capitals(name)) for place, (name, number) in enumerate(entries, min(in_header))]
    assert listed == sorted(in_header.items())


def test_the_bindings_buffers_for_text_have_the_headers_size():
    assert f"#define MAX_TEXT {MAX_TEXT}\n" in (ROOT / "bindings/python/native/draw.c").read_text()
    assert f" MAX_TEXT = {MAX_TEXT};" in (ROOT / JAVA / "Texts.java").read_text()
    assert f"\nMAX_TEXT = {MAX_TEXT}\n" in (ROOT / PYTHON / "_native.py").read_text()
