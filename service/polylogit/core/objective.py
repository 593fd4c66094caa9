"""The one objective that every solver minimises:

    cost = Σ weight·log(1 + exp(−sign·z)) / Σ weight  +  lambda / (2·Σ weight) · Σ coefficient²

where z = Σ coefficient·term, and the intercept, coefficient 0, is not penalised.
"""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from polylogit.core.arrays import Matrix, Vector
from polylogit.core.parts import Block, Parts
from polylogit.core.pilot import pilot_sample, telling_rows
from polylogit.core.terms import CELLS, TermMap, linear_map
from polylogit.core.threads import add_up

# exp() is taken no further out than this: beyond, it changes nothing but may overflow or go subnormal.
FAR = {np.float64: 200.0, np.float32: 60.0}
# Up to this many cells, the terms are built once and kept.
KEPT_CELLS = 2**19
WORTH_THREADS = 400_000  # nanoseconds; a shorter pass is slower for being shared
ROWS_FOR_A_TERM = 40  # A thinned Hessian takes at least this many.
WALL = 1e6  # Normal scores stay below this, even a million of them at degree 8.


def sigmoid(log_odds: Vector, out: Vector | None = None) -> Vector:
    odds_against = np.exp(np.negative(log_odds, out), out)
    probability: Vector = np.divide(1.0, np.add(odds_against, 1.0, out), out)
    return probability


class Pointwise(NamedTuple):
    """Each row's loss, and its first two derivatives in the log-odds, before weights."""

    loss: Vector
    slope: Vector
    curvature: Vector


def pointwise(log_odds: Vector, signs: Vector) -> Pointwise:
    against = np.negative(signs)
    wrongness = log_odds * against
    far = FAR[log_odds.dtype.type]
    odds = wrongness.clip(-far, far)
    np.exp(odds, out=odds)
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
    single: bool = False

    def __add__(self, other: "Sums") -> "Sums":
        hessian = None if self.hessian is None or other.hessian is None else self.hessian + other.hessian
        return Sums(self.cost + other.cost, self.gradient + other.gradient, hessian, self.wrong + other.wrong)


@dataclass(frozen=True)
class Objective:
    """`parts` hold the variables that `terms` multiplies. `outlying` is the largest term, were the scores
    standardised. A `tilt` adds tilt·coefficients to the cost.

    Two savings serve on the way to the optimum: a `single` objective works in single precision, and a
    `thinned` one takes its Hessian from the rows that tell most.
    """

    parts: Parts
    terms: TermMap
    lambda_: float
    outlying: float = 1.0
    tilt: Vector | None = None
    single: bool = False
    thinned: bool = False

    @property
    def has_walls(self) -> bool:
        """Whether some parts lie so far out that each alone can outweigh the curvature of all the rest."""
        return self.outlying > WALL

    @cached_property
    def hessian_share(self) -> float:
        """Of the rows. Thinned, a Hessian costs about as much as the gradient."""
        gradient, hessian = _row_nanoseconds(self.terms)
        share = max(ROWS_FOR_A_TERM * self.terms.size / self.parts.census.rows, 0.7 * gradient / hessian)
        return share if self.thinned and share < 0.6 else 1.0

    def nanoseconds(self, hessian: bool) -> float:
        """Roughly what a pass takes on one core."""
        gradient, second = _row_nanoseconds(self.terms)
        each = gradient + hessian * self.hessian_share * second
        return self.parts.census.rows * each * (0.6 if self.single else 1)

    @cached_property
    def _shared(self) -> list[Parts]:
        return [self.parts.shared_out(self.nanoseconds(hessian) > WORTH_THREADS) for hessian in (False, True)]

    def at(self, coefficients: Vector, hessian: bool = False) -> Sums:
        """One pass over the rows."""
        share = hessian * self.hessian_share
        sums = self._shared[hessian].total(partial(_block_sums, self.terms, coefficients, share, self.single))
        sums.single = self.single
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
        return replace(self, parts=Parts.of(pilot_sample(self.parts, self.terms.degree, size)))

    def expanded(self) -> "Objective":
        """The same objective with its terms built once, if they are few enough for that to be quicker."""
        if self.terms.degree == 1 or self.parts.census.rows * self.terms.size > KEPT_CELLS:
            return self
        terms = self.terms
        parts = self.parts.map(lambda variables: terms.expand(terms.factors(variables)))
        return replace(self, parts=Parts.of(parts.sample(KEPT_CELLS)), terms=linear_map(terms.size - 1))


def _row_nanoseconds(terms: TermMap) -> tuple[float, float]:
    """For the gradient, and for the Hessian."""
    return 10 + terms.work / 7, terms.size * (0.5 + terms.size / 45)


def _block_sums(terms: TermMap, coefficients: Vector, share: float, single: bool, block: Block) -> Sums:
    """`share` is that of the rows in the Hessian, and 0 for no Hessian."""
    rows = terms.rows_at_once
    if share:
        rows = min(rows, max(1024, int(2 * CELLS / terms.size / share)))
    return add_up(_sums(terms, coefficients, share, single, stretch) for stretch in block.split(rows))


def _sums(terms: TermMap, coefficients: Vector, share: float, single: bool, block: Block) -> Sums:
    arrays: Any = [array.astype(np.float32) for array in block[:3]] if single else block[:3]
    variables, signs, weights = arrays
    factors = terms.factors(variables)
    log_odds = terms.combine(factors, coefficients)
    loss, slope, curvature = pointwise(log_odds, signs)
    slope *= weights
    gradient, hessian = terms.correlate(factors, slope).astype(np.float64, copy=False), None
    if share:
        curvature *= weights
        if share < 1:
            rows, chance = telling_rows(variables, terms.degree, curvature, share)
            factors, curvature = factors.take(rows, 1), curvature[rows] / chance
        hessian = terms.moments(factors, curvature).astype(np.float64, copy=False)
    wrong = weights.dot((log_odds < 0) == (signs > 0))
    return Sums(float(block.weights.dot(loss)), gradient, hessian, float(wrong))
