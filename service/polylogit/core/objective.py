"""The one objective that every solver minimises:

    cost = Σ weight·log(1 + exp(−sign·z)) / Σ weight  +  lambda / (2·Σ weight) · Σ coefficient²

where z = Σ coefficient·term, and the intercept, coefficient 0, is not penalised.
"""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from polylogit.core.arrays import Matrix, Vector
from polylogit.core.parts import Block, Parts
from polylogit.core.pilot import pilot_sample
from polylogit.core.terms import CELLS, TermMap, linear_map
from polylogit.core.threads import add_up

# exp() is taken no further out than this: beyond, it changes nothing but may overflow or go subnormal.
FAR = 200.0
# Up to this many cells, the terms are built once and kept.
KEPT_CELLS = 2**19
WORTH_THREADS = 400_000  # nanoseconds; a shorter pass is slower for being shared


def sigmoid(log_odds: Vector) -> Vector:
    probability: Vector = 1 / (1 + np.exp(-log_odds))
    return probability


class Pointwise(NamedTuple):
    """Each row's loss, and its first two derivatives in the log-odds, before weights."""

    loss: Vector
    slope: Vector
    curvature: Vector


def pointwise(log_odds: Vector, signs: Vector) -> Pointwise:
    against = np.negative(signs)
    wrongness = log_odds * against
    odds = np.minimum(wrongness, FAR)
    np.exp(np.maximum(odds, -FAR, out=odds), out=odds)
    loss = np.maximum(np.log1p(odds), wrongness, out=wrongness)
    right = np.reciprocal(odds + 1)
    wrong = np.multiply(odds, right, out=odds)
    return Pointwise(loss, np.multiply(wrong, against, out=against), np.multiply(wrong, right, out=right))


@dataclass(slots=True)
class Sums:
    """The cost, its derivatives, and the weight of the rows on the wrong side of one half."""

    cost: float
    gradient: Vector
    hessian: Matrix | None
    wrong: float

    def __add__(self, other: "Sums") -> "Sums":
        hessian = None if self.hessian is None or other.hessian is None else self.hessian + other.hessian
        return Sums(self.cost + other.cost, self.gradient + other.gradient, hessian, self.wrong + other.wrong)


@dataclass(frozen=True)
class Objective:
    """`parts` hold the variables that `terms` multiplies. A `tilt` adds tilt·coefficients to the cost."""

    parts: Parts
    terms: TermMap
    lambda_: float
    tilt: Vector | None = None

    def nanoseconds(self, hessian: bool) -> float:
        """Roughly what a pass takes on one core."""
        size = self.terms.size
        return self.parts.census.rows * (10 + self.terms.work / 7 + hessian * size * (0.5 + size / 45))

    @cached_property
    def _shared(self) -> list[Parts]:
        return [self.parts.shared_out(self.nanoseconds(hessian) > WORTH_THREADS) for hessian in (False, True)]

    def at(self, coefficients: Vector, hessian: bool = False) -> Sums:
        """One pass over the rows."""
        sums = self._shared[hessian].total(partial(_block_sums, self.terms, coefficients, hessian))
        weight, weights = self.parts.census.weight, coefficients[1:]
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
        if self.parts.census.rows <= size:
            return self
        return Objective(
            Parts.of(pilot_sample(self.parts, self.terms.degree, size)), self.terms, self.lambda_
        )

    def expanded(self) -> "Objective":
        """The same objective with its terms built once, if they are few enough for that to be quicker."""
        if self.terms.degree == 1 or self.parts.census.rows * self.terms.size > KEPT_CELLS:
            return self
        terms = self.terms
        parts = self.parts.map(lambda variables: terms.expand(terms.factors(variables)))
        return Objective(Parts.of(parts.sample(KEPT_CELLS)), linear_map(terms.size - 1), self.lambda_)


def _block_sums(terms: TermMap, coefficients: Vector, hessian: bool, block: Block) -> Sums:
    rows = max(1024, CELLS // terms.size) if hessian else terms.rows_at_once
    return add_up(_sums(terms, coefficients, hessian, stretch) for stretch in block.split(rows))


def _sums(terms: TermMap, coefficients: Vector, hessian: bool, block: Block) -> Sums:
    factors = terms.factors(block.scores)
    log_odds = terms.combine(factors, coefficients)
    loss, slope, curvature = pointwise(log_odds, block.signs)
    slope *= block.weights
    second = None
    if hessian:
        curvature *= block.weights
        rooted = terms.expand(factors) * np.sqrt(curvature, out=curvature)
        second = rooted.dot(rooted.T)
    wrong = block.weights.dot((log_odds < 0) == (block.signs > 0))
    return Sums(float(block.weights.dot(loss)), terms.correlate(factors, slope), second, float(wrong))
