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
from polylogit.core.dataset import Block, ClassCounts, Dataset, block_rows
from polylogit.core.features.ellipsoid import squared_length
from polylogit.core.features.terms import TermMap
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
    """Trials of one map on a sample of variables. Each starts from what the one before has found."""

    def __init__(self, sample: Block, terms: TermMap, tolerance: float) -> None:
        self._sample, self._terms, self._tolerance = sample, terms, tolerance
        self._stretches = stretches(sample.rows, 2 * block_rows(terms.size))
        self._blocks = [
            block._replace(scores=terms.expand(terms.factors(block.scores)))
            for block in map(sample.take, self._stretches)
        ]
        self._parts = Dataset(self._blocks, ClassCounts.of(sample))
        self._hessian: FactoredHessian | None = None
        self._refits: dict[int, tuple[Fit, float]] = {}  # each fold's last, with its lambda

    @cached_property
    def _folds(self) -> list[tuple[Mask, Dataset]]:
        """Each fold, and the parts with no weight on it, which spares a copy of the others' terms."""
        folds = []
        for fold in folds_of(self._sample):
            weights = self._sample.weights * ~fold
            pairs = zip(self._blocks, self._stretches, strict=True)
            blocks = [block._replace(weights=weights[rows]) for block, rows in pairs]
            folds.append((fold, Dataset(blocks, replace(self._parts.counts, weight=float(weights.sum())))))
        return folds

    def start_from(self, simpler: Trial) -> Vector:
        """The coefficients that give the same polynomial as a simpler trial's."""
        known = dict(zip(((), *simpler.terms.terms), simpler.fit.coefficients, strict=True))
        return np.array([known.get(term, 0.0) for term in ((), *self._terms.terms)])

    def promising(self, start: Vector) -> bool:
        """A score test: whether any term that `start` lacks goes with its residuals by more than chance."""
        pull = Pointwise(self._log_odds(start), self._sample.signs).slope * self._sample.weights
        new = np.hstack([block.scores[start == 0] for block in self._blocks])
        new -= new.mean(1, keepdims=True)
        return bool((np.abs(new @ pull) > SIGNIFICANT * np.sqrt(np.square(new) @ np.square(pull))).any())

    def held_back(self, trial: Trial) -> float:
        """How much log-loss the penalty costs on the training parts, by one Newton step without it."""
        objective = Objective(self._parts, self._terms.expanded, 1e-9 * trial.lambda_)
        free = _restated(objective, trial.fit, trial.lambda_)
        return factored_hessian_at(objective, free).decrement(free.sums.gradient)

    def run(
        self, lambda_: float, start: Vector | Trial, *, tiny: bool = False, by_folds: bool = False
    ) -> Trial:
        """Groups always go by folds: leaving out one row would flatter a model that has learnt its lot."""
        sample, objective = self._sample, Objective(self._parts, self._terms.expanded, lambda_)
        begin = _restated(objective, start.fit, start.lambda_) if isinstance(start, Trial) else start
        fit = self._solved(objective, begin, self._hessian, tiny)
        if by_folds:  # Near separation a refit may barely move from a start that has seen the fold.
            self._refits.clear()
        if (by_folds or sample.groups is not None) and self._folds:
            self._hessian = fit.preconditioner
            log_odds = self._by_folds(objective, 0 * fit.coefficients if by_folds else fit.coefficients, tiny)
        else:
            self._hessian = factored_hessian_at(objective, fit)
            root = self._hessian.inverse_root() / math.sqrt(self._parts.counts.weight)
            log_odds = np.concatenate(
                self._parts.total(lambda some: [left_out_log_odds(some, fit.coefficients, root)])
            )
        fit = replace(fit, preconditioner=None)  # A search keeps every trial, and this is terms² numbers.
        losses = np.fmin(Pointwise(log_odds, sample.signs).loss, WORST_LOSS)
        return Trial(
            self._terms, lambda_, fit, losses, float(losses @ sample.weights) / self._parts.counts.weight
        )

    def _solved(
        self, objective: Objective, start: Vector | Fit, hessian: FactoredHessian | None, tiny: bool
    ) -> Fit:
        """Under a tiny lambda, far-out parts or an old Hessian hide what is left to gain."""
        if tiny:
            return newton(objective, start, None, CONVERGED)
        return newton(objective, start, hessian, self._tolerance)

    def _by_folds(self, objective: Objective, start: Vector, tiny: bool) -> Vector:
        log_odds = np.zeros(self._sample.rows)
        for number, (fold, parts) in enumerate(self._folds):
            rest, last = replace(objective, parts=parts), self._refits.get(number)
            begin, hessian = (_restated(rest, *last), last[0].preconditioner) if last else (start, None)
            refit = self._solved(rest, begin, hessian, tiny)
            self._refits[number] = refit, rest.lambda_
            np.putmask(log_odds, fold, self._log_odds(refit.coefficients))
        return log_odds

    def _log_odds(self, coefficients: Vector) -> Vector:
        return np.concatenate([coefficients @ block.scores for block in self._blocks])


def _restated(objective: Objective, fit: Fit, lambda_: float) -> Fit:
    """The point of a fit at `lambda_`, on this objective. That takes no pass over the rows."""
    more = np.full(objective.terms.size, (objective.lambda_ - lambda_) / objective.parts.counts.weight)
    more[0] = 0
    return Fit(fit.coefficients, fit.sums.penalised(fit.coefficients, more))


def left_out_log_odds(block: Block, coefficients: Vector, root: Matrix) -> Vector:
    """`root` is the lower triangular R with R'R = H⁻¹. Taking it in strips passes over most of its zeros."""
    log_odds = coefficients @ block.scores
    each = Pointwise(log_odds, block.signs)
    strips = (root[rows, : rows.stop] @ block.scores[: rows.stop] for rows in stretches(len(root), STRIP))
    leverage = sum(map(squared_length, strips)) * block.weights
    left_out: Vector = log_odds + each.slope * leverage / np.maximum(1 - each.curvature() * leverage, 1e-12)
    return left_out
