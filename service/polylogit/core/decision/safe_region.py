"""A quick test that spares most parts the whole policy. It is built from the policy's own checks."""

import numpy as np

from polylogit.core.arrays import Mask, Matrix, Vector
from polylogit.core.decision.checks import OutsideBox, OutsideEllipsoid, missing, overflow
from polylogit.core.decision.policy import Check, Rules
from polylogit.core.features.ellipsoid import Ellipsoid
from polylogit.core.memory_order import extremes

EVERY, ACCEPTED = 0, 1
NEARLY_ALL = 0.99  # of an ellipsoid's reach, since the quick ways round differently


class SafeRegion:
    """Where no check can fire. The boxes become one, and any other kind of check is run as it is.

    Each attribute is a pair: what EVERY part must pass, and what it must also pass to be ACCEPTED.
    """

    def __init__(self, rules: Rules) -> None:
        largest = np.full((2, rules.limits.shape[1]), np.finfo(np.float64).max)
        self.low, self.high = -largest, largest  # Finite, so that no missing score is inside.
        self.ellipsoids: tuple[list[tuple[Ellipsoid, float]], ...] = [], []
        self.others: tuple[list[Check], ...] = [], []
        for check in rules.checks:
            side, fires = ACCEPTED if check.only_if_accepted else EVERY, check.fires
            if isinstance(fires, OutsideBox):
                self.low[side:] = np.maximum(self.low[side:], fires.low.T)
                self.high[side:] = np.minimum(self.high[side:], fires.high.T)
            elif isinstance(fires, OutsideEllipsoid):
                self.ellipsoids[side].append((fires.ellipsoid, fires.reach * NEARLY_ALL))
            elif fires not in (missing, overflow):
                self.others[side].append(check)
        margin = (1 - NEARLY_ALL) / 2
        self._single = all(
            ellipsoid.rounding(self.low[side], self.high[side]) < margin * reach**0.5
            for side in (EVERY, ACCEPTED)
            for ellipsoid, reach in self.ellipsoids[side]
        )

    def holds(self, scores: Matrix, log_odds: Vector, accepted: Mask) -> Mask:
        inside = np.ones((2, len(log_odds)), bool)
        least, greatest = extremes(scores)  # These spare most features a closer look.
        for side, feature in np.argwhere(~((least >= self.low) & (greatest <= self.high))).tolist():
            inside[side] &= scores[feature] >= self.low[side, feature]
            inside[side] &= scores[feature] <= self.high[side, feature]
        for side in (EVERY, ACCEPTED):
            for ellipsoid, reach in self.ellipsoids[side]:
                inside[side] &= ellipsoid.distance(scores, rough=self._single) <= reach
            for check in self.others[side]:
                inside[side] &= ~check.fires(scores, log_odds).any(0)
        holds: Mask = inside[EVERY] & (inside[ACCEPTED] | ~accepted) & np.isfinite(log_odds)
        return holds
