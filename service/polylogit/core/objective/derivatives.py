"""One pass over the rows: all that a solver learns of them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from polylogit.core.arrays import Matrix, Precision, Vector
from polylogit.core.dataset import Block
from polylogit.core.features.terms import CELLS, TermMap
from polylogit.core.loss import Pointwise
from polylogit.core.memory_order import take_rows
from polylogit.core.objective.subsampling import importance_sample
from polylogit.core.threads import add_up


@dataclass(slots=True)
class Sums:
    """The cost, its derivatives, and the weight of the rows on the wrong side of one half.

    A pass in `single` precision is never the last, so it leaves `wrong` at NaN.
    """

    cost: float
    gradient: Vector
    hessian: Matrix | None
    wrong: float
    single: bool = False

    def __add__(self, other: "Sums") -> "Sums":
        hessian = None if self.hessian is None or other.hessian is None else self.hessian + other.hessian
        cost, wrong = self.cost + other.cost, self.wrong + other.wrong
        return Sums(cost, self.gradient + other.gradient, hessian, wrong, self.single)

    def penalised(self, coefficients: Vector, penalties: Vector, weight: float = 1.0) -> "Sums":
        """With ½ Σ penalty·coefficient² added to the cost, and all divided by `weight`."""
        pull, hessian = penalties * coefficients, None
        if self.hessian is not None:
            hessian = np.divide(self.hessian, weight, order="C")
            hessian.ravel()[:: len(pull) + 1] += penalties / weight
        cost = (self.cost + float(pull.dot(coefficients)) / 2) / weight
        return Sums(cost, (self.gradient + pull) / weight, hessian, self.wrong / weight, self.single)


class Subsampling(NamedTuple):
    """A Hessian takes this `share` of the rows. The first `variables` factors show how far out each lies."""

    share: float
    variables: int
    degree: int


class Pass(NamedTuple):
    """The sums over a block at `coefficients`. Without `subsampling`, there is no Hessian."""

    terms: TermMap
    coefficients: Vector
    precision: Precision
    subsampling: Subsampling | None

    def over(self, block: Block) -> Sums:
        rows = self.terms.rows_at_once
        if self.subsampling and self.terms.degree > 1:  # The terms must be built.
            rows = min(rows, max(1024, int(2 * CELLS / self.terms.size / self.subsampling.share)))
        sums: Sums = add_up(map(self._sums, block.split(rows)))
        return sums

    def _sums(self, block: Block) -> Sums:
        terms, precision, single = self.terms, self.precision, self.precision is np.float32
        signs = block.signs.astype(precision, copy=False)
        weights = block.weights.astype(precision, copy=False)
        factors = terms.factors(block.scores, precision)
        log_odds = terms.matvec(factors, self.coefficients)
        each = Pointwise(log_odds, signs)
        gradient = terms.rmatvec(factors, each.slope * weights).astype(np.float64, copy=False)
        hessian = None
        if self.subsampling:
            (share, variables, degree), curvature = self.subsampling, each.curvature() * weights
            if share < 1:
                rows, chance = importance_sample(factors[:variables], degree, curvature, share)
                factors, curvature = take_rows(factors, rows), curvature[rows] / chance
            hessian = terms.sandwich(factors, curvature).astype(np.float64, copy=False)
        wrong = np.nan if single else weights.dot((log_odds < 0) == (signs > 0))
        return Sums(float(block.weights.dot(each.loss)), gradient, hessian, float(wrong), single)
