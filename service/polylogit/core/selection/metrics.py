"""How good a model is on held-out parts."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from polylogit.core.arrays import Indices, Mask, Vector
from polylogit.core.dataset import Block

CLIP = 1e-15
WORST_MISS = 5.0  # the most that one far-out part can cost
MANY_TESTS = 5


def bounds(share: float, parts: float) -> tuple[float, float]:
    """The 95% interval of Clopper and Pearson (1934)."""
    from scipy.special import betaincinv

    hits, misses = share * parts, (1 - share) * parts
    low = float(betaincinv(hits, misses + 1, 0.025)) if hits > 1e-9 else 0.0
    return low, float(betaincinv(hits + 1, misses, 0.975)) if misses > 1e-9 else 1.0


class Doubt(NamedTuple):
    """How far the judged model's rates may be from those of the stored one.

    Each judged part is `worth` less than one. The stored model may make only a `share` of the errors, and
    `fewer` of them still.
    """

    worth: float = 1.0
    share: float = 1.0
    fewer: float = 0.0

    def bounds(self, rate: float, parts: float) -> tuple[float, float]:
        parts *= self.worth
        return bounds(max(0, self.share * rate - self.fewer / parts), parts)[0], bounds(rate, parts)[1]


def doubt_of_refits(piecewise: bool, features: int) -> Doubt:
    """Refits differ a little from the stored model. With a fifth fewer bad parts, one that picks its terms
    among many tests may also miss a whole way of failing.
    """
    return Doubt(0.85, 0.7, 3) if piecewise and features >= MANY_TESTS else Doubt(0.85)


def design_effect(values: Vector | Mask, weights: Vector, groups: Indices | None) -> float:
    """How many times as much a mean of `values` varies because a group's rows are alike (Kish, 1965)."""
    if groups is None or not len(weights):
        return 1.0
    spread = weights * (values - values @ weights / weights.sum())
    by_group, alone = np.bincount(np.unique(groups, return_inverse=True)[1], spread), spread @ spread
    if len(by_group) < 2 or not alone > 1e-20 * (weights @ weights):
        return 1.0
    return max(1.0, float(by_group @ by_group / alone) * len(by_group) / (len(by_group) - 1))


def log_losses(probability: Vector | float, good: Mask) -> Vector:
    return -np.log(np.maximum(np.where(good, probability, 1 - probability), CLIP))


def _baseline_losses(block: Block) -> Vector:
    good = block.signs > 0
    return log_losses(float(block.weights @ good / block.weights.sum()), good)


def baseline_log_loss(block: Block) -> float:
    """The log-loss of always predicting the yield."""
    return float(np.average(_baseline_losses(block), weights=block.weights))


def evidence(losses: Vector, block: Block) -> float:
    """The gain in log-likelihood over predicting the yield, had the rows been independent."""
    gains = np.fmax(_baseline_losses(block) - losses, -WORST_MISS)
    return float(gains @ block.weights) / design_effect(gains, block.weights, block.groups)


def auc(probability: Vector, good: Mask, weights: Vector) -> float | None:
    """The chance that a good part has a higher probability than a bad one, ties counting half."""
    if good.all() or not good.any():
        return None
    rank = np.unique(probability, return_inverse=True)[1]
    goods, bads = np.bincount(rank, weights * good), np.bincount(rank, weights * ~good)
    return float(goods @ (np.cumsum(bads) - bads / 2) / (goods.sum() * bads.sum()))


def calibration(
    probability: Vector, good: Mask, weights: Vector, edges: Sequence[float]
) -> list[tuple[float, float, int, float, float]]:
    """For each bin with parts: its ends, their number, their mean probability and their yield."""
    index = np.searchsorted(edges[1:-1], probability, "right")
    parts, total = np.bincount(index), np.bincount(index, weights)
    predicted, observed = np.bincount(index, weights * probability), np.bincount(index, weights * good)
    return [
        (edges[at], edges[at + 1], int(parts[at]), predicted[at] / total[at], observed[at] / total[at])
        for at in np.flatnonzero(parts).tolist()
    ]
