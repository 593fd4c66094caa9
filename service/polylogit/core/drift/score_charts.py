"""The charts of each score's level and spread on each site."""

from typing import Any

import numpy as np

from polylogit.core.arrays import Matrix, Vector
from polylogit.core.drift.tally import FEWEST, NORMAL, PAIRS, READINGS, STANDARD, STEPS, TIES
from polylogit.core.drift.windows import Chart, Windows

LEAST_SHIFT = 0.4  # deviations
GROSS_SHIFT = 5.0  # deviations, which no lot excuses
LEAST_WIDENING, LEAST_NARROWING = np.log(1.5), np.log(3.0)  # of the variance
LOWER_TAIL = 1.4  # The log of a variance strays so much further down than up.
COARSE = 0.6  # A score with more ties than this can neither look stuck nor show its spread.
STUCK = 0.9  # the share of ties
MEDIAN_VARIANCE = 1.5  # times that of a mean


class ScoreCharts:
    """`latest` and `periods` are the sums by kind. In `latest`, too few readings or pairs are NaN."""

    def __init__(self, windows: Windows) -> None:
        self.windows, self.base = windows, windows.baseline
        self.latest = np.moveaxis(windows.latest(windows.sums), 2, 0)
        for count in self.latest[READINGS], self.latest[PAIRS]:
            count[count < FEWEST] = np.nan
        self.periods = np.moveaxis(windows.sums, 2, 0)
        self.z, self.t = windows.quantiles(len(self.base.level), self.base.degrees_of_freedom)
        self.usual_level = self.base.level + self._of_site(self.base.site_offset, 0)

    def _of_site(self, values: Matrix, otherwise: Vector | float) -> Matrix:
        trained = self.windows.trained
        seen = (trained >= 0)[:, None] & (self.base.site_readings[trained] >= FEWEST)
        return np.where(seen, values[trained], otherwise)

    def _level_noise(self) -> Any:
        """The variance of a window's mean and of its site's usual level. A new site may be like any other."""
        base, latest = self.base, self.latest
        variance = np.fmax(self._of_site(base.site_variance, base.variance), _step_variance(latest))
        apart = (base.site_offset**2 - base.site_variance / np.maximum(base.site_readings, 1)).mean(0)
        unseen = base.variance / base.readings + 2 * np.maximum(apart, 0)
        return variance / latest[READINGS] + self._of_site(base.site_variance / base.site_readings, unseen)

    def _level_limit(self, noise: Any, lots: Vector | float) -> Any:
        squared = self.z**2 * (noise + self.base.interaction) + self.t**2 * lots
        return np.sqrt(np.maximum(squared, LEAST_SHIFT**2 * self.base.variance))

    def shift(self) -> Chart:
        level, course = (s[NORMAL] / s[READINGS] - self.usual_level for s in (self.latest, self.periods))
        # A flag varies more as it becomes common, from lot to lot as from part to part.
        growth = np.fmax(1, (self.base.ties >= COARSE) * _step_variance(self.latest) / self.base.variance)
        noise, lots = self._level_noise(), self.base.lot_variance * growth
        return Chart("shift", level, np.sqrt(noise), self._level_limit(noise, lots), course)

    def shift_among_sites(self) -> Chart:
        """Sites that run at one time share a lot, so it cancels between them."""
        count, latest = self.periods[READINGS], self.windows.latest
        excess = self.periods[NORMAL] - count * self.usual_level.astype(count.dtype)
        line = excess.sum(1, keepdims=True) / np.maximum(count.sum(1, keepdims=True), 1)
        shared = latest(excess).sum(1, keepdims=True) / latest(count).sum(1, keepdims=True)
        level = shared + latest(excess - count * line) / self.latest[READINGS]
        noise, others = self._level_noise(), np.count_nonzero(level == level, 1, keepdims=True) - 1
        typical = np.nansum(noise, 1, keepdims=True) / (others + 1) + self.base.interaction
        noise += np.minimum(1, MEDIAN_VARIANCE / others) * typical
        effect, course = _past_median_site(level), _past_median_site(excess / count)
        return Chart("shift", effect, np.sqrt(noise), self._level_limit(noise, 0), course, among_sites=True)

    def gross_shift(self) -> Chart:
        """Normal scores end at training's edge. This sees past it, also for a score that never varied."""
        level, course = (
            (sums[STANDARD] / sums[READINGS] - self.base.mean) / np.maximum(self.base.deviation, 1)
            for sums in (self.latest, self.periods)
        )
        return Chart("shift", level, np.zeros_like(level), np.full_like(level, GROSS_SHIFT), course)

    def spread(self) -> Chart:
        """The log of the variance, past the range from successive parts of one lot to parts of any lots."""
        base = self.base
        widest = self._of_site(base.site_variance + base.lot_variance, base.variance)
        narrowest = np.minimum(base.step_variance, self._of_site(base.site_variance, np.inf))

        def departure(sums: Any) -> Any:
            variance = np.maximum(_step_variance(sums), widest / 100)
            # Near training's edge, normal scores are cut off and so look narrow.
            central = np.abs(sums[NORMAL] / sums[READINGS] - base.level) < np.sqrt(base.variance)
            ratio = variance / variance.clip(narrowest * central, widest)
            return np.where(base.ties < COARSE, np.log(ratio), np.nan)

        effect, trained = departure(self.latest), self._of_site(base.site_readings, base.readings)
        error = np.sqrt(base.kurtosis / self.latest[PAIRS] + (base.kurtosis - 1) / trained)
        limit = np.hypot(self.z * error, self.t * np.sqrt(base.lot_spread))
        up, down = np.maximum(limit, LEAST_WIDENING), np.maximum(LOWER_TAIL * limit, LEAST_NARROWING)
        return Chart("spread", effect, error, np.where(effect > 0, up, down), departure(self.periods))

    def stuck(self) -> Chart:
        """The share of readings that equal the one before."""
        effect, course = (
            np.where(self.base.ties < COARSE, sums[TIES] / sums[PAIRS], np.nan)
            for sums in (self.latest, self.periods)
        )
        chance = np.sqrt(self.base.ties)  # One lot of a coarse score may lie nearly all on one step.
        limit = chance + self.z * np.sqrt(chance * (1 - chance) / self.latest[PAIRS])
        return Chart("stuck", effect, np.zeros_like(effect), limit.clip(STUCK, 0.999), course)


def _step_variance(sums: Any) -> Any:
    return sums[STEPS] / sums[PAIRS] / 2


def _past_median_site(levels: Matrix) -> Any:
    """Of two middle sites, the one nearer to training counts, so that the site that moved is named."""
    ordered, count = np.sort(levels, 1), np.count_nonzero(levels == levels, 1, keepdims=True)
    low, high = (np.take_along_axis(ordered, place, 1) for place in ((count - 1) // 2, count // 2))
    return levels - np.clip(0, low, high)
