"""The parts that reach the model: those inside the hard limits."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from polylogit.core.arrays import Mask
from polylogit.core.dataset import Block
from polylogit.core.decision.checks import OutsideBox
from polylogit.core.decision.policy import outside_limits
from polylogit.model.vocabulary import Vocabulary
from polylogit.schemas.policy import Policy
from polylogit.tables.training.training_data import TrainingData


@dataclass(frozen=True)
class Inside:
    """`data` lacks the rows that break a limit, and `keep` marks a block's other rows.

    The limits `suffice` if they stop at least half of the bad parts.
    """

    data: TrainingData
    keep: Callable[[Block], Mask]
    suffice: bool


def inside_limits(data: TrainingData, policy: Policy) -> Inside:
    if all(limit == (None, None) for limit in policy.limits.values()):
        return Inside(data, _all_rows, False)
    features = data.plan.features
    given = Vocabulary(features, data.plan.levels).settled(policy).limits
    limits = np.array([given.get(name, (None, None)) for name in features], float).T
    limits = np.where(np.isnan(limits), [[-np.inf], [np.inf]], limits)
    keep = partial(_within, outside_limits(limits))
    parts = data.parts.where(keep)
    return Inside(replace(data, parts=parts), keep, 2 * parts.counts.bad <= data.parts.counts.bad)


def _all_rows(block: Block) -> Mask:
    return np.ones(block.rows, bool)


def _within(outside: OutsideBox, block: Block) -> Mask:
    within: Mask = ~np.logical_or.reduce(outside(block.scores, np.empty(0)))
    return within
