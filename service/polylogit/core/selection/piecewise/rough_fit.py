"""The objective's minimum on the sample, to within half a unit of log-likelihood, and small changes to it.

The search makes hundreds of these fits, each a step or two from the last, and reads the covariance of
every one. So they keep their design matrix and their residuals, which the general solver does not.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from polylogit.core.arrays import Indices, Matrix, Vector
from polylogit.core.dataset import Block
from polylogit.core.loss import Pointwise
from polylogit.core.selection.leave_one_out import left_out_log_odds
from polylogit.core.selection.piecewise.sample import Sample, Term, expand
from polylogit.core.solvers.hessian import FactoredHessian

SETTLED = 0.5  # After a step that gains less, the next would gain far less than chance does.
HALVINGS = 0.5 ** np.arange(30)
LEAST_PENALTY, MOST_PENALTY = 0.01, 1e5  # Tuning goes no lower, since on separable data it would never stop.
SINGLE_TERMS = (
    300  # Single precision is twice as quick, but only double tells apart scores that nearly match.
)


@dataclass(frozen=True)
class Design:
    """The `terms`, with the intercept first, and their `values`. Those of one block share a penalty."""

    terms: list[Term]
    values: Matrix
    blocks: Indices
    penalties: Vector


class Point:
    """The cost at some coefficients: Σ weight·loss + ½ Σ penalty·coefficient²."""

    def __init__(self, sample: Sample, design: Design, coefficients: Vector) -> None:
        self.design, self.terms, self.coefficients = design, design.terms, coefficients
        self._weights = sample.weights
        self.log_odds = coefficients @ design.values
        self.each = Pointwise(self.log_odds, sample.block.signs)
        self.cost = float(sample.weights @ self.each.loss + design.penalties @ coefficients**2 / 2)

    @cached_property
    def residuals(self) -> Vector:
        """weight·(y − p)"""
        return -self._weights * self.each.slope

    @cached_property
    def curvature(self) -> Vector:
        return self._weights * self.each.curvature()

    def descent(self) -> Vector:
        return self.design.values @ self.residuals - self.design.penalties * self.coefficients


@dataclass(frozen=True)
class RoughFit:
    """R'R is the covariance of the coefficients, as it was a step before this `point`; R is `root`."""

    point: Point
    root: Matrix

    @property
    def terms(self) -> list[Term]:
        return self.point.terms

    @property
    def variances(self) -> Vector:
        variances: Vector = np.square(self.root).sum(0)
        return variances


def sandwich(values: Matrix, curvature: Vector) -> Matrix:
    """X'·diag(curvature)·X"""
    precision = np.float32 if len(values) > SINGLE_TERMS else values.dtype
    rooted = np.multiply(values, np.sqrt(curvature), dtype=precision)
    return np.asarray(rooted.dot(rooted.T), np.float64)


def factored(values: Matrix, curvature: Vector, penalties: Vector) -> FactoredHessian:
    return FactoredHessian(sandwich(values, curvature) + np.diag(penalties))


def fitted(sample: Sample, start: Point) -> RoughFit:
    """Newton's method with step halving."""
    point, design = start, start.design
    while True:
        before, hessian = point, factored(design.values, point.curvature, design.penalties)
        step = hessian.solve(point.descent())
        trials = (Point(sample, design, before.coefficients + length * step) for length in HALVINGS)
        point = next((trial for trial in trials if trial.cost <= before.cost), before)
        if not before.cost - point.cost > SETTLED:
            return RoughFit(point, hessian.inverse_root())


def intercept_only(sample: Sample) -> RoughFit:
    bad, good = np.bincount(sample.block.signs > 0, sample.weights)
    design = Design([()], np.ones((1, sample.block.rows)), np.zeros(1, np.intp), np.zeros(1))
    return fitted(sample, Point(sample, design, np.log([good / bad])))


def extended(sample: Sample, fit: RoughFit, terms: list[Term], block: int, penalty: float) -> RoughFit:
    if not terms:
        return fit
    old = fit.point.design
    design = Design(
        old.terms + terms,
        np.vstack([old.values, expand(terms, sample.variables)]),
        np.append(old.blocks, [block] * len(terms)),
        np.append(old.penalties, [penalty] * len(terms)),
    )
    return fitted(sample, Point(sample, design, np.append(fit.point.coefficients, [0] * len(terms))))


def without(sample: Sample, fit: RoughFit, at: int) -> RoughFit:
    """Refit from the quadratic model's optimum with that coefficient at 0."""
    old, coefficients, covariances = fit.point.design, fit.point.coefficients, fit.root[:, at] @ fit.root
    start = coefficients - covariances * coefficients[at] / covariances[at]
    kept = np.arange(len(start)) != at
    terms = old.terms[:at] + old.terms[at + 1 :]
    design = Design(terms, old.values[kept], old.blocks[kept], old.penalties[kept])
    return fitted(sample, Point(sample, design, start[kept]))


def retuned(sample: Sample, fit: RoughFit) -> RoughFit:
    """A step towards the most evidence (MacKay, 1992). In each block,

    penalty = Σ (1 − penalty·variance) / Σ coefficient²
    """
    old, coefficients = fit.point.design, fit.point.coefficients
    freedom = np.bincount(old.blocks[1:], (1 - old.penalties * fit.variances)[1:])
    squares = np.bincount(old.blocks[1:], coefficients[1:] ** 2)
    tuned = np.append(0, (sample.design_effect * freedom / (squares + 1e-12))[old.blocks[1:]])
    penalties = np.clip(tuned, np.minimum(old.penalties, LEAST_PENALTY), MOST_PENALTY)
    if (np.abs(penalties - old.penalties) <= 0.3 * old.penalties).all():
        return fit
    return fitted(sample, Point(sample, Design(old.terms, old.values, old.blocks, penalties), coefficients))


def left_out(sample: Sample, fit: RoughFit) -> Vector:
    """Each part's log-odds had it been left out, with the parts of its group that are like it."""
    block = Block(fit.point.design.values, sample.block.signs, sample.clustering * sample.weights)
    return left_out_log_odds(block, fit.point.coefficients, fit.root)
