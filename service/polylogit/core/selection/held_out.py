"""What a model made of parts that it was not fitted to, kept so that its rates can be restated."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from polylogit.core.arrays import Indices, Mask, Vector
from polylogit.core.dataset import Block, block_rows
from polylogit.core.decision.policy import ACCEPT, REJECT, REVIEW, Rules, band
from polylogit.core.decision.predictor import Predictor
from polylogit.core.loss import sigmoid
from polylogit.core.selection.metrics import design_effect

# An outcome holds a part's decision if its probability says accept, review or reject, as three digits.
_DIGITS = np.array([1, 3, 9])
_BANDS = np.array([[ACCEPT], [REVIEW], [REJECT]])
UNCHECKED = int(_DIGITS @ _BANDS[:, 0])  # The probability alone decides.
# These are added to it for a part that breaks a hard limit, and for one of the latest parts.
LIMITED, LATEST = 27, 54
_OUTCOMES = 2 * LATEST
_DECISIONS = np.arange(_OUTCOMES) // _DIGITS[:, None] % 3  # by the probability's decision, and the outcome


class Judged(NamedTuple):
    """Held-out parts: the bare probability (NaN if there is none), and the outcome at any thresholds."""

    probability: Vector
    outcome: Indices


def judge(predictor: Predictor, block: Block) -> Judged:
    probabilities, outcomes = [], []
    for stretch in block.split(block_rows(1 + max(len(block.scores), predictor.polynomial.scaling.width))):
        scores, probability, finding = predictor.screen(stretch.scores)
        outcomes.append(_DIGITS @ predictor.settle(finding, _BANDS)[0] + _limited(predictor.rules, finding))
        probabilities.append(np.where(np.isfinite(scores).all(0), probability, np.nan))
    return Judged(np.concatenate(probabilities), np.concatenate(outcomes))


def _limited(rules: Rules, finding: Indices) -> Indices:
    return np.array([0, *(LIMITED * (check.reason == "limit") for check, _ in rules.findings)])[finding]


def decisions_of(judged: Judged, threshold: float, reject_below: float) -> Indices:
    return _decision(judged.outcome, band(judged.probability, threshold, reject_below))


def _decision(outcome: Indices, by_probability: Any) -> Indices:
    decision: Indices = _DECISIONS.take(by_probability * _OUTCOMES + outcome)
    return decision


def rejudged(judged: Judged, block: Block, rules: Rules) -> Judged:
    """Parts that were judged with no limits and `out_of_range` at review, under these rules.

    Limits and gaps show in the scores. What the envelope said is taken from `judged`, since the envelope
    of `rules` was drawn around these very parts.
    """
    beyond = {"review": REVIEW, "reject": REJECT, "extrapolate": ACCEPT}[rules.out_of_range]
    stop = beyond * (_decision(judged.outcome, REJECT) == REVIEW)
    if_accepted = beyond * (_decision(judged.outcome, ACCEPT) == REVIEW)
    flags = judged.outcome // LATEST * LATEST
    if np.isfinite(rules.limits).any() or np.isnan(block.scores).any():
        own = replace(rules, out_of_range="extrapolate")
        decisions = np.array([ACCEPT, *(check.decision for check, _ in own.findings)])
        finding = own.find(block.scores, own.fill(block.scores), np.zeros(block.rows))
        stop, flags = np.maximum(stop, decisions[finding]), flags + _limited(own, finding)
    unstopped = UNCHECKED + if_accepted * _DIGITS[ACCEPT]
    return Judged(judged.probability, np.where(stop == ACCEPT, unstopped, stop * _DIGITS.sum()) + flags)


@dataclass(frozen=True)
class HeldOut:
    """The held-out parts of one class, enough to restate its rates. `effective` counts independent parts."""

    probability: Vector
    outcome: Indices
    weight: Vector
    effective: float

    def decisions(self, by_probability: int) -> Indices:
        """Each part's decision, were this what its probability said."""
        return _decision(self.outcome, by_probability)

    def shares(self, threshold: float, reject_below: float) -> Vector:
        """The weight accepted, reviewed and rejected."""
        decision = _decision(self.outcome, band(self.probability, threshold, reject_below))
        return np.bincount(decision, self.weight, 3).astype(np.float64)

    def caught(self, threshold: float, reject_below: float) -> Vector:
        """The weight that the limits stop, that the checks stop, and that the model does not accept."""
        by_probability = band(self.probability, threshold, reject_below)
        decision, limited = _decision(self.outcome, by_probability), self.outcome // LIMITED % 2 == 1
        checked = (decision != by_probability) | (self.decisions(REVIEW) == self.decisions(REJECT))
        stopper = np.select([limited, checked, decision != ACCEPT], [0, 1, 2], 3)
        return np.bincount(stopper, self.weight, 4)[:3].astype(np.float64)

    def by_time(self) -> tuple["HeldOut", "HeldOut"]:
        """The earlier parts, and the latest."""

        def among(rows: Mask) -> HeldOut:
            share = self.weight[rows].sum() / self.weight.sum() if rows.any() else 0.0
            return HeldOut(
                self.probability[rows], self.outcome[rows], self.weight[rows], share * self.effective
            )

        return among(self.outcome < LATEST), among(self.outcome >= LATEST)

    def sweep(self, decision: int, thresholds: Vector) -> Vector:
        """The share given `decision` at each threshold, with no band for review."""
        order = np.argsort(self.probability)
        below = np.searchsorted(self.probability[order], thresholds)
        outcome, weight = self.outcome[order], self.weight[order]
        above, under = (
            np.concatenate([[0], np.cumsum(weight * (_decision(outcome, side) == decision))])
            for side in (ACCEPT, REJECT)
        )
        shares: Vector = (above[-1] - above[below] + under[below]) / weight.sum()
        return shares

    def merged(self, most: int) -> "HeldOut":
        """With more than `most` parts, those within 1/256 in log-odds are counted together."""
        if len(self.weight) <= most:
            return self
        log_odds = np.clip(np.log(self.probability / (1 - self.probability)), -20, 20)
        keys, index = np.unique(np.floor(log_odds * 256) * _OUTCOMES + self.outcome, return_inverse=True)
        probability = sigmoid((keys // _OUTCOMES + 0.5) / 256)
        return HeldOut(
            probability,
            (keys % _OUTCOMES).astype(np.intp),
            np.bincount(index, self.weight).astype(np.float64),
            self.effective,
        )


def held_out(judged: Judged, block: Block, members: Mask) -> HeldOut:
    rows = np.flatnonzero(members)
    probability, weight = np.fmax(judged.probability[rows], 0), block.weights[rows]
    effective = float(weight.sum() ** 2 / (weight @ weight)) if len(weight) else 0.0
    if block.groups is not None and len(weight):
        # No threshold is known here, so see how alike a group's parts are on either side of a few.
        cuts = np.quantile(probability, [0.1, 0.5, 0.9])
        views = probability, *(probability > cuts[:, None])
        effective /= max(design_effect(view, weight, block.groups[rows]) for view in views)
    return HeldOut(probability, judged.outcome[rows], weight, effective)
