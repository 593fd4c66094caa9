"""Deciding parts. Nearly all are plainly inside the envelope, and only the others go through each check."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from polylogit.core.arrays import Indices, Matrix, Vector
from polylogit.core.envelope import ALL, GOOD
from polylogit.core.layout import by_feature, extremes
from polylogit.core.objective import sigmoid
from polylogit.core.parts import block_rows
from polylogit.core.policy import ACCEPT, REVIEW, Rules, band, settle, verdicts
from polylogit.core.polynomial import Polynomial
from polylogit.core.region import Region
from polylogit.core.threads import add_on_threads, one_blas_thread, stretches

PLAIN_REASONS = (None, "uncertain")
FEATURE_REASONS = ("limit", "missing", "out_of_range", "unseen_category")
PART_REASONS = (*PLAIN_REASONS, "unusual_combination", "overflow")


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

    @cached_property
    @np.errstate(all="ignore")
    def regions(self) -> list[Region]:
        return [Region(self.rules, self.polynomial.scaling, side) for side in (ALL, GOOD)]

    @np.errstate(all="ignore")
    def decide(self, scores: Matrix) -> Answers:
        """`scores` is [features, rows], in any memory order."""
        count = scores.shape[1]
        answers = Answers(np.empty(count, np.int8), np.empty(count), np.empty(count, np.int32))
        step = min(block_rows(1 + self.polynomial.scaling.width), self.polynomial.terms.rows_at_once)
        if count <= step:
            self._decide(scores, answers)
            return answers

        def decide_on(rows: slice) -> int:
            self._decide(scores[:, rows], Answers._make(field[rows] for field in answers))
            return 0

        with one_blas_thread():
            add_on_threads(decide_on, stretches(count, step))
        return answers

    def _decide(self, scores: Matrix, answers: Answers) -> None:
        rules, scores = self.rules, by_feature(scores)
        variables = self.polynomial.scaling.variables(scores)
        log_odds = self.polynomial.at(variables)
        answers.probability[:] = sigmoid(log_odds)
        answers.decision[:] = band(answers.probability, rules.threshold, rules.reject_below, np.int8(1))
        answers.reason[:] = answers.decision == REVIEW

        ends = extremes(scores)
        plain = self.regions[GOOD].holds(scores, variables, *ends) | (answers.decision != ACCEPT)
        plain &= self.regions[ALL].holds(scores, variables, *ends) & np.isfinite(log_odds)
        for category, levels in rules.levels.items():
            plain &= np.isin(scores[category], levels)
        if np.count_nonzero(plain) < len(plain):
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
