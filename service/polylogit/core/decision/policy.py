"""The policy: every check, and which one wins. This is the only place that says so."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from polylogit.core.arrays import Indices, Mask, Matrix, Vector
from polylogit.core.decision.checks import OutsideBox, OutsideEllipsoid, missing, overflow, unseen_level
from polylogit.core.decision.envelope import ALL_PARTS, GOOD_PARTS, Envelope

ACCEPT, REVIEW, REJECT = 0, 1, 2
DECISIONS = ("accept", "review", "reject")


class Answers(NamedTuple):
    """`decision` indexes DECISIONS, and `reason` indexes `reason_names`."""

    decision: Indices
    probability: Vector
    reason: Indices


class Check(NamedTuple):
    """`features` has the feature that each row of the mask names, or None.

    A check `as_given` sees the scores before any gap is filled.
    """

    reason: str
    decision: int
    fires: Callable[[Matrix, Vector], Mask]
    features: Sequence[int | None] = (None,)
    only_if_accepted: bool = False
    as_given: bool = False


def band(probability: Any, threshold: float, reject_below: float, one: Any = 1) -> Any:
    """The decision by probability alone, for a float or an array, in the type of `one`."""
    return (probability < threshold) * one + (probability < reject_below)


def fillable(gaps: Mask, limited: Mask) -> Mask:
    """The gaps that `impute` fills: none under a hard limit, and none if over half the scores are gaps."""
    few: Mask = np.add.reduce(gaps) <= len(limited) // 2
    return gaps & ~limited[:, None] & few


@dataclass(frozen=True)
class Rules:
    """A policy and its envelope, in arrays.

    `limits` is [2, features], low then high, infinite where open. `levels` are the known categories.
    """

    threshold: float
    reject_below: float
    limits: Matrix
    out_of_range: str
    missing: str
    envelope: Envelope
    levels: dict[int, Vector]

    @cached_property
    def checks(self) -> list[Check]:
        """In order of precedence: the first that fires gives the decision and the reason."""
        each = range(self.limits.shape[1])
        beyond = REJECT if self.out_of_range == "reject" else REVIEW
        box, ellipsoid = self._envelope_checks(ALL_PARTS, beyond)
        limit = Check("limit", REJECT, outside_limits(self.limits), each, as_given=True)
        checks = [
            *([limit] if self._limited.any() else []),
            Check("missing", REJECT if self.missing == "reject" else REVIEW, missing, each),
            *box,
            *(
                Check("unseen_category", beyond, partial(unseen_level, feature, levels), [feature])
                for feature, levels in self.levels.items()
            ),
            *ellipsoid,
            Check("overflow", REVIEW, overflow),
        ]
        checks.sort(key=lambda check: check.decision != REJECT)
        box, ellipsoid = self._envelope_checks(GOOD_PARTS, beyond)
        of_good = box + ellipsoid + self._hole_checks(beyond)
        return checks + [check._replace(only_if_accepted=True) for check in of_good]

    def _hole_checks(self, decision: int) -> list[Check]:
        """Those on places inside the good parts' margins where none of them lay."""
        checks, gaps, neighbours = [], self.envelope.gaps, self.envelope.neighbours
        if gaps:
            checks.append(Check("out_of_range", decision, gaps, gaps.features.tolist(), as_given=True))
        if neighbours:
            checks.append(Check("unusual_combination", decision, neighbours))
        if self.envelope.frontier is not None:
            low, high = self.envelope.frontier[..., None]
            checks.append(Check("out_of_range", decision, OutsideBox(low, high), range(len(low))))
        return [] if self.out_of_range == "extrapolate" else checks

    def _envelope_checks(self, side: int, decision: int) -> tuple[list[Check], list[Check]]:
        """Those on each score alone, and those on their combination."""
        if self.out_of_range == "extrapolate":
            return [], []
        low, high = self.envelope.ranges(side)
        low[list(self.levels)], high[list(self.levels)] = -np.inf, np.inf
        ranges = Check("out_of_range", decision, OutsideBox(low[:, None], high[:, None]), range(len(low)))
        far_off = OutsideEllipsoid(self.envelope.ellipsoids[side], self.envelope.reach(side))
        combined = [Check("unusual_combination", decision, far_off)]
        return [ranges], combined if len(far_off.ellipsoid.whitening) else []

    @cached_property
    def _limited(self) -> Mask:
        limited: Mask = np.isfinite(self.limits[0]) | np.isfinite(self.limits[1])
        return limited

    def fill(self, scores: Matrix) -> Matrix:
        """Put the median in each gap that is allowed. A part with no score at all stays as it is."""
        medians, optional = self.envelope.medians[:, None], self.envelope.optional
        if optional is not None:
            gaps = np.isnan(scores)
            scores = np.where(gaps & optional[:, None] & np.logical_or.reduce(~gaps), medians, scores)
        if self.missing == "impute":
            scores = np.where(fillable(np.isnan(scores), self._limited), medians, scores)
        return scores

    @cached_property
    def findings(self) -> list[tuple[Check, int | None]]:
        """Each check with each feature that it can name. Finding n is item n − 1, and the highest wins."""
        return [(check, feature) for check in self.checks for feature in check.features][::-1]

    @cached_property
    def _numbers(self) -> Any:
        return np.arange(len(self.findings), 0, -1, dtype=np.int32)[:, None]

    def find(self, given: Matrix, filled: Matrix, log_odds: Vector) -> Indices:
        """Each part's finding, or 0 if no check fires."""
        scores = _readable(filled)
        given = scores if given is filled else _readable(given)
        fired = [check.fires(given if check.as_given else scores, log_odds) for check in self.checks]
        finding: Indices = np.maximum.reduce(np.concatenate(fired) * self._numbers)
        return finding


def _readable(scores: Matrix) -> Matrix:
    return np.where(np.isfinite(scores), scores, np.nan)


def outside_limits(limits: Matrix) -> OutsideBox:
    """Limits are inclusive, also for a score held in single precision, as 1.10000002 for 1.1."""
    single = limits.astype(np.float32)
    held = (single.astype(str).astype(np.float64) == limits) & (np.abs(single) < 2**24)
    return OutsideBox(
        limits[0, :, None], limits[1, :, None], tuple(np.where(held, single, limits)[..., None])
    )
