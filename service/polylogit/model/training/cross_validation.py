"""Validation: five refits at the chosen setting, each judged on the parts that it did not see."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from polylogit.core.arrays import Mask
from polylogit.core.dataset import Block, Dataset
from polylogit.core.decision.predictor import Predictor
from polylogit.core.features.polynomial import Polynomial
from polylogit.core.objective.objective import Objective
from polylogit.core.preprocessing.preprocessor import Preprocessor, fit_preprocessor
from polylogit.core.selection import metrics
from polylogit.core.selection.folds import FEWEST_OF_A_CLASS, folds_of
from polylogit.core.selection.held_out import Judged, judge
from polylogit.core.solvers.hessian import FactoredHessian
from polylogit.core.solvers.newton import OPTIMUM, Fit, Progress, newton, unreported
from polylogit.model.training.fitting import run_solver
from polylogit.model.vocabulary import Vocabulary
from polylogit.schemas.options import TrainOptions
from polylogit.schemas.policy import Policy
from polylogit.tables.training.training_data import TrainingData

MOST_ROWS = 100_000
MOST_CELLS = 10_000_000
# Refits start from the full fit, about terms / (8·rows) above their own optimum. To forget the held-out
# parts, they go on until only this share of terms / rows is left, and less where the cost is low.
FORGOTTEN = 3e-4


class CannotValidate(Exception):
    """These parts cannot be split; the message says why."""


@dataclass(frozen=True)
class Validated:
    """`judged` is the `sample`, each part by its fold's predictor: no limits, `out_of_range` at review."""

    method: str
    sample: Block
    judged: Judged
    folds: list[tuple[Mask, Predictor]]

    @property
    def skill(self) -> float:
        return metrics.skill(metrics.log_losses(self.judged.probability, self.sample.signs > 0), self.sample)


def refitter(
    preprocessor: Preprocessor,
    objective: Objective,
    fit: Fit,
    hessian: FactoredHessian | None,
    options: TrainOptions,
) -> Callable[[Block], tuple[Polynomial, Preprocessor]]:
    """Training again on fewer parts, with the filling, the scaling and the envelope learnt anew."""

    def refit(block: Block) -> tuple[Polynomial, Preprocessor]:
        parts, levels = Dataset.of(block), preprocessor.scaling.levels
        own = fit_preprocessor(
            parts,
            block,
            list(levels),
            standard=options.scaling == "standard",
            fills=preprocessor.fills,
            curved=objective.terms.degree > 1,
        )
        # The indicators stay as they are, even for a level that these parts lack.
        mapped = replace(own, scaling=replace(own.scaling, levels=levels))
        smaller = mapped.objective(parts, objective.terms, objective.lambda_)
        if options.solver == "gradient_descent":
            refitted = run_solver(smaller, options, unreported)
        else:
            # With every part on its right side, nothing would move a refit off what it learnt of the rest.
            start, guess = (fit.coefficients, hessian) if fit.sums.wrong else (0 * fit.coefficients, None)
            tolerance = min(1e-6, FORGOTTEN * objective.terms.size / block.rows) * min(1, 3 * fit.sums.cost)
            refitted = newton(smaller.with_cached_terms(), start, guess, max(tolerance, OPTIMUM))
        return Polynomial(mapped.scaling, objective.terms, refitted.coefficients), own

    return refit


def validate(
    data: TrainingData,
    refit: Callable[[Block], tuple[Polynomial, Preprocessor]],
    vocabulary: Vocabulary,
    progress: Progress,
) -> Validated:
    counts = data.parts.counts
    if min(counts.good, counts.bad) < FEWEST_OF_A_CLASS:
        raise CannotValidate(
            f"it needs {FEWEST_OF_A_CLASS} good and {FEWEST_OF_A_CLASS} bad parts, "
            f"and there are {counts.good:,} and {counts.bad:,}"
        )
    sample = data.parts.sample(min(MOST_ROWS, MOST_CELLS // len(vocabulary.features)))
    folds = folds_of(sample)
    if not folds:
        raise CannotValidate("it needs good and bad parts in more than one group")

    judged = Judged(np.empty(sample.rows), np.empty(sample.rows, np.intp))
    predictors, policy = [], Policy(missing="impute" if data.left_out.filled else "review")
    for number, fold in enumerate(folds):
        progress(number / len(folds))
        polynomial, preprocessor = refit(sample.take(~fold))
        predictors.append(
            Predictor(
                polynomial, vocabulary.rules(policy, preprocessor.envelope, preprocessor.scaling.levels)
            )
        )
        judged.probability[fold], judged.outcome[fold] = judge(predictors[-1], sample.take(fold))

    method = f"{len(folds)}-fold cross-validation" + ("" if sample.groups is None else " by group")
    if sample.rows < counts.rows:
        method += f" on a sample of {sample.rows:,} rows"
    return Validated(method, sample, judged, list(zip(folds, predictors, strict=True)))
