"""Strays: a few scores far beyond the rest, by more than the rest's own tails would ever reach."""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from polylogit.core.arrays import Mask, Matrix, Vector

OUTWARD = np.array([[-1.0], [1.0]])  # the way out from the low end, and from the high end
FEWEST_ROWS = 30  # Fewer say too little of their tails.
_NORMAL = NormalDist()


class Tolerance(NamedTuple):
    """A stray lies `reach` times as far from the median as the bulk does, and `gap` times as far as the next
    score in. Where the bulk's tail is h times as long as a normal one, `reach` grows by h to this `power`.
    """

    reach: float
    gap: float
    power: int


# To leave a row out changes the fit, so a million draws from Student's t or a log-normal must give no stray.
FOR_FIT = Tolerance(4, 2, 5)
# To leave one outside the envelope costs only a review.
FOR_ENVELOPE = Tolerance(2.5, 1.4, 3)


def few_of(rows: int) -> int:
    """How many of these rows can be strays. More are a population of their own."""
    return min(20, max(3, rows // 150))


def resolution(ordered: Matrix) -> Vector:
    """The smallest step between two of each feature's sorted scores, or 0 if they are all alike."""
    steps = ordered[:, 1:] - ordered[:, :-1]
    np.putmask(steps, steps == 0, np.inf)
    smallest = steps.min(1, initial=np.inf)
    return np.where(np.isfinite(smallest), smallest, 0)


def beyond(scores: Matrix, ends: Matrix) -> Mask:
    """The rows with a score outside `ends`, which is [2, features]."""
    outside: Mask = np.logical_or.reduce((scores < ends[0, :, None]) | (scores > ends[1, :, None]))
    return outside


def stray_fences(scores: Matrix, ordered: Matrix, tolerance: Tolerance, of_rows: int) -> Matrix:
    """[2, features], from a sample of `of_rows` rows without gaps, and the same scores sorted."""
    features, rows = ordered.shape
    if rows < FEWEST_ROWS:
        return np.repeat(OUTWARD * np.inf, features, 1)
    few, median, step = few_of(rows), ordered[:, rows // 2], resolution(ordered)
    # Distances from the median, [places, 2, features]: the quartile, the bulk's end, and the scores beyond.
    places = [(place, -1 - place) for place in (rows // 4, *range(few, -1, -1))]
    tails = np.abs(ordered.T[np.array(places)] - median)
    quartiles, bulk = tails[:2]
    normal = _NORMAL.inv_cdf((few + 0.5) / rows) / _NORMAL.inv_cdf(0.25)
    heaviness = np.fmax(1, bulk / (quartiles + step / 2) / normal)
    reach = tolerance.reach * (1 + 100 / rows) * heaviness**tolerance.power
    reach *= np.maximum(bulk, (bulk[0] + bulk[1]) / 2) + step
    reach[:, (quartiles[0] + quartiles[1] == 0) & (bulk[0] * bulk[1] == 0)] = np.inf  # mostly one value

    # Walk outward, and put the fence before the first score that is too far from the one before.
    allowed = max(3, few_of(of_rows) * rows // max(rows, of_rows))
    outer = tails[-1 - min(few, allowed) :]
    candidates = np.maximum(reach, tolerance.gap * outer)
    too_far = outer[1:] > candidates[:-1]
    candidates[:-1][~too_far] = np.inf
    fences: Matrix = median + OUTWARD * candidates.min(0)
    if too_far.any() and np.count_nonzero(beyond(scores, fences)) > allowed:
        return np.repeat(OUTWARD * np.inf, features, 1)
    return fences
