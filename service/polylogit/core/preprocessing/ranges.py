"""Each score's own scale, and how far beyond the good parts a score may lie on it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from polylogit.core.arrays import Mask, Matrix, Vector
from polylogit.core.dataset import Block
from polylogit.core.features.ellipsoid import on_own_scale
from polylogit.core.features.outliers import OVERLOAD
from polylogit.core.features.strays import (
    FEWEST_ROWS,
    FOR_ENVELOPE,
    OUTWARD,
    beyond,
    few_of,
    resolution,
    stray_fences,
)

SKEW = 1.5  # One tail must be this many times as long as the other, for the scale to be logarithmic,
FOLD = 3.0  # and the scores must differ by this factor. It is also the most that a margin may multiply by.
HEAVY = 8.0  # Quartiles from the median to an end: 5.4 deviations of a normal score.
LIGHT_STRETCH, MOST_STRETCH = 2.5, 10.0  # times a margin, at a light tail and at a heavy one
SHORTEST_RUN, RUN_BY_CHANCE = 5, 1e-3
MOST_OUTSIDE = 0.003  # of new good parts; margins at heavy tails widen until no more would be out of range


@dataclass(frozen=True)
class Spread:
    """A sample of the good parts, on each score's own scale and with each stray score put at the median.

    `ordered` is `scores`, sorted. `signs` is as for `on_own_scale`. `fences` is in the scores' own units.
    """

    scores: Matrix
    ordered: Matrix
    signs: Vector | None
    fences: Matrix

    def in_units(self, own: Matrix) -> Matrix:
        """From the own scale back to scores, for [..., features]."""
        return _in_units(own, self.signs)

    def bounds(self, ends: Matrix) -> Matrix:
        """[2, features]: the least and greatest scores in range, if those of the good parts are `ends`."""
        own, step = on_own_scale(ends.T, self.signs).T, resolution(self.ordered)
        margins, stretch = self._margins(own, step), self._stretch(own, step)
        if self.signs is None:
            return np.asarray(own + OUTWARD * margins * stretch)
        return self.in_units(
            own + OUTWARD * np.where(self.signs, margins + np.log(stretch), margins * stretch)
        )

    def _margins(self, ends: Matrix, step: Vector) -> Matrix:
        """As far again as from the median to each end, or half as far on a logarithmic scale.

        Few rows, or coarse steps, may put the median at an end by chance.
        """
        rows, width = self.ordered.shape[1], ends[1] - ends[0]
        least = np.minimum(width / 2, np.maximum(3 * step, 15 * width / rows))
        margins: Matrix = np.maximum(np.abs(ends - self.ordered[:, rows // 2]), least)
        if self.signs is None:
            return margins
        most = np.where(OUTWARD * self.signs > 0, math.log(FOLD), np.inf)
        return np.where(self.signs, np.minimum(margins / 2, most), margins)

    def _stretch(self, ends: Matrix, step: Vector) -> Matrix | float:
        """Among many heavy tails some score is always far out. Leaving each row out shows by how much."""
        rows = self.ordered.shape[1]
        if rows < FEWEST_ROWS:
            return 1.0
        outermost, others = self.ordered[:, [0, -1]].T, self.ordered[:, [1, -2]].T
        beyond_others, margins = np.abs(outermost - others), self._margins(others, step)
        needed = beyond_others / margins
        if self.signs is not None:
            needed = np.where(self.signs, np.exp(beyond_others - margins), needed)
        needed[~np.isfinite(needed)] = 0
        allowed = int(MOST_OUTSIDE * rows)
        if np.count_nonzero(needed > 1) <= allowed:
            return 1.0
        by_row = np.ones(rows)
        np.maximum.at(by_row, np.array([self.scores.argmin(1), self.scores.argmax(1)]), needed)
        median, quartiles = self.ordered[:, rows // 2], self.ordered[:, [rows // 4, -1 - rows // 4]].T
        heavy = np.abs(ends - median) > HEAVY * np.abs(quartiles - median)
        stretch = min(np.sort(by_row)[-1 - allowed], MOST_STRETCH)
        # Some tails only look light, as their far scores have yet to come.
        return np.where(heavy, stretch, min(stretch, LIGHT_STRETCH))


def frontier_of(sample: Block, ends: Matrix, bounds: Matrix, categories: Sequence[int]) -> Matrix | None:
    """The `bounds`, cut short where a run of bad parts lies past the good parts' `ends`, if any does."""
    bad, frontier = sample.scores.compress(sample.signs < 0, 1), bounds.copy()
    bad_share = min(max(bad.shape[1] / sample.rows, 0.01), 0.99)
    run = max(SHORTEST_RUN, math.ceil(math.log(RUN_BY_CHANCE) / math.log(bad_share)))
    for side, outward in enumerate((-1, 1)):
        past = bad < ends[0, :, None] if side == 0 else bad > ends[1, :, None]
        for feature in np.flatnonzero(np.add.reduce(past, 1) >= run).tolist():
            last = np.partition(outward * bad[feature, past[feature]], run - 1)[run - 1]
            frontier[side, feature] = outward * min(last, outward * bounds[side, feature])
    if np.array_equal(frontier, bounds):
        return None
    frontier[:, list(categories)] = OUTWARD * OVERLOAD
    return frontier


def spread_of(good: Matrix, categories: Sequence[int], of_rows: int) -> Spread:
    """From a sample of `of_rows` good parts, without gaps."""
    ordered = np.sort(good, 1)
    signs = _signs(good, ordered, categories)
    if signs is None:
        fences = stray_fences(good, ordered, FOR_ENVELOPE, of_rows)
    else:
        # A score on the wrong side of zero has no logarithm, and is always a stray.
        good = _without(good, (signs[:, None] != 0) & (signs[:, None] * good <= 0), ordered)
        good = on_own_scale(good, signs)
        ordered = np.sort(good, 1)
        fences = stray_fences(good, ordered, FOR_ENVELOPE, of_rows)
        fences = np.where(signs, fences.clip(-700, 700), fences)
    fences[:, list(categories)] = OUTWARD * np.inf
    if beyond(ordered[:, [0, -1]], fences).any():
        good = _without(good, (good < fences[0, :, None]) | (good > fences[1, :, None]), ordered)
        ordered = np.sort(good, 1)
    return Spread(good, ordered, signs, _in_units(fences, signs))


def _in_units(own: Matrix, signs: Vector | None) -> Matrix:
    return own if signs is None else np.where(signs, signs * np.exp((signs * own).clip(-700, 700)), own)


def _without(scores: Matrix, strays: Mask, ordered: Matrix) -> Matrix:
    return np.where(strays, ordered[:, ordered.shape[1] // 2, None], scores)


def _signs(scores: Matrix, ordered: Matrix, categories: Sequence[int]) -> Vector | None:
    """+1 or −1 for each feature that keeps to one side of zero and trails away from it, as a leakage does."""
    rows, few = ordered.shape[1], few_of(ordered.shape[1])
    if rows < FEWEST_ROWS:
        return None
    low, median, high = ordered[:, [few, rows // 2, -1 - few]].T
    signs = np.sign(median)
    near, far = np.minimum(signs * low, signs * high), np.maximum(signs * low, signs * high)
    skewed = (near > 0) & (far > FOLD * near) & (far - signs * median > SKEW * (signs * median - near))
    skewed[list(categories)] = False
    if not skewed.any():
        return None
    sizes = signs[skewed, None] * scores[skewed]
    crossing, smallest = sizes <= 0, np.where(sizes > 0, sizes, np.inf).min(1)
    # Scores that thin out towards zero cross it only as strays; others do so by noise or by rounding.
    by_strays = (smallest > near[skewed] / 10) & (np.count_nonzero(crossing.any(0)) <= few)
    skewed[skewed] = (~crossing.any(1) | by_strays) & (smallest > 1.5 * resolution(ordered[skewed]))
    return np.where(skewed, signs, 0.0) if skewed.any() else None
