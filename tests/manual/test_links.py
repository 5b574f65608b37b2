"""Every link of the manual leads somewhere, and every page can be reached."""

import re

from support.common import ROOT

PAGES = [ROOT / "README.md", ROOT / "tests/README.md", *(ROOT / "docs").rglob("*.md")]


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)


def links(page):
    """Each as its file and its anchor."""
    targets = (target.partition("#") for target in re.findall(r"\]\((?!http)([^)]*)\)", prose(page)))
    return [((page.parent / path).resolve() if path else page, anchor) for path, _, anchor in targets]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_resolves():
    broken = [
        f"{page.relative_to(ROOT)}: {file.name}#{anchor}"
        for page in PAGES
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]
    assert broken == []


def test_the_manuals_first_page_names_every_other():
    first = ROOT / "docs/README.md"
    assert set(PAGES) - {file for file, _ in links(first)} == {first, ROOT / "README.md"}
