"""`select`: the few features that matter most, and the data without the others."""

from dataclasses import replace
from operator import itemgetter

import numpy as np

from polylogit.core.selection.importance import importance
from polylogit.core.solvers.newton import unreported
from polylogit.model.training.choosing.auto import preprocessor_for, searched, varies
from polylogit.model.training.choosing.setting import Task
from polylogit.schemas.options import TrainOptions
from polylogit.tables.roles.detection import Role
from polylogit.tables.training.training_data import TrainingData

RANKING_ROWS = 5000
_OF_THE_FIT = ("select", "degree", "lambda_", "scaling", "solver")


def unselected(task: Task) -> Task:
    """The model that ranks the features: it may use all of them, in whatever terms suit them."""
    defaults = {name: TrainOptions.model_fields[name].default for name in _OF_THE_FIT}
    return task._replace(options=task.options.model_copy(update=defaults))


def kept_features(data: TrainingData, task: Task, learnable: bool) -> list[int]:
    """In the table's order: those with a hard limit, and up to `select` others that add something."""
    names, most = data.plan.features, task.options.select
    limited = [feature for feature, name in enumerate(names) if name in task.policy.limits]
    if most is None or len(names) - len(limited) <= most:
        return list(range(len(names)))
    ranked = (
        [feature for feature in _ranked(data, unselected(task)) if feature not in limited]
        if learnable
        else []
    )
    return sorted(limited + ranked[:most]) or list(range(most))


def _ranked(data: TrainingData, task: Task) -> list[int]:
    sample = data.parts.sample(RANKING_ROWS)
    preprocessor = preprocessor_for(data, sample, task.options)
    if not varies(preprocessor):
        return []
    setting = searched(data, preprocessor, task, unreported)
    if not setting.terms.terms:
        return []
    polynomial = setting.rough_polynomial()
    shares = importance(polynomial, sample._replace(scores=setting.preprocessor.prepared(sample.scores)))
    return [at for at in np.argsort(-shares, kind="stable").tolist() if shares[at]]


def narrowed(data: TrainingData, features: list[int]) -> TrainingData:
    plan = data.plan
    if len(features) == len(plan.features):
        return data
    names = tuple(plan.features[feature] for feature in features)
    dropped = [name for name in plan.features if name not in names]
    plan = replace(
        plan,
        features=names,
        levels={name: plan.levels[name] for name in names if name in plan.levels},
        units={name: plan.units[name] for name in names if name in plan.units},
        optional=tuple(name for name in plan.optional if name in names),
        ignored=plan.ignored | dict.fromkeys(dropped, Role.NOT_SELECTED.value),
        roles=plan.roles.model_copy(update={"ignore": [*plan.roles.ignore, *dropped]}),
    )
    return replace(data, plan=plan, parts=data.parts.map(itemgetter(features)).kept())
