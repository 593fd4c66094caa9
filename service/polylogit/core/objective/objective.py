"""The one objective that every solver minimises:

    cost     = (Σ weight·log(1 + exp(−sign·z)) + lambda/2 · |w|²) / Σ weight,    z = X·w
    gradient = (X'·(weight·(p − y)) + lambda·w) / Σ weight,                      p = sigmoid(z)
    Hessian  = (X'·diag(weight·p·(1 − p))·X + lambda·I) / Σ weight

X holds the terms, and w the coefficients. y is 1 for a good part and 0 for a bad one, and sign is 2y − 1.
The intercept, coefficient 0, is not penalised. Penalty factors give each term its own multiple of lambda.
"""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from polylogit.core.arrays import Matrix, Precision, Vector
from polylogit.core.dataset import Block, Dataset
from polylogit.core.features.terms import TermMap
from polylogit.core.objective.derivatives import Pass, Subsampling, Sums
from polylogit.core.objective.subsampling import warm_start_sample

CACHED_BYTES = 2**24  # While they stay in the cache, terms are quicker to read than to build again.
SHORT_PASS = 400_000  # nanoseconds: too short to share among threads, and worth a Hessian at every step
SINGLE_TERMS = 12  # With fewer, or at degree 1, rounding the variables takes as long as it saves.
FEWEST_FOR_A_TERM, MOST_FOR_A_TERM = 40, 1000  # rows of a subsampled Hessian
HIGH_LEVERAGE = 1e6  # The terms of normal scores stay below this, even a million of them at degree 8.


@dataclass(frozen=True)
class Objective:
    """`parts` hold the variables that `terms` multiplies. `cached` holds the terms themselves.

    `largest_term` is as if the scores were standardised. A `correction` adds correction·w to the cost.
    Two approximations serve on the way to the optimum: `single` precision, and a `subsampled` Hessian.
    """

    parts: Dataset
    terms: TermMap
    lambda_: float
    largest_term: float = 1.0
    correction: Vector | None = None
    single: bool = False
    subsampled: bool = False
    cached: tuple[Dataset, TermMap] | None = None
    penalty_factors: Vector | float = 1.0

    @property
    def high_leverage(self) -> bool:
        """Whether some parts lie so far out that each alone can outweigh the curvature of all the rest."""
        return self.largest_term > HIGH_LEVERAGE

    @property
    def _precision(self) -> Precision:
        return np.float32 if self.single else np.float64

    @cached_property
    def penalties(self) -> Vector:
        penalties = np.zeros(self.terms.size)
        penalties[1:] = self.lambda_ * self.penalty_factors
        return penalties

    @cached_property
    def _row_nanoseconds(self) -> tuple[float, float]:
        """For the gradient, and for the Hessian."""
        size, pace = self.terms.size, 0.6 if self.single else 1
        built = self.cached and self.terms.degree > 1
        gradient = 6 + pace * size * 0.3 if built else pace * (10 + self.terms.work / 7)
        if self.terms.moments:
            return gradient, pace * size * (0.5 + len(self.terms.moments.few) / 25)
        unscaled = self.cached and not built  # Its Hessian must first scale the scores.
        return gradient, pace * size * ((3 if unscaled else 0.5) + size / 45)

    @cached_property
    def hessian_share(self) -> float:
        """Of the rows. Subsampled, a Hessian costs about as much as the gradient."""
        gradient, hessian = self._row_nanoseconds
        one_each = self.terms.size / self.parts.counts.rows
        share = min(max(FEWEST_FOR_A_TERM * one_each, 0.7 * gradient / hessian), MOST_FOR_A_TERM * one_each)
        return share if self.subsampled and share < 0.6 else 1.0

    def nanoseconds(self, hessian: bool) -> float:
        """Roughly what a pass takes on one core."""
        gradient, second = self._row_nanoseconds
        return self.parts.counts.rows * (gradient + hessian * self.hessian_share * second)

    @property
    def hessian_passes(self) -> float:
        """How many passes for the gradient, with Python's share of each, cost as much as a Hessian.

        It is 0 if a whole Hessian is so cheap that it pays at every step.
        """
        gradient, both, factoring = self.nanoseconds(False), self.nanoseconds(True), self.terms.size**3 / 90
        passes = (both - gradient + factoring) / (gradient + 40_000)
        return 0 if passes < 2 and self.hessian_share == 1 and both < SHORT_PASS else passes

    @cached_property
    def _ways(self) -> list[tuple[Dataset, TermMap, Subsampling | None]]:
        """How to make a pass without the Hessian, and with it."""
        parts, terms, variables = self.parts, self.terms, self.terms.width
        if self.cached:
            parts, terms, variables = *self.cached, terms.leading_variables
        return [
            (parts.shared_out(self.nanoseconds(bool(subsampling)) > SHORT_PASS), terms, subsampling)
            for subsampling in (None, Subsampling(self.hessian_share, 1 + variables, self.terms.degree))
        ]

    def at(self, coefficients: Vector, hessian: bool = False) -> Sums:
        """One pass over the rows."""
        parts, terms, subsampling = self._ways[hessian]
        sums = parts.total(Pass(terms, coefficients, self._precision, subsampling).over)
        sums = sums.penalised(coefficients, self.penalties, self.parts.counts.weight)
        if self.correction is not None:
            sums.cost += float(self.correction @ coefficients)
            sums.gradient += self.correction
        return sums

    def hessian(self, coefficients: Vector, known: Sums) -> Matrix:
        """From the `known` sums at that point, or else from a new pass."""
        hessian = self.at(coefficients, True).hessian if known.hessian is None else known.hessian
        assert hessian is not None
        return hessian

    def approximated(self, allow_single: bool) -> "Objective":
        """The same objective with the approximations that pay."""
        if self.high_leverage or self.nanoseconds(True) < SHORT_PASS / 2:
            return self
        single = allow_single and self.terms.degree > 1 and self.terms.size > SINGLE_TERMS
        return replace(self, subsampled=True, single=single)

    def on_sample(self, size: int) -> "Objective":
        """An estimate of this objective from about `size` rows."""
        return replace(
            self, parts=Dataset.of(warm_start_sample(self.parts, self.terms.degree, size)), cached=None
        )

    def in_double(self) -> "Objective":
        return replace(self, single=False, cached=None) if self.single else self

    def with_cached_terms(self) -> "Objective":
        """The same objective with its terms built once, if they are few enough for that to be quicker."""
        parts, cells = self.parts, self.parts.counts.rows * self.terms.size
        if self.cached or self.terms.degree == 1 or cells * self._precision().itemsize > CACHED_BYTES:
            return self
        shared = parts.shared_out(self.nanoseconds(True) > SHORT_PASS)  # To cut the terms would copy them.
        blocks = shared.total(partial(_terms_of, self.terms, self._precision))
        return replace(self, cached=(Dataset(blocks, parts.counts), self.terms.expanded))


def _terms_of(terms: TermMap, precision: Precision, block: Block) -> list[Block]:
    signs = block.signs.astype(precision, copy=False)
    return [Block(terms.expand(terms.factors(block.scores, precision)), signs, block.weights)]
