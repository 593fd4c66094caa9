"""From past parts to a model."""

import time
from contextlib import ExitStack
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from polylogit.core.arrays import Matrix, Vector
from polylogit.core.dataset import Block, Dataset
from polylogit.core.solvers.newton import Progress, unreported
from polylogit.core.threads import one_blas_thread
from polylogit.errors import UntrustedFit
from polylogit.model import storing
from polylogit.model.kept_parts import digest
from polylogit.model.model import Model
from polylogit.model.training.baseline import stored_baseline
from polylogit.model.training.choosing.features import unselected
from polylogit.model.training.choosing.setting import Task
from polylogit.model.training.describing import model_fields, selection_of
from polylogit.model.training.fitting import covariance_root
from polylogit.model.training.rating import Rated, rate
from polylogit.model.training.steps import Learnt, learn
from polylogit.schemas.card import Description, Selection
from polylogit.schemas.options import TrainOptions
from polylogit.schemas.policy import Policy
from polylogit.schemas.stored import FORMAT, StoredModel
from polylogit.settings import Settings
from polylogit.tables.shapes.files import paths_of
from polylogit.tables.source import in_pieces, table_from
from polylogit.tables.training.training_data import TrainingData, training_data_of
from polylogit.tables.values import text_of

PLOTTED_PARTS = 2000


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
    """`previous` is the live version, whose choices a retrain remembers."""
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
        task = Task(options, data.policy, settings.max_terms)
        learnt = learn(data, task, progress)
        rated = rate(learnt.data, learnt)
        levels = _stored_levels(learnt, rated, previous)
        selection = _selection(data, task, learnt, rated)
        block = rated.kept.block._replace(scores=storing.renumbered(rated.kept.block.scores, levels))
        kept = replace(rated.kept, block=block).packed()
        stored = _stored(learnt, rated, levels, options, time.perf_counter() - started)
        by_lot = block if block.lots is None else block._replace(groups=block.lots)
        baseline = partial(stored_baseline, stored, by_lot)
        more = {
            "kept_digest": digest(kept),
            "source": _file_names(source),
            "selection": selection,
            # Validation's sample is too large to hold on to.
            "given_baseline": baseline() if learnt.validated else baseline,
        }
        return Model(stored.model_copy(update=more), _plotted(learnt.sample, levels), kept)


def _selection(data: TrainingData, task: Task, learnt: Learnt, rated: Rated) -> Selection | None:
    """If `select` dropped features, a model of them all is validated too."""
    if learnt.data.plan is data.plan or not learnt.validated:
        return None
    try:
        whole = rate(data, learn(data, unselected(task), unreported))
    except UntrustedFit:
        return None
    return selection_of(rated, whole, len(learnt.data.plan.features), len(data.plan.features))


def _file_names(source: Any) -> list[str]:
    return [text_of(Path(path).name) for path in paths_of(source)]


def _stored_levels(learnt: Learnt, rated: Rated, previous: Description | None) -> dict[int, Vector]:
    """Each category's codes: those that training saw, if only beyond a limit, and those already sent."""
    before, levels = previous.categories if previous else {}, {}
    for feature, fitted in learnt.preprocessor.scaling.levels.items():
        sent = np.arange(len(before.get(learnt.data.plan.features[feature], ())))
        codes = np.concatenate(
            [sent, fitted, learnt.sample.scores[feature], rated.kept.block.scores[feature]]
        )
        levels[feature] = np.unique(codes[~np.isnan(codes)])
    return levels


def _stored(
    learnt: Learnt,
    rated: Rated,
    levels: dict[int, Vector],
    options: TrainOptions,
    seconds: float,
) -> StoredModel:
    data, setting, fitted = learnt.data, learnt.setting, learnt.fitted
    plan, counts = data.plan, data.parts.counts
    categories, retired = {}, {}
    for feature, codes in levels.items():
        name = plan.features[feature]
        categories[name] = [plan.levels[name][int(code)] for code in codes]
        unseen = np.setdiff1d(codes, learnt.preprocessor.scaling.levels[feature])
        if len(unseen):
            retired[name] = [plan.levels[name][int(code)] for code in unseen]
    fields = {
        "format": FORMAT,
        "name": options.name,
        "created_at": datetime.now(UTC).replace(microsecond=0),
        "features": plan.features,
        "categories": categories,
        "retired_levels": retired,
        "units": plan.units,
        **data.described(plan.features),
        "roles": plan.roles,
        "ignored": plan.ignored,
        "label": plan.label,
        "labels": plan.label_map.values,
        **model_fields(learnt, options),
        "policy": rated.policy,
        "training": {
            "rows": counts.rows,
            "accepted": counts.good,
            "left_out": data.left_out.rows,
            "left_out_by_class": data.left_out.by_class,
            "cost": fitted.cost,
            "accuracy": fitted.accuracy,
            "solver": options.solver,
            "iterations": sum(fit.iterations for fit in fitted.fits),
            "converged": fitted.converged,
            "seconds": seconds,
            "data_hash": learnt.preprocessor.summary.data_hash,
        },
        "validation": rated.validation,
        "held_out": rated.classes and [storing.stored_held_out(held) for held in rated.classes],
        "notes": learnt.notes,
        "warnings": learnt.notes + rated.warnings,
        "covariance_root": None,
        **storing.preprocessor_fields(learnt.preprocessor, learnt.polynomial, levels),
    }
    # Up to 45,000 numbers, known to be finite, so the schema need not look at each.
    root = covariance_root(setting, fitted, counts.weight)
    triangle = None if root is None else root[np.tri(len(root), dtype=bool)].tolist()
    return StoredModel.check(fields).model_copy(update={"covariance_root": triangle})


def _plotted(some: Block, levels: dict[int, Vector]) -> Matrix:
    """[1 + features, parts]: whether each part is good, then its scores."""
    if some.rows > PLOTTED_PARTS:  # A sample may come out a little larger than was asked for.
        some = Dataset.of(some).sample(PLOTTED_PARTS - 100)
    return np.vstack([some.signs > 0, storing.renumbered(some.scores, levels)])
