"""From the charts to what needs attention now: one signal for each cause."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from polylogit.core.arrays import Mask, Matrix
from polylogit.core.decision.policy import ACCEPT
from polylogit.core.drift import decision_charts
from polylogit.core.drift.score_charts import ScoreCharts
from polylogit.core.drift.windows import Chart, Kind, Windows

LEANING = 0.5  # of its limit. If most sites lean so far the same way, the cause is the line's.


class Signal(NamedTuple):
    """`column` is a feature or a decision, `site` None for the whole line, and `since` the first period."""

    kind: Kind
    column: int
    site: int | None
    rises: bool
    since: int
    among_sites: bool


@np.errstate(all="ignore")
def signals_of(windows: Windows, watched: Mask, shares: Matrix | None, shaped: bool = True) -> list[Signal]:
    """A stuck reading explains a shift, and either a change of spread. Accepts only mirror the others.

    `watched` marks the features to look at. Unless the baseline is `shaped`, it knows only their means.
    """
    charts = ScoreCharts(windows)
    scores = [charts.shift(), charts.gross_shift(), charts.shift_among_sites()]
    scores = [charts.stuck(), *scores, charts.spread()] if shaped else scores
    decisions = [] if shares is None else [decision_charts.against_training(windows, shares)]
    decisions.append(decision_charts.among_sites(windows))
    found: list[Signal] = []
    for group, columns in ((scores, watched), (decisions, np.arange(3) != ACCEPT)):
        named: set[tuple[int, int | None]] = set()
        for chart in group:
            for signal in _signals(chart, windows.parts, columns):
                explained = (signal.column, None) in named and not signal.among_sites
                if not explained and (signal.column, signal.site) not in named:
                    named.add((signal.column, signal.site))
                    found.append(signal)
    if shares is not None and len(windows.trained) > 1:
        found += _of_all_sites(
            windows, shares, {signal.column for signal in found if signal.kind == "decisions"}
        )
    return found


def _of_all_sites(windows: Windows, shares: Matrix, named: set[int]) -> list[Signal]:
    """Reviews and rejects are few, so a change in them shows sooner with the sites counted together."""
    line = replace(windows, decisions=windows.decisions.sum(1, keepdims=True), trained=np.array([-1]))
    columns = ~np.isin(np.arange(3), [ACCEPT, *named])
    signals = _signals(decision_charts.against_training(line, shares), line.parts, columns)
    return [signal._replace(site=None) for signal in signals]


def _signals(chart: Chart, parts: Matrix, columns: Mask) -> Iterator[Signal]:
    ratio = np.nan_to_num(chart.effect / chart.limit) * columns
    if not (np.abs(ratio) > 1).any():
        return
    ratio = ratio * ~_recovered(chart)
    window = np.abs(ratio).argmax(0)[None]
    ratio, effect = (np.take_along_axis(values, window, 0)[0] for values in (ratio, chart.effect))
    reporting = np.isfinite(chart.effect).any(0).sum(0)
    for column in np.flatnonzero((np.abs(ratio) > 1).any(0)).tolist():
        for sign in (1, -1):
            sites = np.flatnonzero(sign * ratio[:, column] > 1).tolist()
            onsets = [_onset(chart.course[:, s, column] / effect[s, column], parts[:, s]) for s in sites]
            leaning = np.count_nonzero(sign * ratio[:, column] > LEANING)
            if sites and not chart.among_sites and leaning > max(1, reporting[column] / 2):
                yield Signal(chart.kind, column, None, sign > 0, max(onsets), False)
                continue
            for site, onset in zip(sites, onsets, strict=True):
                yield Signal(chart.kind, column, site, sign > 0, onset, chart.among_sites)


def _recovered(chart: Chart) -> Mask:
    """The windows whose cause is gone, since a shorter one clearly shows under half as much."""
    recovered = np.zeros(chart.effect.shape, bool)
    for window, effect in enumerate(chart.effect):
        shorter = np.sign(effect) * chart.effect[:window] + chart.error[:window]
        recovered[window] = (shorter < np.abs(effect) / 2).any(0)
    return recovered


def _onset(course: Matrix, parts: Matrix) -> int:
    """The change point of Page's CUSUM (1954). `course` is about 1 after it and 0 before."""
    evidence = np.cumsum(np.nan_to_num(course.clip(-1, 2) - 0.5) * parts)
    return int(np.where(parts > 0, evidence, -np.inf).argmax())
