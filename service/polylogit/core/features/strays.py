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
    no_fences = np.repeat(OUTWARD * np.inf, features, 1)
    if rows < FEWEST_ROWS:
        return no_fences
    few, median, step = few_of(rows), ordered[:, rows // 2], resolution(ordered)
    # Distances from the median, [2, features, 1 + few]: the end of the bulk, then the scores beyond it.
    tails = np.abs(np.array([ordered[:, few::-1], ordered[:, -1 - few :]]) - median[:, None])
    bulk, quartiles = tails[..., 0], np.abs(ordered[:, [rows // 4, -1 - rows // 4]].T - median)
    normal = _NORMAL.inv_cdf((few + 0.5) / rows) / _NORMAL.inv_cdf(0.25)
    heaviness = np.fmax(1, bulk / (quartiles + step / 2) / normal)
    reach = tolerance.reach * (1 + 100 / rows) * heaviness**tolerance.power
    reach *= np.maximum(bulk, (bulk[0] + bulk[1]) / 2) + step

    # Walk outward, and put the fence before the first score that is too far from the one before.
    allowed = max(3, few_of(of_rows) * rows // max(rows, of_rows))
    candidates = np.maximum(reach[..., None], tolerance.gap * tails[..., -1 - min(few, allowed) :])
    too_far = tails[..., -min(few, allowed) :] > candidates[..., :-1]
    fences = np.minimum(candidates[..., -1], np.where(too_far, candidates[..., :-1], np.inf).min(2))
    mostly_one_value = (quartiles[0] + quartiles[1] == 0) & (bulk[0] * bulk[1] == 0)
    fences = np.where(mostly_one_value, no_fences, median + OUTWARD * fences)
    if too_far.any() and np.count_nonzero(beyond(scores, fences)) > allowed:
        return no_fences
    return fences
