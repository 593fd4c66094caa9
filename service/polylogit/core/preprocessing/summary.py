"""One pass over the parts, for everything that the scaling and the envelope need."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import xxhash

from polylogit.core.arrays import Matrix, Vector
from polylogit.core.dataset import Block, Dataset
from polylogit.core.decision.envelope import ALL_PARTS, GOOD_PARTS
from polylogit.core.features.ellipsoid import Ellipsoid
from polylogit.core.memory_order import by_feature, extremes


@dataclass(frozen=True, slots=True)
class Summary:
    """Moments are taken about the first ellipsoid's centre, so that a large offset costs no digits.

    `low` and `high` are [2, features]: of all parts, then of the good ones.
    """

    first: Vector
    second: Vector
    low: Matrix
    high: Matrix
    farthest: Vector
    levels: dict[int, Vector]
    digests: bytes

    def __add__(self, other: "Summary") -> "Summary":
        return Summary(
            self.first + other.first,
            self.second + other.second,
            np.minimum(self.low, other.low),
            np.maximum(self.high, other.high),
            np.maximum(self.farthest, other.farthest),
            {feature: np.union1d(levels, other.levels[feature]) for feature, levels in self.levels.items()},
            self.digests + other.digests,
        )

    @property
    def data_hash(self) -> str:
        return xxhash.xxh3_128_hexdigest(self.digests)


def summarise(parts: Dataset, ellipsoids: Sequence[Ellipsoid], categories: Sequence[int]) -> Summary:
    return parts.total(partial(_summarise, ellipsoids, categories))


def _summarise(ellipsoids: Sequence[Ellipsoid], categories: Sequence[int], block: Block) -> Summary:
    scores = by_feature(block.scores)
    digest = xxhash.xxh3_128()
    for array in (scores, block.signs, block.weights):
        digest.update(np.ascontiguousarray(array).data)
    good = scores.take(np.flatnonzero(block.signs > 0), 1)
    low, high = map(np.array, zip(extremes(scores), extremes(good), strict=True))
    if len(ellipsoids[GOOD_PARTS].whitening):
        good -= ellipsoids[GOOD_PARTS].centre[:, None]
    centred = scores - ellipsoids[ALL_PARTS].centre[:, None]
    farthest = np.array([ellipsoids[ALL_PARTS].farthest(centred), ellipsoids[GOOD_PARTS].farthest(good)])
    first = centred.dot(block.weights)
    second = np.square(centred, out=centred).dot(block.weights)
    levels = {feature: np.unique(scores[feature]) for feature in categories}
    return Summary(first, second, low, high, farthest, levels, digest.digest())
