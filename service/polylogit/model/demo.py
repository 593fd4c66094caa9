"""Generated chip data, for trying the product out."""

import numpy as np

from polylogit.core.arrays import Mask, Matrix
from polylogit.core.loss import sigmoid

FEATURES = ["test1", "test2"]
CENTRE, SPREAD = (0.05, 0.15), 0.45
# The demo's card names this source, and its generated parts have ids and lots that start this way.
SOURCE, PREFIX = "generated chips", "generated-"


def chips(count: int = 600, seed: int = 1) -> tuple[Matrix, Mask]:
    """Two test scores for each chip, and whether it is good: mostly so inside a bent oval."""
    random = np.random.default_rng(seed)
    scores = random.normal(CENTRE, SPREAD, (count, 2)).round(4)
    return scores, are_good(scores, random)


def are_good(scores: Matrix, random: np.random.Generator) -> Mask:
    first, second = scores.T
    bent = second - 0.25 + 0.7 * first**2 - 0.25 * first
    return random.random(len(scores)) < sigmoid(5.5 - 9 * first**2 - 14 * bent**2)
