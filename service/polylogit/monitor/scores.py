"""Each score on the latest parts and over time, beside training."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from polylogit.core.drift.periods import Site
from polylogit.core.drift.tally import PAIRS, READINGS, STANDARD, STEPS
from polylogit.core.drift.windows import WINDOWS
from polylogit.monitor.line import Line
from polylogit.schemas.monitoring.line import Reading, Score

LATEST = int(np.searchsorted(WINDOWS, 200))  # the window that is shown
FEWEST_IN_DETAIL, MOST_POINTS = 12, 20_000  # features, and numbers in all their series


@np.errstate(all="ignore")
def scores_of(line: Line, asked: Sequence[int]) -> list[Score]:
    stored, base, windows = line.reference.stored, line.baseline, line.windows
    sums, parts = windows.latest(windows.sums)[LATEST], windows.latest(windows.parts)[LATEST]
    by_site = _figures(line, sums, parts[:, None])
    whole = _figures(line, sums.sum(0, keepdims=True), parts.sum())[:, 0]

    farthest = np.nan_to_num(np.abs(by_site[1])).max(0)
    alarmed = [signal.column for signal in line.signals if signal.kind != "decisions"]
    order = dict.fromkeys([*asked, *alarmed, *np.argsort(-farthest, kind="stable").tolist()])
    features = [feature for feature in order if stored.features[feature] not in stored.categories]
    in_detail = max(FEWEST_IN_DETAIL, len(asked), MOST_POINTS // windows.parts.size)

    def readings(feature: int) -> list[Reading]:
        return list(map(_reading, line.sites, parts.tolist(), _plain(by_site[:, :, feature].T)))

    def series(feature: int) -> Any:
        own = windows.sums[::-1, :, :, feature].astype(np.float64)
        return _plain(line.in_units(np.round(own[..., STANDARD] / own[..., READINGS], 3), feature).T)

    means, deviations = line.in_units(base.mean).tolist(), (base.deviation * base.scale).tolist()
    figures, total = _plain(whole.T), parts.sum()
    return [
        Score(
            feature=stored.features[feature],
            unit=stored.units.get(stored.features[feature]),
            mean=means[feature],
            deviation=deviations[feature],
            line=_reading(None, total, figures[feature]),
            sites=readings(feature) if place < in_detail else None,
            series=series(feature) if place < in_detail else None,
        )
        for place, feature in enumerate(features)
    ]


def _figures(line: Line, sums: Any, parts: Any) -> Any:
    """The mean, shift, spread and gaps, as [4, sites, features]."""
    base, standard = line.baseline, sums[:, STANDARD] / sums[:, READINGS]
    shift = (standard - base.mean) / base.deviation
    spread = np.sqrt(sums[:, STEPS] / sums[:, PAIRS] / 2 / base.step_variance)
    return np.array([line.in_units(standard), *np.round([shift, spread, 1 - sums[:, READINGS] / parts], 3)])


def _reading(site: Site, parts: float, figures: list[float | None]) -> Reading:
    mean, shift, spread, gaps = figures
    return Reading(site=site, parts=int(parts), mean=mean, shift=shift, spread=spread, gaps=gaps)


def _plain(values: Any) -> Any:
    return np.where(np.isfinite(values), values, np.array(None)).tolist()
