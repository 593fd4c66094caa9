"""The policy: every check, and which one wins. This is the only place that says so.

`screen` and `settle` use nothing but plain array expressions, so the ONNX export can trace them.
"""

from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any, NamedTuple

import numpy as np

from polylogit.core.arrays import Mask, Matrix, Vector
from polylogit.core.decision.envelope import ALL_PARTS, GOOD_PARTS, Envelope

# In order of precedence: the largest wins.
ACCEPT, REVIEW, REJECT = 0, 1, 2
DECISIONS = ("accept", "review", "reject")


class Check(NamedTuple):
    """`fired` is [features, rows] if the reason names a feature, and [rows] if not."""

    reason: str
    fired: Mask
    decision: int
    only_if_accepted: bool = False


def band(probability: Any, threshold: float, reject_below: float, one: Any = 1) -> Any:
    """The decision by probability alone, for a float or an array, in the type of `one`."""
    return (probability < threshold) * one + (probability < reject_below) * one


def fillable(gaps: Mask, limited: Mask) -> Mask:
    """The gaps that `impute` fills: none under a hard limit, and none if over half the scores are gaps."""
    few: Mask = np.sum(gaps, axis=0) <= len(limited) // 2
    return gaps & ~limited[:, None] & few


@dataclass(frozen=True)
class Rules:
    """`limits` is [2, features], low then high, infinite where open. `levels` are the known categories."""

    threshold: float
    reject_below: float
    limits: Matrix
    out_of_range: str
    missing: str
    envelope: Envelope
    levels: dict[int, Vector]

    @property
    def extrapolates(self) -> bool:
        return self.out_of_range == "extrapolate"

    @cached_property
    def fences(self) -> tuple[Matrix, Matrix]:
        """As the envelope's, but open where no range applies."""
        low, high = self.envelope.fences()
        unranged = slice(None) if self.extrapolates else list(self.levels)
        low[:, unranged], high[:, unranged] = -np.inf, np.inf
        return low, high

    def fill(self, scores: Matrix) -> Matrix:
        if self.missing != "impute":
            return scores
        gaps = fillable(np.isnan(scores), np.isfinite(self.limits[0]) | np.isfinite(self.limits[1]))
        return np.where(gaps, self.envelope.medians[:, None], scores)

    def checks_combinations(self, side: int) -> bool:
        return not self.extrapolates and len(self.envelope.ellipsoids[side].whitening) > 0

    def unusual(self, scores: Matrix, side: int) -> Mask:
        return self.envelope.ellipsoids[side].distance(scores) > self.envelope.reach(side)

    def _on_limit(self, scores: Matrix) -> Mask:
        """Limits are inclusive, also for a score held in single precision, as 1.10000002 for 1.1."""
        low, high = self._single_limits
        on_limit: Mask = (scores == low[:, None]) | (scores == high[:, None])
        return on_limit

    @cached_property
    def _single_limits(self) -> Matrix:
        single = self.limits.astype(np.float32)
        held = (single.astype(str).astype(np.float64) == self.limits) & (np.abs(single) < 2**24)
        return np.where(held, single, self.limits)

    def screen(self, scores: Matrix, log_odds: Vector) -> list[Check]:
        """The checks on filled scores, in the order in which they give their reason."""
        present = np.isfinite(scores)
        complete = ~np.any(~present, axis=0)
        beyond = REJECT if self.out_of_range == "reject" else REVIEW
        low, high = self.fences

        def outside(low: Vector, high: Vector) -> Mask:
            return present & ((scores < low[:, None]) | (scores > high[:, None]))

        checks = [
            Check("limit", outside(*self.limits) & ~self._on_limit(scores), REJECT),
            Check("missing", ~present, REJECT if self.missing == "reject" else REVIEW),
            Check("out_of_range", outside(low[ALL_PARTS], high[ALL_PARTS]), beyond),
        ]
        for feature, levels in self.levels.items():
            unseen = ~np.any(scores[feature] == levels[:, None], axis=0)
            this_feature = np.arange(len(low[0]))[:, None] == feature
            checks.append(Check("unseen_category", present & unseen & this_feature, beyond))
        if self.checks_combinations(ALL_PARTS):
            checks.append(Check("unusual_combination", complete & self.unusual(scores, ALL_PARTS), beyond))
        checks.append(
            Check("out_of_range", outside(low[GOOD_PARTS], high[GOOD_PARTS]), beyond, only_if_accepted=True)
        )
        if self.checks_combinations(GOOD_PARTS):
            checks.append(
                Check("unusual_combination", self.unusual(scores, GOOD_PARTS), beyond, only_if_accepted=True)
            )
        return [*checks, Check("overflow", ~np.isfinite(log_odds), REVIEW)]


def verdicts(checks: list[Check], by_probability: Any) -> list[Any]:
    """What each check says of each row: its decision where it fires, and ACCEPT where it does not."""
    said: list[Any] = []
    for check in checks:
        fired = np.any(check.fired, axis=0) if check.fired.ndim == 2 else check.fired
        if check.only_if_accepted:  # so far: by its probability, and by every check before this one
            fired = fired & (by_probability == ACCEPT) & (reduce(np.maximum, said) == ACCEPT)
        said.append(fired * check.decision)
    return said


def settle(said: list[Any], by_probability: Any) -> tuple[Any, Mask]:
    """The decisions, and whether a check gave them in place of the probability."""
    worst = reduce(np.maximum, said)
    stopped = worst > ACCEPT
    return np.where(stopped, worst, by_probability), stopped
