"""Monotone transforms, which bring a skewed or far-reaching score close to a normal one."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from polylogit.core.arrays import Indices, Matrix, Vector

NORMAL_SCORES = np.linspace(-2.5, 2.5, 11)  # where a transform has its knots
QUANTILE_ROWS = 4000  # leaves 25 rows beyond each outer knot
REACH = 6.0  # No normal score lies farther out, so no transformed one does.
SKEW = 1.5  # A score is skewed if one tail is this many times as long as the other.
LIGHT_TAIL = 3.0  # deviations, within which the outer knots of a score with normal tails lie
FEW_ROWS = 48  # Up to here, one call of np.interp for each feature takes longer than all their segments.


@dataclass(frozen=True)
class Transform:
    """Linear between `knots`, where it has `values`, and constant beyond the outer ones. Both rise."""

    knots: Vector
    values: Vector

    def __call__(self, scores: Vector) -> Vector:
        transformed: Vector = np.interp(scores, self.knots, self.values)
        return transformed


class Segments:
    """One transform for each row of the scores, as first value + Σ slope·(clip(score, from, to) − from)."""

    def __init__(self, transforms: Sequence[Transform]) -> None:
        self._transforms = transforms
        self._first = np.array([[transform.values[0]] for transform in transforms])
        most = max(len(transform.knots) for transform in transforms) - 1
        self._from, self._to, self._slopes = np.zeros((3, most, len(transforms), 1))
        for row, transform in enumerate(transforms):
            own = slice(len(transform.knots) - 1), row, 0
            self._from[own], self._to[own] = transform.knots[:-1], transform.knots[1:]
            self._slopes[own] = np.diff(transform.values) / np.diff(transform.knots)

    def summed(self, scores: Matrix) -> Matrix:
        along = np.minimum(np.maximum(scores[None], self._from), self._to) - self._from
        transformed: Matrix = self._first + np.add.reduce(along * self._slopes)
        return transformed

    def __call__(self, scores: Matrix) -> Matrix:
        if scores.shape[1] <= FEW_ROWS:
            return self.summed(scores)
        return np.concatenate([each(scores[row : row + 1]) for row, each in enumerate(self._transforms)])


def fit_transforms(typical: Matrix, low: Vector, high: Vector) -> tuple[Vector, Vector, dict[int, Transform]]:
    """Each score's centre and scale, and a transform for those that need one. Labels play no part.

    `low` and `high` are the extremes over all the rows. A score with two values becomes 0 and 1.
    """
    from scipy.special import ndtr

    ordered = np.sort(typical, 1)
    places = (ndtr(NORMAL_SCORES) * ordered.shape[1]).astype(int)
    centre, scale = ordered.mean(1), ordered.std(1)
    far_left, left, middle, right, far_right = ordered[:, places[1::2]].T  # at −2, −1, 0, 1 and 2
    tails = np.array([middle - far_left, far_right - middle])
    symmetric = tails.max(0) < SKEW * tails.min(0)
    robust = (right - left) / 2
    near = np.maximum(high - centre, centre - low) < REACH * np.minimum(scale, robust)
    light_tails = np.abs(ordered[:, places[[0, -1]]].T - middle).max(0) < LIGHT_TAIL * robust
    two_valued = ((ordered == low[:, None]) | (ordered == high[:, None])).all(1)
    transforms, ends = {}, np.array([-REACH, REACH])
    for feature in np.flatnonzero(~(two_valued | (symmetric & near))).tolist():
        if (
            symmetric[feature] and light_tails[feature]
        ):  # Well behaved but for a few parts, which it pulls in.
            transforms[feature] = Transform(middle[feature] + robust[feature] * ends, ends)
        else:
            transforms[feature] = _onto_normal_scores(ordered[feature], places, low[feature], high[feature])
    scale = np.where(two_valued, high - low, scale)
    scale[~(scale > 0)] = 1
    # Four figures of the scale are plenty, and keep the formula short.
    decimals = (3 - np.floor(np.log10(scale))).astype(int).tolist()
    rounded = [list(map(round, values.tolist(), decimals)) for values in (centre, scale)]
    centre, scale = np.where(two_valued, [low, scale], rounded)
    return centre, scale, transforms


def _onto_normal_scores(ordered: Vector, places: Indices, low: float, high: float) -> Transform:
    from scipy.special import ndtri

    # A gap that is most of its segment gets a knot on each side, or the scores beside it would be flattened.
    widths = np.repeat(np.diff(ordered[places]), np.diff(places))
    gaps = places[0] + np.flatnonzero(2 * np.diff(ordered[places[0] : places[-1] + 1]) > widths)
    knots = np.unique(ordered[np.concatenate([places, gaps, gaps + 1])])
    if len(knots) == 1:
        knots = np.unique([low, *knots, high])
    rows = len(ordered)
    midranks = (ordered.searchsorted(knots, "left") + ordered.searchsorted(knots, "right") + 1) / 2
    values = ndtri(midranks / (rows + 1))
    # Logarithmic tails: each further unit is e times as long as the last, from the outer segment's slope on.
    steps = np.arange(1.0, REACH - NORMAL_SCORES[-1])
    lengths = np.diff(knots)[[0, -1], None] / np.diff(values)[[0, -1], None] * np.expm1(steps)
    knots = np.concatenate([knots[0] - lengths[0, ::-1], knots, knots[-1] + lengths[1]])
    values = np.concatenate([values[0] - steps[::-1], values, values[-1] + steps])
    knots, distinct = np.unique(knots, return_index=True)  # A tail may be shorter than a knot's last digit.
    return Transform(knots, values[distinct].round(5))
