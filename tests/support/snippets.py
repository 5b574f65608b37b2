"""Finds the code blocks of a Markdown page, so that tests can run what the manual shows."""

import re
import textwrap
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FENCED_BLOCK = re.compile(
    r"^ *(?P<fence>`{3,})(?P<language>[^\s`]*).*\n(?P<code>(?:.*\n)*?) *(?P=fence) *$", re.MULTILINE
)


def snippets(doc_path: str | Path, language: str) -> list[str]:
    """The page's blocks that are fenced as `language`, in order. A relative path starts at the repository's root.

    Finding none is an error, since a test that loops over nothing would pass.
    """
    blocks = FENCED_BLOCK.finditer((ROOT / doc_path).read_text(encoding="utf-8"))
    found = [textwrap.dedent(block["code"]) for block in blocks if block["language"] == language]
    if not found:
        raise LookupError(f"{doc_path} has no code block fenced as {language}")
    return found
