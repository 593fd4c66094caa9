"""The one objective that every solver minimises:

    cost = Σ weight·log(1 + exp(−sign·z)) / Σ weight  +  lambda / (2·Σ weight) · Σ coefficient²

where z = Σ coefficient·term, and the intercept, coefficient 0, is not penalised.
"""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from polylogit.core.arrays import Precision, Vector
from polylogit.core.dataset import Block, Dataset
from polylogit.core.features.terms import TermMap, linear_map
from polylogit.core.objective.derivatives import Pass, Sums, Thinning
from polylogit.core.objective.subsampling import pilot_sample

KEPT_BYTES = 2**24  # While they stay in the cache, terms are quicker to read than to build again.
WORTH_THREADS = 400_000  # nanoseconds; a shorter pass is slower for being shared
ROWS_FOR_A_TERM = 40  # A thinned Hessian takes at least this many.
WALL = 1e6  # Normal scores stay below this, even a million of them at degree 8.


@dataclass(frozen=True)
class Objective:
    """`parts` hold the variables that `terms` multiplies. `kept` is the same rows and map in a quicker form.

    `outlying` is the largest term, were the scores standardised. A `tilt` adds tilt·coefficients to the cost.

    Two savings serve on the way to the optimum: a `single` objective works in single precision, and a
    `thinned` one takes its Hessian from the rows that tell most.
    """

    parts: Dataset
    terms: TermMap
    lambda_: float
    outlying: float = 1.0
    tilt: Vector | None = None
    single: bool = False
    thinned: bool = False
    kept: tuple[Dataset, TermMap] | None = None

    @property
    def has_walls(self) -> bool:
        """Whether some parts lie so far out that each alone can outweigh the curvature of all the rest."""
        return self.outlying > WALL

    @property
    def _precision(self) -> Precision:
        return np.float32 if self.single else np.float64

    @cached_property
    def _row_nanoseconds(self) -> tuple[float, float]:
        """For the gradient, and for the Hessian."""
        size, pace = self.terms.size, 0.6 if self.single else 1
        built = self.kept and self.terms.degree > 1
        gradient = 6 + pace * size * 0.3 if built else pace * (10 + self.terms.work / 7)
        return gradient, pace * size * (0.5 + size / 45)

    @cached_property
    def hessian_share(self) -> float:
        """Of the rows. Thinned, a Hessian costs about as much as the gradient."""
        gradient, hessian = self._row_nanoseconds
        share = max(ROWS_FOR_A_TERM * self.terms.size / self.parts.counts.rows, 0.7 * gradient / hessian)
        return share if self.thinned and share < 0.6 else 1.0

    def nanoseconds(self, hessian: bool) -> float:
        """Roughly what a pass takes on one core."""
        gradient, second = self._row_nanoseconds
        return self.parts.counts.rows * (gradient + hessian * self.hessian_share * second)

    @cached_property
    def _ways(self) -> list[tuple[Dataset, TermMap, Thinning | None]]:
        """How to make a pass without the Hessian, and with it."""
        parts, terms, variables = self.parts, self.terms, self.terms.width
        if self.kept:
            parts, terms, variables = *self.kept, terms.leading_variables
        return [
            (parts.shared_out(self.nanoseconds(bool(thinning)) > WORTH_THREADS), terms, thinning)
            for thinning in (None, Thinning(self.hessian_share, 1 + variables, self.terms.degree))
        ]

    def at(self, coefficients: Vector, hessian: bool = False) -> Sums:
        """One pass over the rows."""
        parts, terms, thinning = self._ways[hessian]
        sums = parts.total(Pass(terms, coefficients, self._precision, thinning).over)
        weight, weights = self.parts.counts.weight, coefficients[1:]
        sums.cost = (sums.cost + self.lambda_ / 2 * float(weights @ weights)) / weight
        sums.gradient[1:] += self.lambda_ * weights
        sums.gradient /= weight
        if sums.hessian is not None:
            sums.hessian.ravel()[self.terms.size + 1 :: self.terms.size + 1] += self.lambda_
            sums.hessian /= weight
        sums.wrong /= weight
        if self.tilt is not None:
            sums.cost += float(self.tilt @ coefficients)
            sums.gradient += self.tilt
        return sums

    def on_sample(self, size: int) -> "Objective":
        """An estimate of this objective from about `size` rows."""
        return replace(self, parts=Dataset.of(pilot_sample(self.parts, self.terms.degree, size)), kept=None)

    def in_double(self) -> "Objective":
        return replace(self, single=False, kept=None) if self.single else self

    def with_cached_terms(self) -> "Objective":
        """The same objective with its terms built once, if they are few enough for that to be quicker."""
        parts, cells = self.parts, self.parts.counts.rows * self.terms.size
        if self.kept or self.terms.degree == 1 or cells * self._precision().itemsize > KEPT_BYTES:
            return self
        shared = parts.shared_out(self.nanoseconds(False) > WORTH_THREADS)
        blocks = shared.total(partial(_expanded, self.terms, self._precision))
        return replace(self, kept=(Dataset(blocks, parts.counts), linear_map(self.terms.size - 1)))

    expanded = with_cached_terms


def _expanded(terms: TermMap, precision: Precision, block: Block) -> list[Block]:
    signs = block.signs.astype(precision, copy=False)
    return [Block(terms.expand(terms.factors(block.scores, precision)), signs, block.weights)]
