"""The kinds of check. Each takes the scores and the log-odds, and says where it fires.

A score that is missing or unreadable is NaN here, so that it is outside nothing. The masks have a row for
each feature that the check can name, or else one row. They are plain array expressions, which the ONNX
export traces.
"""

from dataclasses import dataclass

import numpy as np

from polylogit.core.arrays import Indices, Mask, Matrix, Vector
from polylogit.core.features.ellipsoid import Ellipsoid, squared_length


@dataclass(frozen=True)
class OutsideBox:
    """`low` and `high` are [features, 1], and inclusive. The values in `spared` pass as well."""

    low: Matrix
    high: Matrix
    spared: tuple[Matrix, ...] = ()

    def __call__(self, scores: Matrix, log_odds: Vector) -> Mask:
        outside = (scores < self.low) | (scores > self.high)
        for values in self.spared:
            outside &= scores != values
        return outside


@dataclass(frozen=True)
class OutsideEllipsoid:
    """Hotelling's T² is over `reach`."""

    ellipsoid: Ellipsoid
    reach: float

    def __call__(self, scores: Matrix, log_odds: Vector) -> Mask:
        return self.ellipsoid.distance(scores)[None] > self.reach


@dataclass(frozen=True)
class InsideGaps:
    """A score lies between two of its clusters. `low` and `high` are [gaps, 1], and `features` says whose."""

    features: Indices
    low: Matrix
    high: Matrix

    def __call__(self, scores: Matrix, log_odds: Vector) -> Mask:
        gapped = scores[self.features]
        return (gapped > self.low) & (gapped < self.high)


@dataclass(frozen=True)
class FarFromNeighbours:
    """Along the directions of `space`, the squared distance to the nearest of `points` is over `reach`."""

    space: Ellipsoid
    points: Matrix
    reach: float

    def __call__(self, scores: Matrix, log_odds: Vector) -> Mask:
        return nearest(self.points, self.space.whitening @ self.space.centred(scores))[None] > self.reach


def nearest(points: Matrix, places: Matrix) -> Vector:
    """The squared distance from each of `places` to the nearest of `points`. Both are [directions, rows]."""
    closeness = (2 * points.T) @ places
    closeness -= squared_length(points)[:, None]
    distance: Vector = squared_length(places) - np.maximum.reduce(closeness)
    return distance


def unseen_level(feature: int, levels: Vector, scores: Matrix, log_odds: Vector) -> Mask:
    codes = scores[feature : feature + 1]
    unseen: Mask = ~(np.isnan(codes) | np.logical_or.reduce(codes == levels[:, None]))
    return unseen


def missing(scores: Matrix, log_odds: Vector) -> Mask:
    return np.isnan(scores)


def overflow(scores: Matrix, log_odds: Vector) -> Mask:
    return ~np.isfinite(log_odds)[None]
