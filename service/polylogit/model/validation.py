"""Validation: five refits at the chosen setting, each judged on the parts that it did not see."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from polylogit.core import quality
from polylogit.core.curvature import Curvature
from polylogit.core.folds import FEWEST_OF_A_CLASS, folds_of
from polylogit.core.frame import Frame, frame_of
from polylogit.core.newton import OPTIMUM, Fit, Progress, newton, unreported
from polylogit.core.objective import Objective
from polylogit.core.parts import Block, Parts
from polylogit.core.policy import REVIEW
from polylogit.core.polynomial import Polynomial
from polylogit.core.predictor import Predictor, reason_names
from polylogit.model import report
from polylogit.model.fitting import run_solver
from polylogit.model.vocabulary import Vocabulary
from polylogit.schemas.card import Validation
from polylogit.schemas.options import TrainOptions
from polylogit.schemas.policy import Policy
from polylogit.tables.history import History

MOST_ROWS = 100_000
MOST_CELLS = 10_000_000
EXACT_ROWS = 2000  # of each class, whose probabilities are stored one by one
# Refits start from the full fit, about terms / (8·rows) above their own optimum. To forget the held-out
# parts, they go on until only this share of terms / rows is left, and less where the cost is low.
FORGOTTEN = 3e-4


class CannotValidate(Exception):
    """These parts cannot be split; the message says why."""


@dataclass(frozen=True)
class Validated:
    validation: Validation
    classes: report.Classes
    skill: float
    warnings: list[str]


def refitter(
    frame: Frame, objective: Objective, fit: Fit, curvature: Curvature | None, options: TrainOptions
) -> Callable[[Block], tuple[Polynomial, Frame]]:
    """Training again on fewer parts, with the filling, the scaling and the envelope learnt anew."""

    def refit(block: Block) -> tuple[Polynomial, Frame]:
        parts, levels = Parts.of(block), frame.scaling.levels
        own = frame_of(
            parts,
            block,
            list(levels),
            standard=options.scaling == "standard",
            fills=frame.fills,
            curved=objective.terms.degree > 1,
        )
        # The indicators stay as they are, even for a level that these parts lack.
        mapped = replace(own, scaling=replace(own.scaling, levels=levels))
        smaller = mapped.objective(parts, objective.terms, objective.lambda_)
        if options.solver == "gradient_descent":
            refitted = run_solver(smaller, options, unreported)
        else:
            # With every part on its right side, nothing would move a refit off what it learnt of the rest.
            start, guess = (fit.coefficients, curvature) if fit.sums.wrong else (0 * fit.coefficients, None)
            tolerance = min(1e-6, FORGOTTEN * objective.terms.size / block.rows) * min(1, 3 * fit.sums.cost)
            refitted = newton(smaller.expanded(), start, guess, max(tolerance, OPTIMUM))
        return Polynomial(mapped.scaling, objective.terms, refitted.coefficients), own

    return refit


def validate(
    history: History,
    refit: Callable[[Block], tuple[Polynomial, Frame]],
    vocabulary: Vocabulary,
    policy: Policy,
    progress: Progress,
) -> Validated:
    census = history.parts.census
    if min(census.good, census.bad) < FEWEST_OF_A_CLASS:
        raise CannotValidate(
            f"it needs {FEWEST_OF_A_CLASS} good and {FEWEST_OF_A_CLASS} bad parts, "
            f"and there are {census.good:,} and {census.bad:,}"
        )
    sample = history.parts.sample(min(MOST_ROWS, MOST_CELLS // len(vocabulary.features)))
    folds = folds_of(sample)
    if not folds:
        raise CannotValidate("it needs good and bad parts in more than one group")

    judged = quality.Judged(np.empty(sample.rows), np.empty(sample.rows, np.intp))
    predictors = []
    for number, fold in enumerate(folds):
        progress(number / len(folds))
        polynomial, frame = refit(sample.take(~fold))
        predictors.append(
            Predictor(polynomial, vocabulary.rules(policy, frame.envelope, frame.scaling.levels))
        )
        judged.probability[fold], judged.outcome[fold] = quality.judge(predictors[-1], sample.take(fold))

    method = f"{len(folds)}-fold cross-validation" + ("" if sample.groups is None else " by group")
    if sample.rows < census.rows:
        method += f" on a sample of {sample.rows:,} rows"
    bad, good = report.classes_of(judged, sample)
    classes = bad.merged(EXACT_ROWS), good.merged(EXACT_ROWS)
    validation = report.validation_of(method, judged, sample, classes, policy, report.REFIT_WORTH)
    warnings = report.rate_warnings(validation, classes, policy)

    unusable = history.left_out.unusable if policy.missing != "reject" else 0
    share = ((validation.review_rate or 0) * census.rows + unusable) / (census.rows + unusable)
    if share > report.MANY_REVIEWS:
        faults = history.left_out.faults_by_feature if unusable else {}
        causes = Counter({f'unusable scores in "{name}"': rows for name, rows in faults.items()})
        names = reason_names(vocabulary.features)
        for predictor, fold in zip(predictors, folds, strict=True):
            answers = predictor.decide(sample.scores[:, fold])
            causes.update(str(names[code]) for code in answers.reason[answers.decision == REVIEW].tolist())
        warnings.append(report.review_warning(share, causes))
    losses = quality.log_losses(judged.probability, sample.signs > 0)
    return Validated(validation, classes, quality.skill(losses, sample), warnings)
