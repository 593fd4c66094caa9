"""What training saw of each score, and how far its lots and sites lay apart."""

from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np

from polylogit.core.arrays import Indices, Mask, Matrix, Vector
from polylogit.core.drift.anova import TINY, Anova, per
from polylogit.core.drift.tally import QUANTILES, Ruler, first_of_runs

MOST_LOT_YIELD = 2.0  # so that one score that is constant in each lot does not decide the mean


@dataclass(frozen=True)
class Baseline(Ruler):
    """One value for each feature, or a row of them for each site. Variances are of normal scores.

    `mean` and `deviation` are in `scale`s from the median. `lot_variance` is between the lots' levels,
    `lot_spread` between their log variances, and `interaction` between the sites of one lot, past their usual
    offsets. `bad_share` is each site's, and `lot_yield` the variance of its probit between lots.
    """

    readings: Vector
    mean: Vector
    deviation: Vector
    level: Vector
    variance: Vector
    step_variance: Vector
    kurtosis: Vector
    ties: Vector
    lot_variance: Vector
    lot_spread: Vector
    interaction: Vector
    site_readings: Matrix
    site_offset: Matrix
    site_variance: Matrix
    bad_share: Vector
    lot_yield: float
    lots: int
    degrees_of_freedom: float


def ruler_of(scores: Matrix) -> Ruler:
    ordered = np.sort(np.where(np.isfinite(scores), scores, np.nan), 1)
    readings = np.count_nonzero(ordered == ordered, 1)
    knots = ordered[np.arange(len(scores)), (QUANTILES[:, None] * readings).astype(np.intp)]
    knots[:, readings == 0] = 0
    scale = (knots[-2] - knots[1]) / 3.2
    scale[readings == 0] = 1
    for feature in np.flatnonzero(scale <= 0).tolist():  # nearly always one value
        scale[feature] = max(
            ordered[feature, : readings[feature]].std(), TINY * abs(knots[0, feature]), 1e-30
        )
    return Ruler(knots, scale)


@np.errstate(all="ignore")
def baseline_of(scores: Matrix, bad: Mask, lots: Indices, sites: Indices) -> Baseline:
    """`lots` and `sites` number the rows from 0, with no number unused. There are at least two lots."""
    lot_count = int(lots.max()) + 1
    cells = sites * lot_count + lots
    order = np.argsort(cells, kind="stable")
    scores, cells = scores.take(order, 1), cells[order]
    starts = first_of_runs(cells)
    site_of, lot_of = np.divmod(cells[starts], lot_count)

    ruler = ruler_of(scores)
    present, standard, normal = ruler.measure(scores)
    count, first, second = (np.add.reduceat(x, starts, 1, np.float64).T for x in (present, normal, normal**2))
    anova = Anova(count, first, second, lot_of, site_of)
    readings, (lot_variance, freedom) = anova.readings, anova.lot_variance()
    mean = per(standard.sum(1), readings)
    squares = np.square(normal - anova.level.astype(np.float32)[:, None]) * present
    kurtosis = np.maximum(_mean_square(squares, readings) / anova.variance**2, 3)
    pairs = present[:, 1:] & present[:, :-1] & (cells[1:] == cells[:-1])
    paired, tied = (np.count_nonzero(x, 1) for x in (pairs, pairs & (scores[:, 1:] == scores[:, :-1])))
    yield_by_scores = per(
        np.minimum(lot_variance / anova.within, MOST_LOT_YIELD).sum(), np.count_nonzero(readings)
    )
    return Baseline(
        ruler.knots,
        ruler.scale,
        readings=readings,
        mean=mean,
        deviation=np.sqrt(np.maximum(_mean_square(standard, readings) - mean**2, 0)),
        level=anova.level,
        variance=anova.variance,
        step_variance=np.minimum(_mean_square(np.diff(normal) * pairs, paired) / 2, anova.within),
        kurtosis=kurtosis,
        ties=(tied + 1) / (paired + 1),
        lot_variance=lot_variance,
        lot_spread=anova.lot_spread(kurtosis),
        interaction=anova.interaction(lot_variance),
        site_readings=anova.site_readings,
        site_offset=anova.site_offset,
        site_variance=anova.site_variance,
        bad_share=(np.bincount(sites, bad) + 2) / (np.bincount(sites) + 2 / max(bad.mean(), TINY)),
        lot_yield=max(_lot_yield(bad, lots), float(yield_by_scores)),
        lots=lot_count,
        degrees_of_freedom=freedom,
    )


def _mean_square(rows: Matrix, counts: Any) -> Any:
    return per(np.einsum("ij,ij->i", rows, rows), counts)


def _lot_yield(bad: Mask, lots: Indices) -> float:
    """From the overdispersion of the bad parts, if that is clear. They are few, so the scores say more."""
    parts, share = np.bincount(lots), float(np.clip(bad.mean(), TINY, 1 - TINY))
    squares = (np.bincount(lots, bad) - parts * share) ** 2 / parts
    excess = float(squares.sum()) / (len(parts) - 1) / (share * (1 - share)) - 1
    if excess < 3 * (2 / (len(parts) - 1)) ** 0.5:
        return 0.0
    density = NormalDist().pdf(NormalDist().inv_cdf(share))
    return min(excess * share * (1 - share) / float(parts.mean()) / density**2, MOST_LOT_YIELD)
