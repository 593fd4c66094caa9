"""From past parts to a model."""

import math
import time
from datetime import UTC, datetime
from typing import Any

import numpy as np

from polylogit.core.curvature import Curvature
from polylogit.core.frame import Frame, frame_of, typical_rows
from polylogit.core.newton import Progress, curvature_at, unreported
from polylogit.core.objective import Objective
from polylogit.core.parts import Block, Parts
from polylogit.core.threads import one_blas_thread
from polylogit.errors import InvalidInput, UntrustedFit
from polylogit.model import storing
from polylogit.model.fitting import trusted_fit
from polylogit.model.maps import candidate_maps
from polylogit.model.model import Model
from polylogit.model.search import Setting, setting_for
from polylogit.model.validation import FEWEST_OF_A_CLASS, CannotValidate, Validated, refitter, validate
from polylogit.model.vocabulary import Vocabulary
from polylogit.schemas.options import TrainOptions
from polylogit.schemas.policy import Policy
from polylogit.schemas.stored import FORMAT, StoredModel
from polylogit.settings import Settings, default_settings
from polylogit.tables.history import History, history_of
from polylogit.tables.plan import gaps_question
from polylogit.tables.source import in_pieces, table_from

# The held-out log-likelihood must beat the yield's by this much. The best of a search on coin flips
# rarely does, while real but weak signals do.
LEAST_SKILL = 2.5
MOST_TERMS_WITH_INTERVAL = 300
COVARIANCE_ROWS = 5000  # or 30 for each term, if that is more
PLOTTED_PARTS = 2000


def train(
    scores: Any,
    labels: Any = None,
    *,
    scheduler: str | None = None,
    progress: Progress = unreported,
    **options: Any,
) -> Model:
    """Learn from arrays, lists, a data frame or a file's path. The options are those of `POST /train`.

    A pattern such as `history/*.parquet`, or a Dask data frame, is read piece by piece: on the workers of
    `scheduler` if there is one. `progress` is told the fraction done.
    """
    checked = TrainOptions.check(options)
    policy = Policy().changed(checked.policy)
    return train_on(scores, labels, checked, policy, default_settings(), progress, scheduler)


def train_on(
    source: Any,
    labels: Any,
    options: TrainOptions,
    policy: Policy,
    settings: Settings,
    progress: Progress = unreported,
    scheduler: str | None = None,
) -> Model:
    started = time.perf_counter()
    with np.errstate(all="ignore"), one_blas_thread():
        if in_pieces(source, scheduler):
            from polylogit.model.pieces import history_in_pieces

            with history_in_pieces(source, labels, options, policy, settings, scheduler) as history:
                return _learn(history, options, policy, settings, progress, started)
        history = history_of(
            table_from(source, options, (), settings), labels, options, policy, settings.max_features
        )
        return _learn(history, options, policy, settings, progress, started)


def _learn(
    history: History,
    options: TrainOptions,
    policy: Policy,
    settings: Settings,
    progress: Progress,
    started: float,
) -> Model:
    def stage(start: float, stop: float) -> Progress:
        return lambda fraction: progress(start + fraction * (stop - start))

    plan, parts, census = history.plan, history.parts, history.parts.census
    _check_rows(history)
    progress(0.1)
    sample = parts.sample(typical_rows(len(plan.features)))
    categories = [feature for feature, name in enumerate(plan.features) if name in plan.levels]
    frame = frame_of(
        parts,
        sample,
        categories,
        standard=options.scaling == "standard",
        fills=history.left_out.filled > 0,
        curved=options.degree != 1,
    )
    levels = {
        plan.features[feature]: [plan.levels[plan.features[feature]][int(code)] for code in codes]
        for feature, codes in frame.scaling.levels.items()
    }
    vocabulary = Vocabulary(plan.features, levels)
    policy = vocabulary.settled(policy)
    maps = candidate_maps(options, frame, vocabulary, settings.max_terms)
    setting = setting_for(parts, frame, maps, options, stage(0.15, 0.45))
    objective = Objective(frame.prepare(parts), setting.terms, setting.lambda_)
    fit = trusted_fit(objective, options, stage(0.45, 0.75))

    notes = [*history.warnings, *history.left_out.warnings()]
    if options.terms and len(options.terms) >= setting.terms.size:
        notes.append("Terms with a feature that has one value in all rows are left out.")
    if not fit.converged:
        notes.append("Gradient descent stopped short of the optimum; more iterations would lower the cost.")
    with_interval = len(setting.terms.terms) <= MOST_TERMS_WITH_INTERVAL
    curvature = (
        curvature_at(objective, fit, max(COVARIANCE_ROWS, 30 * setting.terms.size)) if with_interval else None
    )
    validated = None
    if options.validate_:
        refit = refitter(frame, objective, fit, curvature, options)
        try:
            validated = validate(history, refit, vocabulary, policy, stage(0.75, 1.0))
        except CannotValidate as reason:
            notes.append(f"The model is not validated: {reason}.")
    notes += _check_skill(history, setting, validated)

    fields = {
        "format": FORMAT,
        "name": options.name,
        "created_at": datetime.now(UTC).replace(microsecond=0),
        "features": plan.features,
        "categories": levels,
        "ignored": plan.ignored,
        "label": plan.label,
        "labels": {"accept": plan.verdicts.accept, "reject": plan.verdicts.reject},
        "degree": setting.terms.degree,
        "lambda": setting.lambda_,
        "scaling": options.scaling,
        "terms": vocabulary.terms(setting.terms.terms),
        "weights": fit.coefficients[1:].tolist(),
        "intercept": fit.coefficients[0],
        "policy": policy,
        "training": {
            "rows": census.rows,
            "accepted": census.good,
            "left_out": history.left_out.rows,
            "cost": fit.sums.cost,
            "accuracy": 1 - fit.sums.wrong,
            "solver": options.solver,
            "iterations": fit.iterations,
            "converged": fit.converged,
            "seconds": time.perf_counter() - started,
            "data_hash": frame.data_hash,
        },
        "search": setting.search,
        "validation": validated and validated.validation,
        "held_out": validated and [storing.stored_held_out(held) for held in validated.classes],
        "notes": notes,
        "warnings": notes + (validated.warnings if validated else []),
        "covariance_root": curvature and _covariance_root(curvature, census.weight),
        **storing.frame_fields(frame, setting.terms.degree),
    }
    return Model(StoredModel.check(fields), _plotted(sample, frame))


def _check_rows(history: History) -> None:
    census, left_out = history.parts.census, history.left_out
    if question := gaps_question(left_out.gaps_by_feature, left_out.gapped, census.rows + left_out.unusable):
        raise InvalidInput.asking(question)
    if not census.good or not census.bad:
        lost = "".join(f" {warning}" for warning in left_out.warnings())
        raise UntrustedFit(
            f"Training needs both classes, but there are {census.good:,} good and {census.bad:,} bad parts; "
            f"add parts of the other class, or check accept_label.{lost}"
        )


def _check_skill(history: History, setting: Setting, validated: Validated | None) -> list[str]:
    census = history.parts.census
    if min(census.good, census.bad) < FEWEST_OF_A_CLASS or not (validated or setting.search):
        return []
    if (validated or setting).skill * census.rows > LEAST_SKILL:
        return []
    finding = (
        f"These scores do not predict the label: on held-out parts, a model of these {census.rows:,} rows "
        "is no better than always predicting the yield"
    )
    if setting.search:
        raise UntrustedFit(
            f"{finding}; add parts or other tests, or give degree and lambda to store it anyway."
        )
    return [f"{finding}."]


def _covariance_root(curvature: Curvature, weight: float) -> list[float] | None:
    root = curvature.inverse_root() / math.sqrt(weight)
    triangle = root[np.tri(len(root), dtype=bool)]
    return triangle.tolist() if np.isfinite(triangle).all() else None


def _plotted(sample: Block, frame: Frame) -> Any:
    """[1 + features, parts]: whether each part is good, then its scores."""
    some = Parts.of(sample).sample(PLOTTED_PARTS - 100) if sample.rows > PLOTTED_PARTS else sample
    return np.vstack([some.signs > 0, storing.renumbered(some.scores, frame.scaling.levels)])[
        :, :PLOTTED_PARTS
    ]
