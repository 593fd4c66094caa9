"""Deciding parts. Nearly all are plainly inside the envelope, and only the others go through each check."""

import math
from collections.abc import Sequence
from contextlib import nullcontext
from operator import le
from typing import NamedTuple

import numpy as np

from polylogit.core.arrays import Indices, Matrix, Vector
from polylogit.core.objective import sigmoid
from polylogit.core.parts import block_rows
from polylogit.core.policy import REVIEW, Rules, band, settle, verdicts
from polylogit.core.polynomial import Polynomial
from polylogit.core.terms import padded
from polylogit.core.threads import add_on_threads, one_blas_thread, stretches

PLAIN_REASONS = (None, "uncertain")
FEATURE_REASONS = ("limit", "missing", "out_of_range", "unseen_category")
PART_REASONS = (*PLAIN_REASONS, "unusual_combination", "overflow")
# One part and a batch round differently, so a part this close to a boundary is left to the batch.
HAIR = 1e-9


class Answers(NamedTuple):
    """`decision` indexes DECISIONS, and `reason` indexes `reason_names`."""

    decision: Indices
    probability: Vector
    reason: Indices


def reason_names(features: Sequence[str]) -> list[str | None]:
    return [*PART_REASONS, *(f"{reason}:{feature}" for reason in FEATURE_REASONS for feature in features)]


class Predictor:
    def __init__(self, polynomial: Polynomial, rules: Rules) -> None:
        self.polynomial = polynomial
        self.rules = rules

    def decide(self, scores: Matrix) -> Answers:
        """`scores` is [features, rows], in any memory order."""
        count = scores.shape[1]
        answers = Answers(np.empty(count, np.int8), np.empty(count), np.empty(count, np.int32))
        step = min(block_rows(1 + self.polynomial.scaling.width), self.polynomial.terms.rows_at_once)

        def decide_on(rows: slice) -> int:
            into = Answers(answers.decision[rows], answers.probability[rows], answers.reason[rows])
            self._decide(np.ascontiguousarray(scores[:, rows]), into)
            return 0

        with one_blas_thread() if count > step else nullcontext():
            add_on_threads(decide_on, stretches(count, step))
        return answers

    def _decide(self, scores: Matrix, answers: Answers) -> None:
        rules = self.rules
        log_odds = self.polynomial.log_odds(scores)
        answers.probability[:] = sigmoid(log_odds)
        answers.decision[:] = band(answers.probability, rules.threshold, rules.reject_below)
        answers.reason[:] = answers.decision == REVIEW

        plain = np.isfinite(log_odds)
        low, high = rules.box
        inside = (scores.min(1, initial=np.inf) >= low) & (scores.max(1, initial=-np.inf) <= high)
        for feature in np.flatnonzero(~inside):
            plain &= (scores[feature] >= low[feature]) & (scores[feature] <= high[feature])
        for category, levels in rules.levels.items():
            plain &= np.isin(scores[category], levels)
        if rules.checks_combinations:
            plain &= ~rules.unusual(scores)
        if not plain.all():
            rows = np.flatnonzero(~plain)
            for field, checked in zip(answers, self.check(scores[:, rows]), strict=True):
                field[rows] = checked

    def check(self, scores: Matrix) -> Answers:
        """Put each part through the whole policy."""
        rules = self.rules
        scores = rules.fill(scores)
        log_odds = self.polynomial.log_odds(scores)
        probability = sigmoid(log_odds)
        by_probability = band(probability, rules.threshold, rules.reject_below)
        checks = rules.screen(scores, log_odds)
        said = verdicts(checks, by_probability)
        decision, stopped = settle(said, by_probability)
        reason = (decision == REVIEW).astype(np.intp)
        for check, verdict in reversed(list(zip(checks, said, strict=True))):
            if check.reason in PART_REASONS:
                code = PART_REASONS.index(check.reason)
            else:
                code = (
                    len(PART_REASONS)
                    + FEATURE_REASONS.index(check.reason) * len(scores)
                    + check.fired.argmax(0)
                )
            reason = np.where(stopped & (verdict == decision), code, reason)
        return Answers(decision, np.where(stopped, np.nan, probability), reason)


class OnePart:
    """The same answer for a single plain part, in as few numpy calls as will do."""

    def __init__(self, predictor: Predictor) -> None:
        polynomial, self._rules = predictor.polynomial, predictor.rules
        scaling, envelope = polynomial.scaling, self._rules.envelope
        # Even under `extrapolate`, stay where the arithmetic cannot overflow.
        low, high = envelope.fences()
        self._low = np.maximum(self._rules.box[0], low[0]).tolist()
        self._high = np.minimum(self._rules.box[1], high[0]).tolist()
        self._levels = [(feature, set(levels.tolist())) for feature, levels in self._rules.levels.items()]
        self._indicators = list(zip(*(array.tolist() for array in scaling.indicators), strict=True))
        self._padding = len(self._indicators)
        self._centre = np.concatenate([[0.0], scaling.centre, np.zeros(self._padding)])
        self._stretch = np.concatenate([[1.0], 1 / scaling.scale, np.ones(self._padding)])
        self._factors = padded([(), *polynomial.terms.terms])
        self._coefficients = polynomial.coefficients
        # The whitening, restated on the variables.
        whitening = envelope.ellipsoid.whitening[: None if self._rules.checks_combinations else 0]
        shift = whitening @ (scaling.centre - envelope.ellipsoid.centre)
        padding = np.zeros((len(whitening), self._padding))
        self._whitening = np.column_stack([shift, whitening * scaling.scale, padding])
        self._reach = envelope.reach * (1 - 1e-4)

    def decide(self, scores: Sequence[float]) -> tuple[int, float] | None:
        """The decision and the probability, or None if any check might have a say."""
        if not (all(map(le, self._low, scores)) and all(map(le, scores, self._high))):
            return None
        row = [1.0, *scores]
        if self._levels:
            if not all(scores[feature] in levels for feature, levels in self._levels):
                return None
            row += [scores[feature] == level for feature, level in self._indicators]
        variables = (np.array(row) - self._centre) * self._stretch
        white = self._whitening.dot(variables)
        if white.dot(white) > self._reach:
            return None
        log_odds = float(np.multiply.reduce(variables[self._factors]).dot(self._coefficients))
        if not -700 < log_odds < math.inf:
            return None
        probability = 1 / (1 + math.exp(-log_odds))
        threshold, reject_below = self._rules.threshold, self._rules.reject_below
        if abs(probability - threshold) < HAIR or abs(probability - reject_below) < HAIR:
            return None
        return band(probability, threshold, reject_below), probability
