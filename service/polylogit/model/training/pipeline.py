"""From past parts to a model."""

import math
import time
from contextlib import ExitStack
from datetime import UTC, datetime
from typing import Any

import numpy as np

from polylogit.core.arrays import Matrix
from polylogit.core.dataset import Dataset
from polylogit.core.solvers.hessian import Curvature
from polylogit.core.solvers.newton import Progress, unreported
from polylogit.core.threads import one_blas_thread
from polylogit.model import storing
from polylogit.model.model import Model
from polylogit.model.training.steps import Learnt, learn
from polylogit.schemas.card import Description
from polylogit.schemas.options import TrainOptions
from polylogit.schemas.policy import Policy
from polylogit.schemas.stored import FORMAT, StoredModel
from polylogit.settings import Settings, default_settings
from polylogit.tables.source import in_pieces, table_from
from polylogit.tables.training.training_data import TrainingData, training_data_of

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
    previous: Description | None = None,
) -> Model:
    started = time.perf_counter()
    with np.errstate(all="ignore"), one_blas_thread(), ExitStack() as stack:
        if in_pieces(source, scheduler):
            from polylogit.model.training.out_of_core import training_data_in_pieces

            data = stack.enter_context(
                training_data_in_pieces(source, labels, options, policy, settings, scheduler, previous)
            )
        else:
            table = table_from(source, options, (), settings)
            data = training_data_of(table, labels, options, policy, settings.max_features, previous)
        learnt = learn(data, options, policy, settings.max_terms, progress)
        return Model(_stored(data, learnt, options, time.perf_counter() - started), _plotted(learnt))


def _stored(data: TrainingData, learnt: Learnt, options: TrainOptions, seconds: float) -> StoredModel:
    plan, counts = data.plan, data.parts.counts
    setting, fit, validated = learnt.setting, learnt.fit, learnt.validated
    fields = {
        "format": FORMAT,
        "name": options.name,
        "created_at": datetime.now(UTC).replace(microsecond=0),
        "features": plan.features,
        "categories": learnt.vocabulary.categories,
        "units": plan.units,
        "roles": plan.roles,
        "ignored": plan.ignored,
        "label": plan.label,
        "labels": {"accept": plan.verdicts.accept, "reject": plan.verdicts.reject},
        "degree": setting.terms.degree,
        "lambda": setting.lambda_,
        "scaling": options.scaling,
        "terms": learnt.vocabulary.terms(setting.terms.terms),
        "weights": fit.coefficients[1:].tolist(),
        "intercept": fit.coefficients[0],
        "policy": learnt.policy,
        "training": {
            "rows": counts.rows,
            "accepted": counts.good,
            "left_out": data.left_out.rows,
            "cost": fit.sums.cost,
            "accuracy": 1 - fit.sums.wrong,
            "solver": options.solver,
            "iterations": fit.iterations,
            "converged": fit.converged,
            "seconds": seconds,
            "data_hash": learnt.preprocessor.data_hash,
        },
        "search": setting.search,
        "validation": validated and validated.validation,
        "held_out": validated and [storing.stored_held_out(held) for held in validated.classes],
        "notes": learnt.notes,
        "warnings": learnt.notes + (validated.warnings if validated else []),
        "covariance_root": None,
        **storing.preprocessor_fields(learnt.preprocessor, setting.terms.degree),
    }
    # Up to 45,000 numbers, known to be finite, so the schema need not look at each.
    root = learnt.curvature and _covariance_root(learnt.curvature, counts.weight)
    return StoredModel.check(fields).model_copy(update={"covariance_root": root})


def _covariance_root(curvature: Curvature, weight: float) -> list[float] | None:
    root = curvature.inverse_root() / math.sqrt(weight)
    triangle = root[np.tri(len(root), dtype=bool)]
    return triangle.tolist() if np.isfinite(triangle).all() else None


def _plotted(learnt: Learnt) -> Matrix:
    """[1 + features, parts]: whether each part is good, then its scores."""
    some = learnt.sample
    if some.rows > PLOTTED_PARTS:  # A sample may come out a little larger than was asked for.
        some = Dataset.of(some).sample(PLOTTED_PARTS - 100)
    return np.vstack([some.signs > 0, storing.renumbered(some.scores, learnt.preprocessor.scaling.levels)])
