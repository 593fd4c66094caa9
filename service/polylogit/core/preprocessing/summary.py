"""One pass over the parts, for everything that the scaling and the envelope need."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import xxhash

from polylogit.core.arrays import Matrix, Vector
from polylogit.core.dataset import Block, Dataset
from polylogit.core.decision.envelope import ALL_PARTS, GOOD_PARTS
from polylogit.core.features.ellipsoid import Ellipsoid
from polylogit.core.features.strays import beyond
from polylogit.core.memory_order import by_feature, extremes

NAMED_STRAYS = 5


class Usual(NamedTuple):
    """A good part is a stray if a score is beyond `fences`, or its T² among good parts is over `distance`."""

    fences: Matrix
    distance: float


@dataclass(frozen=True, slots=True)
class Summary:
    """Moments are taken about the first ellipsoid's centre, so that a large offset costs no digits.

    `low` and `high` are [2, features]: of all parts, then of the good ones but the `strays`.
    `stray_scores` has the first few of those, each as one part's scores.
    """

    first: Vector
    second: Vector
    low: Matrix
    high: Matrix
    farthest: Vector
    levels: dict[int, Vector]
    digests: bytes
    strays: int
    stray_scores: tuple[Vector, ...]

    def __add__(self, other: "Summary") -> "Summary":
        return Summary(
            self.first + other.first,
            self.second + other.second,
            np.minimum(self.low, other.low),
            np.maximum(self.high, other.high),
            np.maximum(self.farthest, other.farthest),
            {feature: np.union1d(levels, other.levels[feature]) for feature, levels in self.levels.items()},
            self.digests + other.digests,
            self.strays + other.strays,
            (self.stray_scores + other.stray_scores)[:NAMED_STRAYS],
        )

    def moments(self, weight: float) -> tuple[Vector, Vector]:
        """How far the means lie from the centre, and the variances."""
        shift = self.first / weight
        return shift, self.second / weight - shift**2

    @property
    def data_hash(self) -> str:
        return xxhash.xxh3_128_hexdigest(self.digests)


def summarise(
    parts: Dataset, ellipsoids: Sequence[Ellipsoid], categories: Sequence[int], usual: Usual | None = None
) -> Summary:
    return parts.total(partial(_summarise, ellipsoids, categories, usual))


def _summarise(
    ellipsoids: Sequence[Ellipsoid], categories: Sequence[int], usual: Usual | None, block: Block
) -> Summary:
    scores = by_feature(block.scores)
    digest = xxhash.xxh3_128()
    for array in (scores, block.signs, block.weights):
        digest.update(np.ascontiguousarray(array).data)
    good = scores.take(np.flatnonzero(block.signs > 0), 1)
    ends, reach = _extent(good, ellipsoids[GOOD_PARTS])
    strays = good[:, :0]
    if usual and good.size and (beyond(ends.T, usual.fences).any() or not reach <= usual.distance):
        stray = beyond(good, usual.fences) | (ellipsoids[GOOD_PARTS].distance(good) > usual.distance)
        strays = good[:, stray]
        ends, reach = _extent(good[:, ~stray], ellipsoids[GOOD_PARTS])
    low, high = np.array([extremes(scores), ends]).swapaxes(0, 1)
    centred = ellipsoids[ALL_PARTS].centred(scores)
    farthest = np.array([ellipsoids[ALL_PARTS].farthest(centred), reach])
    first = centred.dot(block.weights)
    second = np.square(centred, out=centred).dot(block.weights)
    levels = {feature: np.unique(scores[feature]) for feature in categories}
    named = tuple(strays.T[:NAMED_STRAYS].copy())
    return Summary(first, second, low, high, farthest, levels, digest.digest(), strays.shape[1], named)


def _extent(scores: Matrix, ellipsoid: Ellipsoid) -> tuple[Matrix, float]:
    """The least and greatest scores, and the largest T²."""
    reach = ellipsoid.farthest(ellipsoid.centred(scores)) if len(ellipsoid.whitening) else 0.0
    return np.array(extremes(scores)), reach
