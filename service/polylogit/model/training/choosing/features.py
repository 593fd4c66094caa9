"""`select`: the few features that matter most, and the data without the others."""

from dataclasses import replace
from operator import itemgetter

import numpy as np

from polylogit.core.preprocessing.preprocessor import typical_rows
from polylogit.core.selection.importance import importance
from polylogit.core.solvers.newton import unreported
from polylogit.model.training.choosing.auto import choose, preprocessor_for
from polylogit.model.training.choosing.setting import Task, prepared
from polylogit.schemas.options import TrainOptions
from polylogit.tables.roles.detection import Role
from polylogit.tables.training.training_data import TrainingData

_OF_THE_FIT = ("select", "degree", "lambda_", "scaling", "solver")


def unselected(task: Task) -> Task:
    """The model that ranks the features: it may use all of them, in whatever terms suit them."""
    defaults = {name: TrainOptions.model_fields[name].default for name in _OF_THE_FIT}
    return task._replace(options=task.options.model_copy(update=defaults))


def kept_features(data: TrainingData, task: Task) -> list[int]:
    """In the table's order: those with a hard limit, and up to `select` others that add something."""
    names, most = data.plan.features, task.options.select
    limited = [feature for feature, name in enumerate(names) if name in task.policy.limits]
    if most is None or len(names) - len(limited) <= most:
        return list(range(len(names)))
    ranker, sample = unselected(task), data.parts.sample(typical_rows(1))
    setting = choose(data, preprocessor_for(data, sample, ranker.options), ranker, unreported)
    polynomial = setting.rough_polynomial()
    shares = importance(polynomial, sample._replace(scores=prepared(setting.preprocessor, sample.scores)))
    ranked = [at for at in np.argsort(-shares, kind="stable").tolist() if shares[at] and at not in limited]
    return sorted(limited + ranked[:most])


def narrowed(data: TrainingData, features: list[int]) -> TrainingData:
    plan = data.plan
    if len(features) == len(plan.features):
        return data
    names = tuple(plan.features[feature] for feature in features)
    dropped = [name for name in plan.features if name not in set(names)]
    plan = replace(
        plan,
        features=names,
        levels={name: plan.levels[name] for name in names if name in plan.levels},
        units={name: plan.units[name] for name in names if name in plan.units},
        ignored=plan.ignored | dict.fromkeys(dropped, Role.NOT_SELECTED.value),
        roles=plan.roles.model_copy(update={"ignore": [*plan.roles.ignore, *dropped]}),
    )
    return replace(data, plan=plan, parts=data.parts.map(itemgetter(features)).kept())
