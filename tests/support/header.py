"""The numbered constants of include/idgen.h, which every other list of them must match."""

import re

from .common import ROOT

_HEADER = (ROOT / "include/idgen.h").read_text()


def _names_by_number(prefix):
    return {int(number): name for name, number in re.findall(rf"^#define {prefix}(\w+) (\d+)$", _HEADER, re.MULTILINE)}


STATUSES = _names_by_number("IDGEN_(?!EVENT_|PHASE_|MAX_)")
EVENT_TYPES = _names_by_number("IDGEN_EVENT_")
PHASES = _names_by_number("IDGEN_PHASE_")
(MAX_TEXT,) = _names_by_number("IDGEN_MAX_(?=TEXT )")
