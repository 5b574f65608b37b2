"""Draws the results of `make bench` as one chart: chart.py RESULTS_FOLDER OUTPUT.svg (or .png)"""

import json
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

OURS, OTHER, INK = "#1f6feb", "#a8b1bb", "#24292f"
THREADS = {1: "1 thread", 2: "2 threads"}


class Bar(NamedTuple):
    name: str
    colour: str
    label: str = ""


LANGUAGES = {
    "C": [
        Bar("idgen_cursor_next", OURS),
        Bar("private floor", OTHER, "bare private add"),
        Bar("idgen_seq_next", OURS),
        Bar("shared floor", OTHER, "bare atomic add"),
        Bar("idgen_next", OURS, "idgen_next (by name)"),
    ],
    "Java": [
        Bar("Cursor.next", OURS),
        Bar("Sequence.next", OURS),
        Bar("CosId SegmentChainId", OTHER),
        Bar("Generator.next(name)", OURS),
        Bar("CosId by name", OTHER),
    ],
    "Python": [Bar("Sequence.next", OURS), Bar("itertools.count", OTHER), Bar("uuid_utils.uuid7", OTHER)],
}
# These are measured on one thread alone.
TEXTS = {
    "Java": [
        Bar("UUIDv7 as text", OURS),
        Bar("JUG UUIDv7 as text", OTHER, "java-uuid-generator"),
        Bar("dated serial", OURS),
        Bar("CosId dated serial", OTHER),
    ],
    "Python": [Bar("UUIDv7 as text", OURS), Bar("dated serial", OURS), Bar("str(uuid_utils.uuid7())", OTHER)],
}


def read_times(path: Path, bars: list[Bar], thread_counts: Iterable[int]) -> dict[int, list[float]]:
    """Each bar's nanoseconds per ID, by number of threads."""
    if not path.exists():
        sys.exit(f"{path} is missing: run `make bench` first")
    times = {(row["name"], row["threads"]): float(row["ns_per_id"]) for row in json.loads(path.read_text())}
    try:
        return {threads: [times[bar.name, threads] for bar in bars] for threads in thread_counts}
    except KeyError as missing:
        sys.exit(f"{path} has no result for the name and threads {missing}")


def draw_panel(panel: Axes, bars: list[Bar], times: list[float], longest: float) -> None:
    drawn = panel.barh(range(len(bars)), times, height=0.68, color=[bar.colour for bar in bars])
    panel.bar_label(drawn, [f"{time:,.0f}" if time >= 100 else f"{time:.1f}" for time in times], padding=4)
    panel.set_yticks(range(len(bars)), [bar.label or bar.name for bar in bars])
    panel.set(xlim=(0, longest * 1.2), ylim=(len(bars) - 0.5, -0.5), xticks=[])
    panel.tick_params(left=False)
    for side in ("top", "right", "bottom"):
        panel.spines[side].set_visible(False)


def draw(results: Path) -> Figure:
    figure = Figure(figsize=(8.6, 6.8), layout="constrained")
    grid = figure.add_gridspec(2, 1, height_ratios=[3.4, 1])
    counters, texts = figure.add_subfigure(grid[0]), figure.add_subfigure(grid[1])
    heights = [len(bars) for bars in LANGUAGES.values()]
    rows = counters.subplots(
        len(LANGUAGES), len(THREADS), sharey="row", gridspec_kw={"height_ratios": heights, "hspace": 0.1}
    )
    for panels, (language, bars) in zip(rows, LANGUAGES.items(), strict=True):
        times = read_times(results / f"{language.lower()}.json", bars, THREADS)
        for panel, (threads, title) in zip(panels, THREADS.items(), strict=True):
            draw_panel(panel, bars, times[threads], max(map(max, times.values())))
            panel.set_title(f"{language}, {title}", loc="left", fontsize=10, fontweight="bold")
    for panel, (language, bars) in zip(texts.subplots(1, len(TEXTS)), TEXTS.items(), strict=True):
        of_texts = read_times(results / f"{language.lower()}-kinds.json", bars, [1])[1]
        draw_panel(panel, bars, of_texts, max(of_texts))
        panel.set_title(f"{language}, texts, 1 thread", loc="left", fontsize=10, fontweight="bold")
    figure.suptitle(
        "Nanoseconds per ID, all threads together (shorter is faster; each language has its own scale)", fontsize=11
    )
    legend = [Patch(color=OURS, label="idgen"), Patch(color=OTHER, label="for comparison")]
    figure.legend(handles=legend, loc="outside lower center", ncols=2, frameon=False)
    return figure


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    # With a fixed salt and no date, the same results give the same file.
    matplotlib.rcParams.update(
        {"svg.hashsalt": "idgen", "text.color": INK, "ytick.color": INK, "axes.edgecolor": OTHER}
    )
    draw(Path(sys.argv[1])).savefig(sys.argv[2], metadata={"Date": None})


if __name__ == "__main__":
    main()
