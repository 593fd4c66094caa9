"""The one way to a decision: fill the gaps, take the log-odds, screen by the checks, and settle.

Predictions, validation and the ONNX export all go through `screen` and `settle`.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from polylogit.core.arrays import Indices, Matrix, Vector
from polylogit.core.dataset import block_rows
from polylogit.core.decision.few_parts import FewParts
from polylogit.core.decision.policy import ACCEPT, DECISIONS, REVIEW, Answers, Rules, band
from polylogit.core.decision.safe_region import SafeRegion
from polylogit.core.features.polynomial import Polynomial
from polylogit.core.loss import sigmoid
from polylogit.core.memory_order import by_feature, take_rows
from polylogit.core.threads import on_threads, one_blas_thread, stretches

PLAIN_REASONS = (None, "uncertain")  # where the probability decides
FEATURE_REASONS = ("limit", "missing", "out_of_range", "unseen_category")
PART_REASONS = (*PLAIN_REASONS, "unusual_combination", "overflow")
FEW_PARTS = 16  # Up to here, a loop over the parts is quicker than numpy.
FEW_SCORES = 4000  # Up to here, numpy's cost for each call outweighs what the safe region saves.

Take = Callable[[Any, Any], Any]


def reason_names(features: Sequence[str]) -> list[str | None]:
    return [*PART_REASONS, *(f"{reason}:{feature}" for reason in FEATURE_REASONS for feature in features)]


class Predictor:
    """A model and its policy. Scores are [features, rows], in any memory order."""

    def __init__(self, polynomial: Polynomial, rules: Rules) -> None:
        self.polynomial = polynomial
        self.rules = rules

    def screen(self, scores: Matrix) -> tuple[Matrix, Vector, Indices]:
        """The filled scores, the bare probability, and each part's finding among `rules.findings`."""
        filled = self.rules.fill(scores)
        log_odds = self.polynomial.log_odds(filled)
        return filled, sigmoid(log_odds), self.rules.find(scores, filled, log_odds)

    def settle(self, finding: Indices, by_probability: Any, take: Take = np.ndarray.take) -> tuple[Any, Any]:
        """The decisions and the reasons. `take` looks them up in a table."""
        decisions, reasons = self._settlements
        place = finding * len(DECISIONS) + by_probability
        return take(decisions, place), take(reasons, place)

    @cached_property
    def _settlements(self) -> tuple[Any, Any]:
        """The decision and the reason for each finding, with each decision by probability in turn."""
        plain = [(decision, int(decision == REVIEW)) for decision in range(len(DECISIONS))]
        table, features = list(plain), self.rules.limits.shape[1]
        for check, feature in self.rules.findings:
            if feature is None:
                reason = PART_REASONS.index(check.reason)
            else:
                reason = len(PART_REASONS) + FEATURE_REASONS.index(check.reason) * features + feature
            stopped = check.decision, reason
            table += [stopped, *plain[1:]] if check.only_if_accepted else [stopped] * len(DECISIONS)
        decisions, reasons = zip(*table, strict=True)
        return np.array(decisions, np.int8), np.array(reasons, np.int32)

    def answer(self, scores: Matrix, take: Take = np.ndarray.take) -> Answers:
        """Put each part through the whole policy. One that a check stops has no probability."""
        _, probability, finding = self.screen(scores)
        by_probability = band(probability, self.rules.threshold, self.rules.reject_below)
        decision, reason = self.settle(finding, by_probability, take)
        return Answers(decision, np.where(reason < len(PLAIN_REASONS), probability, np.nan), reason)

    @np.errstate(all="ignore")
    def decide(self, scores: Matrix) -> Answers:
        """The same as `answer`, but quick and small in memory however many the parts are."""
        count = scores.shape[1]
        if 0 < count <= FEW_PARTS and (plain := self._few_parts.decide(scores)):
            return plain
        if scores.size <= FEW_SCORES and count <= self.polynomial.terms.rows_at_once:
            return self.answer(scores)
        step = min(block_rows(1 + self.polynomial.scaling.width), self.polynomial.terms.rows_at_once)
        answers = Answers(np.empty(count, np.int8), np.empty(count), np.empty(count, np.int32))

        def fill_in(rows: slice) -> None:
            self._skim(by_feature(scores[:, rows]), Answers._make(field[rows] for field in answers))

        if count <= step:
            fill_in(slice(None))
        else:
            with one_blas_thread():
                on_threads(fill_in, stretches(count, step))
        return answers

    @cached_property
    @np.errstate(all="ignore")
    def safe_region(self) -> SafeRegion:
        return SafeRegion(self.rules)

    @cached_property
    def _few_parts(self) -> FewParts:
        return FewParts(self.polynomial, self.rules, self.safe_region)

    def _skim(self, scores: Matrix, answers: Answers) -> None:
        """Fill in `answers`: by probability inside the safe region, and by the whole policy outside."""
        rules, log_odds = self.rules, self.polynomial.log_odds(scores)
        sigmoid(log_odds, answers.probability)
        answers.decision[:] = band(answers.probability, rules.threshold, rules.reject_below, np.int8(1))
        answers.reason[:] = answers.decision == REVIEW
        others = np.flatnonzero(~self.safe_region.holds(scores, log_odds, answers.decision == ACCEPT))
        if len(others):
            for field, checked in zip(answers, self.answer(take_rows(scores, others)), strict=True):
                field[others] = checked
