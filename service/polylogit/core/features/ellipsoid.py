"""How the scores vary together: Hotelling's T², the squared Mahalanobis distance from their mean.

T² = (x − centre)' Σ⁻¹ (x − centre) = |whitening · (x − centre)|²
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from polylogit.core.arrays import Matrix, Vector

# With more features than this, their minor directions are mostly noise, and only the leading ones count.
MOST_FEATURES = 100
LEADING = 20
MANY_DIRECTIONS = 10  # From here on, single precision is quicker.


@dataclass(frozen=True)
class Ellipsoid:
    """`whitening` is [directions, features], and may have no directions.

    It and `centre` are on the scores' own scale, which `signs` gives as for `on_own_scale`.
    """

    centre: Vector
    whitening: Matrix
    signs: Vector | None = None

    @classmethod
    def without_directions(cls, centre: Vector) -> "Ellipsoid":
        return cls(centre, np.zeros((0, len(centre))))

    def centred(self, scores: Matrix) -> Matrix:
        return on_own_scale(scores, self.signs) - self.centre[:, None]

    def distance(self, scores: Matrix, rough: bool = False) -> Vector:
        """The T² of each row. If `rough`, single precision is used where it is quicker."""
        return self._from_centre(self.centred(scores), rough)

    def farthest(self, centred: Matrix) -> float:
        """The largest T² of these rows, from which the centre has been taken."""
        if not (len(self.whitening) and centred.size):
            return 0.0
        row = self._from_centre(centred, rough=True).argmax()
        return float(self._from_centre(centred[:, [row]], rough=False)[0])

    def rounding(self, low: Vector, high: Vector) -> float:
        """The most that a rough distance's root can be off by, for scores between `low` and `high`."""
        farthest = np.where(self.whitening.any(0), np.abs(self.centred(np.array([low, high]).T)).max(1), 0)
        return float(np.linalg.norm(np.abs(self.whitening) @ farthest) * (3 + len(low)) * 2.0**-23)

    @cached_property
    def _single(self) -> Any:
        suits = len(self.whitening) >= MANY_DIRECTIONS and np.abs(self.whitening).max() < 1e25
        return self.whitening.astype(np.float32) if suits else None

    def _from_centre(self, centred: Matrix, rough: bool) -> Vector:
        if rough and self._single is not None:
            return squared_length(self._single @ centred.astype(np.float32))
        return squared_length(self.whitening @ centred)


def on_own_scale(scores: Matrix, signs: Vector | None) -> Matrix:
    """Where a feature's sign is ±1 and not 0, its scores become sign·log(sign·score). This can be traced."""
    if signs is None:
        return scores
    logged = signs.nonzero()[0]
    sign, places = signs[logged, None], np.arange(len(signs))
    places[logged] = len(signs) + np.arange(len(logged))
    own: Matrix = np.concatenate([scores, sign * np.log(sign * scores[logged])])[places]
    return own


def squared_length(vectors: Matrix) -> Vector:
    length: Vector = np.einsum("ij,ij->j", vectors, vectors)
    return length


def ellipsoid_of(scores: Matrix, categories: Sequence[int], fewest: int = 2) -> Ellipsoid:
    """With under `fewest` varying scores there is no combination to speak of, and so no direction."""
    from scipy.linalg import lapack  # Serving never loads SciPy.

    features, rows = scores.shape
    centre = scores.sum(1) / rows
    varies = scores.min(1) < scores.max(1)
    varies[list(categories)] = False
    centred = scores[varies] - centre[varies, None]
    if len(centred) < fewest:
        return Ellipsoid.without_directions(centre)
    spread = np.maximum(np.sqrt(np.vecdot(centred, centred) / rows), 1e-150)
    along = np.divide(centred, spread[:, None], out=centred)
    axes = np.eye(len(centred))
    if len(centred) > MOST_FEATURES:
        axes = leading_axes(along, LEADING)
        along = axes @ along
    # Shrinkage: with few rows for each feature, new parts lie farther out than the training parts did.
    shrinkage = min(1.0, len(centred) / rows)
    covariance = along @ along.T * ((1 - shrinkage) / rows) + shrinkage * np.eye(len(axes))
    whitening = np.zeros((len(axes), features))
    whitening[:, varies] = lapack.dtrtrs(lapack.dpotrf(covariance, lower=1)[0], axes, lower=1)[0] / spread
    return Ellipsoid(centre, whitening)


def leading_axes(standard: Matrix, count: int) -> Matrix:
    """The leading principal axes, near enough, by randomized subspace iteration (Halko et al., 2009)."""
    from scipy.linalg import lapack

    axes = np.random.default_rng(0).standard_normal((len(standard), count))
    for _ in range(3):
        axes = lapack.dorgqr(*lapack.dgeqrf(standard @ (standard.T @ axes))[:2])[0]
    return axes.T
