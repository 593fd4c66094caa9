"""Outliers: overload codes and sentinels that are no measurement, and strays.

Multiples of the spread would not do: many real columns are mostly one value, or have heavy tails.
"""

from dataclasses import dataclass

import numpy as np

from polylogit.core.arrays import Mask, Matrix, Vector
from polylogit.core.features.strays import FOR_FIT, stray_fences

OVERLOAD = 1e30
GAP_TO_SPAN = 100
FEWEST_DISTINCT = 10
# ±999, ±9999.9 and the like, in double and in single precision.
_NINES = np.array([float("9" * whole + "." + "9" * part) for whole in range(3, 13) for part in range(7)])
NINES = np.union1d(_NINES, _NINES[_NINES < 1e6].astype(np.float32))


def _suspect(scores: Vector) -> Mask:
    """All nines, an overload, or no number."""
    size = np.abs(scores)
    suspect: Mask = (NINES.take(NINES.searchsorted(size), mode="clip") == size) | ~(size < OVERLOAD)
    return suspect


@dataclass(frozen=True)
class Fences:
    """Each is [2, features], low then high. Any value beyond `far` is an outlier, and nines beyond `near`."""

    near: Matrix
    far: Matrix

    def clear(self, low: Vector, high: Vector) -> Mask:
        """The features whose least and greatest scores show that they have no gap and no outlier."""
        inner_low, inner_high = np.maximum(self.near[0], self.far[0]), np.minimum(self.near[1], self.far[1])
        clear: Mask = (low >= inner_low) & (high <= inner_high)
        return clear

    def outliers(self, feature: int, scores: Vector) -> Mask:
        far = (scores < self.far[0, feature]) | (scores > self.far[1, feature])
        beyond = (scores < self.near[0, feature]) | (scores > self.near[1, feature])
        beyond[beyond] = _suspect(scores[beyond])
        outliers: Mask = (far | beyond) & np.isfinite(scores)
        return outliers


def fences_of(
    scores: Matrix, good: Mask | None = None, of_rows: int = 0, spared: Mask | None = None
) -> Fences:
    """From a sample of `of_rows` rows, as [features, rows], that may hold gaps.

    If `good` marks some of its rows, the fences are for such rows alone, and keep strays out too,
    except in the features that are `spared`.
    """
    if good is None or not good.any():
        return _code_fences(np.sort(scores, 1))
    scores = scores.compress(good, 1)
    ordered = np.sort(scores, 1)
    fences = _code_fences(ordered)
    for feature in np.flatnonzero(~fences.clear(ordered[:, 0], ordered[:, -1])).tolist():
        sound = np.isfinite(scores[feature]) & ~fences.outliers(feature, scores[feature])
        scores[feature, ~sound] = np.median(scores[feature, sound]) if sound.any() else 0
        ordered[feature] = np.sort(scores[feature])
    strays = stray_fences(scores, ordered, FOR_FIT, of_rows or len(good))
    low, high = strays if spared is None else np.where(spared, fences.far, strays)
    return Fences(fences.near, np.array([np.maximum(fences.far[0], low), np.minimum(fences.far[1], high)]))


def _code_fences(ordered: Matrix) -> Fences:
    low, high = ordered[:, 0].copy(), ordered[:, -1].copy()
    rows = ordered.shape[1]
    middle = ordered[:, 3 * rows // 4] - ordered[:, rows // 4]
    # Nearly every column is plainly tame, and needs no closer look.
    tame = (high - low < GAP_TO_SPAN * middle) & ~_suspect(low) & ~_suspect(high)
    many = np.count_nonzero(ordered[:, 1:] > ordered[:, :-1], 1) >= FEWEST_DISTINCT - 1
    for feature in np.flatnonzero(~tame):
        low[feature], high[feature], many[feature] = _tame_range(ordered[feature])
    span, ends, outward = high - low, np.array([low, high]), np.array([[-1.0], [1.0]])
    far = ends + outward * np.where(many, GAP_TO_SPAN * span, np.inf)
    most = np.nextafter(OVERLOAD, 0)
    return Fences(ends + outward * span, np.minimum(np.maximum(far, -most), most))


def _tame_range(ordered: Vector) -> tuple[float, float, bool]:
    """The range of the values that are no outliers, and whether they are varied enough for the gap rule."""
    ordered = ordered[np.abs(ordered) < OVERLOAD]
    nines = _suspect(ordered)
    values = ordered if nines.all() else ordered[~nines]
    if not len(values):
        return -OVERLOAD, OVERLOAD, False
    distinct, counts = np.unique(values, return_counts=True)
    # Grow a range outward from the median, and stop at the first gap that dwarfs it.
    outward = np.argsort(np.abs(distinct - values[len(values) // 2]), kind="stable")
    low, high = np.minimum.accumulate(distinct[outward]), np.maximum.accumulate(distinct[outward])
    span, inside = high - low, np.cumsum(counts[outward])
    taken = np.arange(1, len(distinct) + 1)
    # Many different values far out are a second population, such as shorted parts, and no code.
    few_beyond = (inside >= 0.9 * len(values)) | (len(distinct) - taken < FEWEST_DISTINCT)
    gap = np.append(np.diff(span), np.inf)
    stop = int(
        np.argmax((gap > GAP_TO_SPAN * span) & few_beyond & (taken >= min(FEWEST_DISTINCT, taken[-1])))
    )
    return float(low[stop]), float(high[stop]), stop + 1 >= FEWEST_DISTINCT
