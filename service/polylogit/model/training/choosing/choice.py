"""All that training chooses by looking at the labels: the rows, the features and the setting."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from polylogit.core.dataset import Block
from polylogit.core.features.piecewise import PiecewiseScaling
from polylogit.core.features.terms import TermMap
from polylogit.core.preprocessing.preprocessor import Preprocessor
from polylogit.core.preprocessing.survey import typical_rows
from polylogit.core.selection.folds import FEWEST_OF_A_CLASS
from polylogit.core.solvers.newton import Progress
from polylogit.model.training.choosing.auto import preprocessor_for, searched, varies
from polylogit.model.training.choosing.features import kept_features, narrowed
from polylogit.model.training.choosing.setting import LEAST_EVIDENCE, Member, Setting, Task
from polylogit.model.training.limits import inside_limits
from polylogit.tables.training.training_data import TrainingData


class Choice(NamedTuple):
    """`data` has the rows and the `features` to fit, and `sample` some of those rows."""

    data: TrainingData
    features: list[int]
    sample: Block
    setting: Setting
    limits_suffice: bool


def choose(data: TrainingData, task: Task, progress: Progress) -> Choice:
    """The model never judges a part that breaks a hard limit, so a search learns from the others alone."""
    inside, free = inside_limits(data, task.policy), not task.map_given
    counts = inside.data.parts.counts
    if free and counts.good >= FEWEST_OF_A_CLASS and (inside.suffice or counts.bad >= FEWEST_OF_A_CLASS):
        data = inside.data
    by_limits = free and inside.suffice
    enough_bad = data.parts.counts.bad >= (FEWEST_OF_A_CLASS if by_limits else 1)
    features = kept_features(data, task, enough_bad)
    data = narrowed(data, features)
    sample = data.parts.sample(typical_rows(len(features)))
    preprocessor = preprocessor_for(data, sample, task.options)
    if enough_bad and varies(preprocessor):
        setting = searched(data, preprocessor, task, progress)
        if not by_limits or setting.evidence > LEAST_EVIDENCE:
            return Choice(data, features, sample, setting, inside.suffice)
    return Choice(data, features, sample, _constant(data, sample, preprocessor), inside.suffice)


def _constant(data: TrainingData, sample: Block, preprocessor: Preprocessor) -> Setting:
    """No terms: the yield, with half a part of each class added so that it is never certain."""
    bad, good = (
        np.bincount(sample.signs > 0, sample.weights, 2) / sample.weights.sum() * data.parts.counts.rows
    )
    plain, terms = preprocessor.scaling, TermMap([], 0)
    scaling = PiecewiseScaling(plain.centre, plain.scale, plain.levels, {}, [])
    member = Member(terms, 0.0, np.log([(good + 0.5) / (bad + 0.5)]))
    return Setting(replace(preprocessor, scaling=scaling), terms, [member])
