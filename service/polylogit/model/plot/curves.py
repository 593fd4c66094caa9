"""A small picture of the probability along each of the features that matter most."""

from functools import partial

import numpy as np
from matplotlib.figure import Figure

from polylogit.core.decision.policy import ACCEPT, REJECT
from polylogit.core.loss import sigmoid
from polylogit.model.loaded import LoadedModel
from polylogit.model.plot.image import INK, legible, render
from polylogit.model.plot.slice import Slice, curves_of

MOST_CURVES, COLUMNS = 6, 3
SHADES = {ACCEPT: "#cfe5f5", REJECT: "#fbe3cf"}
MOST_LEVELS = 6  # More names than this do not fit under a small picture.


@np.errstate(all="ignore")
def draw_curves(model: LoadedModel) -> bytes:
    return render(partial(_paint, curves_of(model, (), MOST_CURVES)), "svg")


def _paint(curves: list[Slice], figure: Figure) -> None:
    rows = max(1, -(-len(curves) // COLUMNS))
    figure.set_size_inches(7.5, 2.1 * rows)
    for place, curve in enumerate(curves, 1):
        (axis,) = curve.axes
        chart = figure.add_subplot(rows, COLUMNS, place, xlim=axis.span, ylim=(-0.05, 1.05))
        chart.plot(axis.steps, sigmoid(curve.log_odds[0]), color=INK)
        for decision, shade in SHADES.items():
            chart.fill_between(
                axis.steps, -1, 2, where=curve.decision[0] == decision, color=shade, linewidth=0
            )
        chart.set_xlabel(legible(axis.name, 30))
        chart.locator_params(nbins=4)
        if 0 < len(axis.levels) <= MOST_LEVELS:
            chart.set_xticks(range(len(axis.levels)), [legible(level, 8) for level in axis.levels])
