"""The kinds of check. Each takes the scores and the log-odds, and says where it fires.

A score that is missing or unreadable is NaN here, so that it is outside nothing. The masks have a row for
each feature that the check can name, or else one row. They are plain array expressions, which the ONNX
export traces.
"""

from dataclasses import dataclass

import numpy as np

from polylogit.core.arrays import Mask, Matrix, Vector
from polylogit.core.features.ellipsoid import Ellipsoid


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


def unseen_level(feature: int, levels: Vector, scores: Matrix, log_odds: Vector) -> Mask:
    codes = scores[feature : feature + 1]
    unseen: Mask = ~(np.isnan(codes) | np.logical_or.reduce(codes == levels[:, None]))
    return unseen


def missing(scores: Matrix, log_odds: Vector) -> Mask:
    return np.isnan(scores)


def overflow(scores: Matrix, log_odds: Vector) -> Mask:
    return ~np.isfinite(log_odds)[None]
