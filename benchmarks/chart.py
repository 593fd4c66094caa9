"""The headline ratios as one bar chart."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from benchmarks.results import Row, three_figures

MET, MISSED, INK = "#3b7dbf", "#e69f00", "#222222"
TARGET_MARK = {"marker": "D", "markersize": 5, "color": INK, "markeredgecolor": "white", "linestyle": ""}
TICKS = (0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50, 100, 200, 500, 1000)


def draw(rows: Sequence[Row], path: Path) -> None:
    figure = Figure(figsize=(9.5, 1.3 + 0.3 * len(rows)), layout="constrained")
    axes = figure.subplots()
    for place, row in enumerate(rows):
        ratio, low, high = row.ratio
        axes.barh(place, ratio - 1, left=1, height=0.66, color=MET if row.met else MISSED)
        axes.plot([low, high], [place, place], color=INK, linewidth=1)
        axes.plot(row.target, place, **TARGET_MARK)
        axes.text(1.01, place, f"{three_figures(ratio)}×", va="center", transform=axes.get_yaxis_transform())

    least = min(1, *(row.ratio.low for row in rows))
    most = max(max(row.ratio.high, row.target) for row in rows)
    axes.set_xscale("log")
    axes.set_xticks(TICKS, [f"{tick:g}×" for tick in TICKS])
    axes.set_yticks(range(len(rows)), [row.case for row in rows], fontsize=9)
    axes.set(xlim=(0.9 * least, 1.1 * most), ylim=(len(rows) - 0.4, -0.6), axisbelow=True)
    axes.set_xlabel("times better than the best peer (log scale)")
    axes.axvline(1, color=INK, linewidth=0.8)
    axes.grid(axis="x", color="#dddddd")
    axes.tick_params(which="both", length=0)
    axes.spines[:].set_visible(False)
    legend = [
        Patch(color=MET, label="target met"),
        Patch(color=MISSED, label="target missed"),
        Line2D([], [], label="target", **TARGET_MARK),
        Line2D([], [], color=INK, linewidth=1, label="lowest to highest round"),
    ]
    figure.legend(handles=legend, loc="outside upper right", ncols=len(legend), frameon=False, fontsize=9)

    path.parent.mkdir(exist_ok=True)
    with rc_context({"svg.hashsalt": "polylogit"}):  # the same results give the same file
        figure.savefig(path, metadata={"Date": None})
