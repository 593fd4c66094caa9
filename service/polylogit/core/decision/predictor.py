"""Deciding parts. Nearly all are plainly inside the envelope, and only the others go through each check."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from polylogit.core.arrays import Indices, Matrix, Vector
from polylogit.core.dataset import block_rows
from polylogit.core.decision.envelope import ALL_PARTS, GOOD_PARTS
from polylogit.core.decision.policy import ACCEPT, REVIEW, Rules, band, settle, verdicts
from polylogit.core.decision.safe_region import Region
from polylogit.core.features.polynomial import Polynomial
from polylogit.core.loss import sigmoid
from polylogit.core.memory_order import by_feature
from polylogit.core.threads import on_threads, one_blas_thread, stretches

PLAIN_REASONS = (None, "uncertain")
FEATURE_REASONS = ("limit", "missing", "out_of_range", "unseen_category")
PART_REASONS = (*PLAIN_REASONS, "unusual_combination", "overflow")
_ONE = np.int8(1)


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
    def region(self) -> Region:
        return Region(self.rules, self.polynomial.scaling)

    @np.errstate(all="ignore")
    def decide(self, scores: Matrix) -> Answers:
        """`scores` is [features, rows], in any memory order."""
        count = scores.shape[1]
        answers = Answers(np.empty(count, np.int8), np.empty(count), np.empty(count, np.int32))
        step = min(block_rows(1 + self.polynomial.scaling.width), self.polynomial.terms.rows_at_once)

        def skim(rows: slice) -> Indices:
            others = self._skim(scores[:, rows], Answers._make(field[rows] for field in answers))
            return others + int(rows.start)

        def check(rows: Indices) -> None:
            for field, checked in zip(answers, self.check(by_feature(scores[:, rows])), strict=True):
                field[rows] = checked

        if count <= step:
            if len(others := self._skim(scores, answers)):
                check(others)
            return answers
        with one_blas_thread():
            others = np.concatenate(on_threads(skim, stretches(count, step)))
            if len(others):
                on_threads(check, [others[rows] for rows in stretches(len(others), step)])
        return answers

    def _skim(self, scores: Matrix, answers: Answers) -> Indices:
        """Answer as if every part were plain, and give the rows of those that may not be."""
        rules, scores = self.rules, by_feature(scores)
        variables = self.polynomial.scaling.variables(scores)
        inside = self.region.holds(scores, variables)
        log_odds = self.polynomial.at(variables)
        sigmoid(log_odds, answers.probability)
        answers.decision[:] = band(answers.probability, rules.threshold, rules.reject_below, _ONE)
        answers.reason[:] = answers.decision == REVIEW

        plain = (
            inside[ALL_PARTS] & (inside[GOOD_PARTS] | (answers.decision != ACCEPT)) & np.isfinite(log_odds)
        )
        for category, levels in rules.levels.items():
            plain &= np.isin(scores[category], levels)
        return np.flatnonzero(~plain)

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
