"""Approximate leave-one-out (ALO): the loss of one map at one lambda, on parts that it did not see.

One Newton step from the full fit gives each row's log-odds had it been left out,

    z' = z + weight·slope·h / (1 − weight·curvature·h),    h = term' H⁻¹ term,

so a trial costs one warm-started fit, where cross-validation costs five. See Rahnama Rad and Maleki (2020).
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from polylogit.core.arrays import Mask, Matrix, Vector
from polylogit.core.dataset import Block, Dataset
from polylogit.core.features.ellipsoid import squared_length
from polylogit.core.features.terms import TermMap, linear_map
from polylogit.core.loss import Pointwise
from polylogit.core.objective.objective import Objective
from polylogit.core.selection.folds import folds_of
from polylogit.core.solvers.hessian import FactoredHessian
from polylogit.core.solvers.newton import CONVERGED, Fit, factored_hessian_at, newton
from polylogit.core.threads import stretches

WORST_LOSS = -math.log(1e-6)  # so that no single far-out part picks the model
# A term's score statistic must pass this to be more than the largest of a thousand by chance.
SIGNIFICANT = 4.5
STRIP = 200  # terms: enough for a matrix product to run at full speed


@dataclass(frozen=True)
class Trial:
    """A fit, and each part's held-out loss."""

    terms: TermMap
    lambda_: float
    fit: Fit
    losses: Vector
    log_loss: float


class Trials:
    """Trials of one map on a sample of variables."""

    def __init__(self, sample: Block, terms: TermMap, tolerance: float) -> None:
        self._block = sample._replace(scores=terms.expand(terms.factors(sample.scores)))
        self._terms, self._linear, self._tolerance = terms, linear_map(terms.size - 1), tolerance
        self._parts = Dataset.of(self._block)
        self._hessian: FactoredHessian | None = None

    @cached_property
    def _folds(self) -> list[Mask]:
        return folds_of(self._block)

    def start_from(self, simpler: Trial) -> Vector:
        """The coefficients that give the same polynomial as a simpler trial's."""
        known = dict(zip(((), *simpler.terms.terms), simpler.fit.coefficients, strict=True))
        return np.array([known.get(term, 0.0) for term in ((), *self._terms.terms)])

    def promising(self, start: Vector) -> bool:
        """A score test: whether any term that `start` lacks goes with its residuals by more than chance."""
        block = self._block
        pull = Pointwise(start @ block.scores, block.signs).slope * block.weights
        new = block.scores[start == 0]
        new -= new.mean(1, keepdims=True)
        return bool((np.abs(new @ pull) > SIGNIFICANT * np.sqrt(np.square(new) @ np.square(pull))).any())

    def held_back(self, trial: Trial) -> float:
        """How much log-loss the penalty costs on the training parts, by one Newton step without it."""
        objective = Objective(self._parts, self._linear, trial.lambda_)
        hessian = objective.hessian(trial.fit.coefficients, trial.fit.sums)
        penalty = np.full(len(hessian), trial.lambda_ / self._parts.counts.weight)
        penalty[0] = 0
        pull = penalty * trial.fit.coefficients - trial.fit.sums.gradient
        return FactoredHessian(hessian - np.diag(penalty * (1 - 1e-9))).decrement(pull)

    def run(self, lambda_: float, start: Vector, *, tiny: bool = False, by_folds: bool = False) -> Trial:
        """Groups always go by folds: leaving out one row would flatter a model that has learnt its lot."""
        block, objective = self._block, Objective(self._parts, self._linear, lambda_)
        # Under a tiny lambda, far-out parts make the first steps look as if nothing were left to gain.
        tolerance = CONVERGED if tiny else self._tolerance
        fit = newton(objective, start, self._hessian, tolerance)
        if (by_folds or block.groups is not None) and self._folds:
            log_odds = np.zeros(block.rows)
            for fold in self._folds:
                rest = Objective(Dataset.of(block.take(~fold)), self._linear, lambda_)
                # Near separation a refit may barely move from a start that has seen the fold.
                begin = np.zeros_like(start) if by_folds else fit.coefficients
                log_odds[fold] = newton(rest, begin, None, tolerance).coefficients @ block.scores[:, fold]
        else:
            self._hessian = factored_hessian_at(objective, fit)
            root = self._hessian.inverse_root() / math.sqrt(self._parts.counts.weight)
            log_odds = np.concatenate(
                self._parts.total(lambda some: [left_out_log_odds(some, fit.coefficients, root)])
            )
        fit = replace(fit, preconditioner=None)  # A search keeps every trial, and this is terms² numbers.
        losses = np.fmin(Pointwise(log_odds, block.signs).loss, WORST_LOSS)
        return Trial(
            self._terms, lambda_, fit, losses, float(losses @ block.weights) / self._parts.counts.weight
        )


def left_out_log_odds(block: Block, coefficients: Vector, root: Matrix) -> Vector:
    """`root` is the lower triangular R with R'R = H⁻¹. Taking it in strips passes over most of its zeros."""
    log_odds = coefficients @ block.scores
    each = Pointwise(log_odds, block.signs)
    strips = (root[rows, : rows.stop] @ block.scores[: rows.stop] for rows in stretches(len(root), STRIP))
    leverage = sum(map(squared_length, strips)) * block.weights
    left_out: Vector = log_odds + each.slope * leverage / np.maximum(1 - each.curvature() * leverage, 1e-12)
    return left_out
