"""The automatic threshold: accept a part only if it is no riskier than an untested one."""

import math
from collections.abc import Sequence

import numpy as np

from polylogit.core.decision.policy import ACCEPT, REJECT
from polylogit.core.selection.folds import FEWEST_OF_A_CLASS
from polylogit.model.figures import Classes
from polylogit.schemas.policy import EVEN_ODDS, Policy

MOST_UNCERTAIN = 0.1  # of all parts


def with_threshold(policy: Policy, threshold: float) -> Policy:
    """An automatic policy at this threshold. A line with two bins has nowhere to put an uncertain part."""
    threshold = EVEN_ODDS if policy.out_of_range == "reject" else threshold
    return policy.model_copy(update={"threshold": max(threshold, EVEN_ODDS, policy.reject_below)})


def automatic_threshold(estimates: Sequence[Classes]) -> float:
    """The yield inside the hard limits, lowered until few enough parts are uncertain by every estimate."""
    bad, good = (held.weight[held.decisions(ACCEPT) != REJECT] for held in estimates[0])
    if len(bad) < FEWEST_OF_A_CLASS:
        return EVEN_ODDS
    inside = float(good.sum() / (good.sum() + bad.sum()))
    return min(_highest(classes, inside) for classes in estimates)


def _highest(classes: Classes, most: float) -> float:
    """The highest threshold up to `most` that leaves at most MOST_UNCERTAIN of these parts uncertain."""
    probability = np.concatenate([held.probability for held in classes])
    weight = np.concatenate([held.weight for held in classes])
    checked = np.concatenate([held.decisions(ACCEPT) == held.decisions(REJECT) for held in classes])
    rows = np.flatnonzero((probability >= EVEN_ODDS) & (probability <= most + 1e-9) & ~checked)
    rows = rows[np.argsort(probability[rows])]
    too_many = rows[np.cumsum(weight[rows]) > MOST_UNCERTAIN * weight.sum()]
    if not len(too_many):
        return most
    # A little below that part, so that rounding cannot decide it and all that score like it.
    return math.floor((float(probability[too_many[0]]) - 1e-9) * 1e6) / 1e6
