"""What a model made of parts that it was not fitted to, kept so that its rates can be restated."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from polylogit.core.arrays import Indices, Mask, Vector
from polylogit.core.dataset import Block, block_rows
from polylogit.core.decision.policy import ACCEPT, REJECT, REVIEW, band, settle, verdicts
from polylogit.core.decision.predictor import Predictor
from polylogit.core.loss import sigmoid

# An outcome holds a part's decision if its probability says accept, review or reject, as three digits.
_DIGITS = np.array([1, 3, 9])


class Judged(NamedTuple):
    """Held-out parts: the bare probability (NaN if there is none), and the outcome at any thresholds."""

    probability: Vector
    outcome: Indices


def judge(predictor: Predictor, block: Block) -> Judged:
    probabilities, outcomes = [], []
    for stretch in block.split(block_rows(1 + predictor.polynomial.scaling.width)):
        scores = predictor.rules.fill(stretch.scores)
        log_odds = predictor.polynomial.log_odds(scores)
        checks = predictor.rules.screen(scores, log_odds)
        bands = np.array([[ACCEPT], [REVIEW], [REJECT]])
        outcomes.append(_DIGITS @ settle(verdicts(checks, bands), bands)[0])
        probabilities.append(np.where(np.isfinite(scores).all(0), sigmoid(log_odds), np.nan))
    return Judged(np.concatenate(probabilities), np.concatenate(outcomes))


@dataclass(frozen=True)
class HeldOut:
    """The held-out parts of one class, enough to restate its rates. `effective` counts independent parts."""

    probability: Vector
    outcome: Indices
    weight: Vector
    effective: float

    def shares(self, threshold: float, reject_below: float) -> Vector:
        """The weight accepted, reviewed and rejected."""
        decision = self.outcome // _DIGITS[band(self.probability, threshold, reject_below)] % 3
        return np.bincount(decision, self.weight, 3).astype(np.float64)

    def sweep(self, decision: int, thresholds: Vector) -> Vector:
        """The share given `decision` at each threshold, with no band for review."""
        order = np.argsort(self.probability)
        below = np.searchsorted(self.probability[order], thresholds)
        outcome, weight = self.outcome[order], self.weight[order]
        above, under = (
            np.concatenate([[0], np.cumsum(weight * (outcome // _DIGITS[side] % 3 == decision))])
            for side in (ACCEPT, REJECT)
        )
        shares: Vector = (above[-1] - above[below] + under[below]) / weight.sum()
        return shares

    def merged(self, most: int) -> "HeldOut":
        """With more than `most` parts, those within 1/256 in log-odds are counted together."""
        if len(self.weight) <= most:
            return self
        log_odds = np.clip(np.log(self.probability / (1 - self.probability)), -20, 20)
        keys, index = np.unique(np.floor(log_odds * 256) * 27 + self.outcome, return_inverse=True)
        probability = sigmoid((keys // 27 + 0.5) / 256)
        return HeldOut(
            probability,
            (keys % 27).astype(np.intp),
            np.bincount(index, self.weight).astype(np.float64),
            self.effective,
        )


def held_out(judged: Judged, block: Block, members: Mask) -> HeldOut:
    probability, weight = np.nan_to_num(judged.probability[members]), block.weights[members]
    effective = float(weight.sum() ** 2 / (weight @ weight)) if len(weight) else 0.0
    if block.groups is not None and len(weight):
        # Parts of one lot are alike, so they count for less: by the variance between lots over that within.
        spread = weight * (probability - np.average(probability, weights=weight))
        by_lot = np.bincount(np.unique(block.groups[members], return_inverse=True)[1], spread)
        if (within := spread @ spread) > 0 and len(by_lot) > 1:
            effective /= max(1.0, float(by_lot @ by_lot / within) * len(by_lot) / (len(by_lot) - 1))
    return HeldOut(probability, judged.outcome[members], weight, effective)
