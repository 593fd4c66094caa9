"""What training saw of each score, and how far its lots and sites lay apart.

The normal scores go through an analysis of variance by lot, site, and site within a lot. A few lots say
little about a variance, so each test borrows from the others, by the moderated variances of Smyth (2004).
"""

from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np

from polylogit.core.arrays import Indices, Mask, Matrix, Vector
from polylogit.core.drift.tally import QUANTILES, Ruler, first_of_runs

TINY = 1e-6
MOST_SITES_OF_A_LOT = 0.6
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
    for feature in np.flatnonzero(scale <= 0).tolist():  # nearly always one value
        given = ordered[feature, : readings[feature]]
        scale[feature] = max(given.std() if len(given) else 0, TINY * abs(knots[0, feature]), 1e-30)
    return Ruler(knots, scale)


@np.errstate(all="ignore")
def baseline_of(scores: Matrix, bad: Mask, lots: Indices, sites: Indices) -> Baseline:
    """`lots` and `sites` number the rows from 0, with no number unused. There are at least two lots."""
    lot_count, site_count = int(lots.max()) + 1, int(sites.max()) + 1
    cells = sites * lot_count + lots
    order = np.argsort(cells, kind="stable")
    scores, cells = scores.take(order, 1), cells[order]
    starts = first_of_runs(cells)
    site_of, lot_of = np.divmod(cells[starts], lot_count)

    ruler = ruler_of(scores)
    present, standard, normal = ruler.measure(scores)
    squares = normal * normal
    count, first, second = (np.add.reduceat(x, starts, 1, np.float64).T for x in (present, normal, squares))
    readings = count.sum(0)
    level, mean = _ratio(first.sum(0), readings), _ratio(standard.sum(1), readings)
    variance = np.maximum(_ratio(second.sum(0), readings) - level**2, TINY)
    centred = np.square(normal - level.astype(np.float32)[:, None]) * present

    # Backfitting, since lots need not be spread evenly over the sites.
    by_lot, by_site = _summer(lot_of), _summer(site_of)
    lot_readings, site_readings = by_lot(count), by_site(count)
    offset = np.zeros_like(site_readings)
    for _ in range(3 if site_count > 1 else 1):
        lot_level = _ratio(by_lot(first - count * offset[site_of]), lot_readings)
        offset = _ratio(by_site(first - count * lot_level[lot_of]), site_readings)
    fitted = lot_level[lot_of] + offset[site_of]
    residual = np.maximum(second - 2 * fitted * first + count * fitted**2, 0)
    unbiased = _ratio(readings, readings - lot_count - site_count + 1)
    within = np.maximum(_ratio(residual.sum(0), readings) * unbiased, TINY)
    kurtosis = np.maximum(_ratio(np.einsum("ij,ij->i", centred, centred), readings) / variance**2, 3)

    lot_squares = (lot_readings * (lot_level - level) ** 2).sum(0)
    worth = _independence((lot_level - level) * np.sqrt(lot_readings / (lot_squares + TINY)))
    lot_variance, freedom = _component(
        worth * lot_squares, worth * (lot_count - 1), within, readings / lot_count
    )
    lot_variance *= 1 + 1 / (worth * lot_count)  # Training's own mean is as unsure as its lots are few.
    spreads = np.log(np.maximum(_ratio(by_lot(residual), lot_readings - 1) / within, 0.1))
    spread_squares = (np.maximum(lot_readings - 1, 0) * spreads**2).sum(0)
    lot_spread = _component(spread_squares, lot_count - 1, kurtosis - 1, readings / lot_count)[0]
    # Where a lot ran on only some of the sites, as with two testers, sites may differ as lots do.
    interaction = lot_variance * (len(starts) <= MOST_SITES_OF_A_LOT * lot_count * site_count)
    if (free := len(starts) - lot_count - site_count + 1) > 0:
        cell_squares = _ratio((first - count * fitted) ** 2, count).sum(0)
        interaction += _component(cell_squares, free, within, readings / len(starts))[0]

    pairs = present[:, 1:] & present[:, :-1] & (cells[1:] == cells[:-1])
    paired, steps = np.count_nonzero(pairs, 1), np.diff(normal) * pairs
    return Baseline(
        ruler.knots,
        ruler.scale,
        readings=readings,
        mean=mean,
        deviation=np.sqrt(
            np.maximum(_ratio(np.einsum("ij,ij->i", standard, standard), readings) - mean**2, 0)
        ),
        level=level,
        variance=variance,
        step_variance=np.minimum(_ratio(np.einsum("ij,ij->i", steps, steps), 2 * paired), within),
        kurtosis=kurtosis,
        ties=(np.count_nonzero((scores[:, 1:] == scores[:, :-1]) & pairs, 1) + 1) / (paired + 1),
        lot_variance=lot_variance,
        lot_spread=lot_spread,
        interaction=interaction,
        site_readings=site_readings,
        site_offset=offset,
        site_variance=np.maximum(_ratio(by_site(residual), site_readings) * unbiased, TINY),
        bad_share=(np.bincount(sites, bad) + 2) / (np.bincount(sites) + 2 / max(bad.mean(), TINY)),
        lot_yield=max(_lot_yield(bad, lots), float(np.minimum(lot_variance / within, MOST_LOT_YIELD).mean())),
        lots=lot_count,
        degrees_of_freedom=freedom,
    )


def _ratio(sums: Any, counts: Any) -> Any:
    return sums / np.maximum(counts, 1)


def _summer(groups: Indices) -> Any:
    """A function that adds up the rows of each group."""
    order = np.argsort(groups, kind="stable")
    starts = first_of_runs(groups[order])
    return lambda rows: np.add.reduceat(rows[order], starts)


def _independence(levels: Matrix) -> float:
    """What each lot is worth, where one follows on from the last: 1 less the autocorrelation."""
    following = float((levels[1:] * levels[:-1]).sum() / max((levels * levels).sum(), TINY))
    return float(np.clip(1 - following, 1 / (len(levels) - 1), 1))


def _component(squares: Vector, freedom: float, within: Vector, size: Vector) -> tuple[Vector, float]:
    """The variance between groups of `size` rows, from its sum of squares; and its degrees of freedom."""
    ratios = squares / freedom / within
    logs = np.log(ratios[ratios > 0.01])  # A score with one value has nothing to lend.
    prior, prior_freedom = 1.0, 0.0
    if len(logs) > 1:
        # The log of a mean square on f degrees of freedom has about this bias, and this variance.
        bias, noise = -1 / freedom - 1 / (3 * freedom**2), 2 / freedom + 2 / freedom**2
        excess = max(float(logs.var(ddof=1)) - noise, TINY)
        # Tests that move together know less than their number suggests.
        prior_freedom = min((1 + (1 + 2 * excess) ** 0.5) / excess, 2 * (len(logs) - 1), 5 * freedom)
        prior = np.exp(logs.mean() - bias - 1 / prior_freedom)
    total = prior_freedom + freedom
    past_chance = (prior_freedom * prior + freedom * ratios) / total - 1
    # Within two standard errors of chance, there is none. Otherwise noise would blind a small model's charts.
    return np.where(past_chance > 2 * (2 / total) ** 0.5, _ratio(past_chance * within, size), 0), total


def _lot_yield(bad: Mask, lots: Indices) -> float:
    """From the overdispersion of the bad parts, if that is clear. They are few, so the scores say more."""
    parts, share = np.bincount(lots), float(np.clip(bad.mean(), TINY, 1 - TINY))
    squares = (np.bincount(lots, bad) - parts * share) ** 2 / parts
    excess = float(squares.sum()) / (len(parts) - 1) / (share * (1 - share)) - 1
    if excess < 3 * (2 / (len(parts) - 1)) ** 0.5:
        return 0.0
    density = NormalDist().pdf(NormalDist().inv_cdf(share))
    return min(excess * share * (1 - share) / float(parts.mean()) / density**2, MOST_LOT_YIELD)
