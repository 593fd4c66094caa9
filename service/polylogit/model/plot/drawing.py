"""The plot: the training parts, the probability, and where the policy accepts, reviews and rejects."""

import textwrap
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis as Ruler
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from scipy.special import logit

from polylogit.core.arrays import Matrix, Vector
from polylogit.core.decision.policy import ACCEPT, REJECT, REVIEW
from polylogit.model.loaded import LoadedModel
from polylogit.model.plot.image import INCHES, INK, MUTED, legible, render, told_apart
from polylogit.model.plot.slice import Axis, Slice, slice_of

# Okabe and Ito's blue and vermilion stay apart under each kind of colour blindness.
GOOD: dict[str, Any] = {"label": "Good part", "marker": "o", "color": "#0072b2", "mec": "white", "mew": 0.3}
BAD: dict[str, Any] = {"label": "Bad part", "marker": "x", "color": "#c85200", "mew": 1.0}
SHADES = LinearSegmentedColormap.from_list("probability", ["#fbe3cf", "#ffffff", "#b5d7f0"])
HATCH: dict[str, Any] = {"facecolor": "none", "hatch": "///", "hatchcolor": "#717c8b", "linewidth": 0}
BOUNDARY: dict[str, Any] = {"color": INK, "linewidth": 1.6, "zorder": 4}
LIMIT: dict[str, Any] = {"color": "#8a2a86", "linestyle": "--", "linewidth": 1.4, "zorder": 4}
SLANTED: dict[str, Any] = {"rotation": 35, "ha": "right"}
PROBABILITY = "Probability that a part is good"
MOST_TICKS = 12
MOST_HELD = 3  # features whose held values are spelt out


class Layout(NamedTuple):
    """A figure's size, and how much fits across it: characters of a note and of a label, and legend keys."""

    inches: tuple[float, float]
    note: int
    label: int
    keys: int
    colour_bar: str


WIDE = Layout(INCHES, 84, 50, 4, "right")
NARROW = Layout((3.0, 4.9), 42, 18, 2, "bottom")  # on a phone, its text appears at about full size


@np.errstate(all="ignore")
def draw(model: LoadedModel, x: str | None, y: str | None, format: str, narrow: bool = False) -> bytes:
    layout = NARROW if narrow else WIDE
    return render(partial(_paint, model, slice_of(model, x, y), layout), format, layout.inches)


def _paint(model: LoadedModel, view: Slice, layout: Layout, figure: Figure) -> None:
    chart = figure.add_subplot()
    _parts(chart, model.parts, view.axes)
    if len(view.axes) == 2:
        _plane(chart, view, model.stored.policy.threshold)
        shades = ScalarMappable(cmap=SHADES)
        scale = figure.colorbar(shades, ax=chart, location=layout.colour_bar, aspect=32, pad=0.025)
        scale.set_label(PROBABILITY, color=MUTED)
    else:
        _curve(chart, view, model.stored.policy.threshold)
    labels = told_apart([axis.name for axis in view.axes])
    for axis, label, ruler, line in zip(
        view.axes, labels, (chart.xaxis, chart.yaxis), (chart.axvline, chart.axhline), strict=False
    ):
        ruler.set_label_text(textwrap.fill(label, layout.label))
        _mark(ruler, axis, layout)
        for limit in model.predictor.rules.limits[:, axis.feature]:
            if axis.span[0] <= limit <= axis.span[1]:
                line(limit, label="Hard limit", **LIMIT)
    if (view.decision == REVIEW).any():
        chart.fill_between([], [], label="Review", **HATCH)

    notes = textwrap.fill(" ".join(_notes(model, view.axes)), layout.note)
    figure.suptitle(notes, x=0.015, ha="left", size=8.5, color=MUTED)
    keys = {label: handle for handle, label in zip(*chart.get_legend_handles_labels(), strict=True)}
    columns = len(keys) if len(keys) <= layout.keys else min(layout.keys, (len(keys) + 1) // 2)
    figure.legend(
        keys.values(), keys, loc="outside lower center", ncols=columns, frameon=False, columnspacing=1.2
    )


def _plane(chart: Axes, view: Slice, threshold: float) -> None:
    x, y = view.axes
    unjudged = np.isnan(view.probability)
    shade = np.where(unjudged & (view.decision == REJECT), 0, view.probability)
    extent = (*x.span, *y.span)
    chart.imshow(
        shade, SHADES, vmin=0, vmax=1, extent=extent, origin="lower", aspect="auto", interpolation="none"
    )
    review = chart.contourf(
        x.steps, y.steps, view.decision == REVIEW, [0.5, 1.5], colors="none", hatches=["///"]
    )
    review.set(hatchcolor=HATCH["hatchcolor"], gid="review")
    # The log-odds are smooth where the probability is a cliff, so their contour lies closer to the truth.
    margin = np.ma.masked_where(unjudged, view.log_odds - logit(threshold))
    if (margin < 0).any() and (margin > 0).any():
        chart.contour(x.steps, y.steps, margin, [0], colors=INK, linewidths=1.6, zorder=4).set_gid("boundary")
        chart.plot([], [], label=f"Boundary, p = {threshold:.4g}", **BOUNDARY)


def _curve(chart: Axes, view: Slice, threshold: float) -> None:
    (x,) = view.axes
    chart.plot(x.steps, view.probability[0], gid="curve", **BOUNDARY)
    chart.axhline(threshold, label=f"Threshold, p = {threshold:.4g}", color=MUTED, linestyle=":")
    band, decision = partial(chart.fill_between, x.steps, -1, 2), view.decision[0]
    band(where=decision == ACCEPT, label="Accept", color=SHADES(0.85), linewidth=0)
    band(where=decision == REJECT, label="Reject", color=SHADES(0.15), linewidth=0)
    band(where=decision == REVIEW, gid="review", **HATCH)
    chart.set(xlim=x.span, ylim=(-0.1, 1.1), ylabel=PROBABILITY)


def _parts(chart: Axes, parts: Matrix | None, axes: list[Axis]) -> None:
    """Parts that would hide each other, in a category's band or at 0 and 1 under a curve, are scattered."""
    if parts is None:
        return
    random = np.random.default_rng(0)

    def scattered(places: Vector, reach: float) -> Vector:
        return places + random.uniform(-reach, reach, len(places))

    places = [scattered(parts[1 + axis.feature], 0.35 if axis.levels else 0) for axis in axes]
    x, y, *_ = *places, scattered(parts[0], 0.04)
    size = float(np.interp(len(x), [100, 2000], [5, 2.8]))
    for good, look in ((1, GOOD), (0, BAD)):
        chosen = parts[0] == good
        chart.plot(x[chosen], y[chosen], linestyle="none", markersize=size * (1 if good else 0.85), **look)


def _mark(ruler: Ruler, axis: Axis, layout: Layout) -> None:
    if axis.levels:
        ticks = range(0, len(axis.levels), -(-len(axis.levels) // MOST_TICKS))
        names = [legible(axis.levels[tick], 18) for tick in ticks]
        crowded = ruler is ruler.axes.xaxis and len(names) * max(map(len, names)) > layout.label
        ruler.set_ticks(ticks, names, **(SLANTED if crowded else {}))


def _notes(model: LoadedModel, axes: list[Axis]) -> list[str]:
    """What the picture is, and what it leaves out."""
    stored, title = model.stored, f"{model.id}: " if model.id else ""
    rows = stored.training.rows
    if model.parts is None:
        notes = [f"{title}The training parts are not shown, since an exported model does not carry them."]
    elif (shown := model.parts.shape[1]) < rows:
        notes = [f"{title}{shown:,} of {rows:,} training parts, in a sample that favours the rarer class."]
    else:
        notes = [f"{title}{rows:,} training parts."]
    drawn, envelope = {axis.name for axis in axes}, stored.envelope
    held = [
        f"{legible(name, 30)} = {legible(stored.categories[name][int(median)], 30)}"
        if name in stored.categories
        else f"{legible(name, 30)} = {median:.6g}"
        for name, median, low, high in zip(
            stored.features, envelope.medians, envelope.all.low, envelope.all.high, strict=True
        )
        if name not in drawn and low < high
    ]
    if held:
        where = ", ".join(held) if len(held) <= MOST_HELD else f"the medians of {len(held):,} other features"
        notes.append(f"A slice at {where}.")
    if held and model.parts is not None:
        notes.append("Parts off the slice may be decided otherwise than they appear.")
    return notes
