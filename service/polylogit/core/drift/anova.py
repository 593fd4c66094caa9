"""An analysis of variance of each score, by lot, by site, and by site within a lot.

A few lots say little about a variance, so each test borrows from the others: Smyth's moderation (2004).
"""

from typing import Any

import numpy as np

from polylogit.core.arrays import Indices, Matrix, Vector
from polylogit.core.drift.tally import first_of_runs

TINY = 1e-6
MOST_SITES_OF_A_LOT = 0.6  # Up to this share of them, the sites are taken to run different lots.


class Anova:
    """A cell is one lot on one site. `count`, `first` and `second` are [cells, features]: the readings, their
    sum, and that of their squares.
    """

    def __init__(
        self, count: Matrix, first: Matrix, second: Matrix, lot_of: Indices, site_of: Indices
    ) -> None:
        self._by_lot, by_site = _summer(lot_of), _summer(site_of)
        self.readings, self._lot_readings, self.site_readings = (
            count.sum(0),
            self._by_lot(count),
            by_site(count),
        )
        self._cells, self._lots, self._sites = len(count), len(self._lot_readings), len(self.site_readings)
        self.level = per(first.sum(0), self.readings)
        self.variance = np.maximum(per(second.sum(0), self.readings) - self.level**2, TINY)

        # Backfitting, since lots need not be spread evenly over the sites.
        self.site_offset = np.zeros_like(self.site_readings)
        for _ in range(3 if self._sites > 1 else 1):
            self._lot_level = per(self._by_lot(first - count * self.site_offset[site_of]), self._lot_readings)
            self.site_offset = per(by_site(first - count * self._lot_level[lot_of]), self.site_readings)
        fitted = self._lot_level[lot_of] + self.site_offset[site_of]
        self._cell_squares = per((first - count * fitted) ** 2, count).sum(0)
        self._residual = np.maximum(second - 2 * fitted * first + count * fitted**2, 0)
        unbiased = per(self.readings, self.readings - self._lots - self._sites + 1)
        self.within = np.maximum(per(self._residual.sum(0), self.readings) * unbiased, TINY)
        self.site_variance = np.maximum(per(by_site(self._residual), self.site_readings) * unbiased, TINY)

    def lot_variance(self) -> tuple[Vector, float]:
        """That of a new lot about training's mean, which is unsure too; and its degrees of freedom."""
        apart = (self._lot_level - self.level) * np.sqrt(self._lot_readings)
        squares = np.square(apart).sum(0)
        worth, size = _independence(apart / np.sqrt(squares + TINY)), self.readings / self._lots
        variance, freedom = _component(worth * squares, worth * (self._lots - 1), self.within, size)
        return variance * (1 + 1 / (worth * self._lots)), freedom

    def lot_spread(self, kurtosis: Vector) -> Vector:
        """The variance between the lots' log variances."""
        freedom = np.maximum(self._lot_readings - 1, 0)
        logs = np.log(np.maximum(per(self._by_lot(self._residual), freedom) / self.within, 0.1))
        return _component(
            (freedom * logs**2).sum(0), self._lots - 1, kurtosis - 1, self.readings / self._lots
        )[0]

    def interaction(self, lot_variance: Vector) -> Vector:
        """The variance between sites at one time, past their usual offsets."""
        of_lots = lot_variance * (self._cells <= MOST_SITES_OF_A_LOT * self._lots * self._sites)
        freedom = self._cells - self._lots - self._sites + 1
        if freedom <= 0:
            return of_lots
        return of_lots + _component(self._cell_squares, freedom, self.within, self.readings / self._cells)[0]


def per(sums: Any, counts: Any) -> Any:
    """A mean, which is 0 for no readings."""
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
    return np.where(past_chance > 2 * (2 / total) ** 0.5, per(past_chance * within, size), 0), total
