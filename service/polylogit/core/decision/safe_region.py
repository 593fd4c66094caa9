"""Where no check of the policy can fire. A part outside is not judged here: it goes through them all."""

from typing import Any

import numpy as np

from polylogit.core.arrays import Mask, Matrix
from polylogit.core.decision.envelope import ALL_PARTS, GOOD_PARTS
from polylogit.core.decision.policy import Rules
from polylogit.core.features.ellipsoid import MANY_DIRECTIONS
from polylogit.core.features.scaling import Scaling
from polylogit.core.memory_order import extremes

# The ellipsoids are restated on the variables, which rounds differently.
NEARLY_ALL = 0.99


class Region:
    """For each side of the envelope: a box of scores within the hard limits, and an ellipsoid of variables.

    `low` and `high` are [2, features]. `whitening` is [sides, directions, 1 + features], and takes each
    ellipsoid to the unit ball. It has zeros for directions that a side lacks, and ends at the last with any.
    """

    def __init__(self, rules: Rules, scaling: Scaling) -> None:
        low, high = rules.fences
        largest = np.finfo(np.float64).max
        self.low: Matrix = np.maximum(np.maximum(low, low[ALL_PARTS]), rules.limits[0]).clip(-largest)
        self.high: Matrix = np.minimum(np.minimum(high, high[ALL_PARTS]), rules.limits[1]).clip(None, largest)
        checked = {
            side: rules.envelope.ellipsoids[side]
            for side in (ALL_PARTS, GOOD_PARTS)
            if rules.checks_combinations(side)
        }
        directions = max((len(ellipsoid.whitening) for ellipsoid in checked.values()), default=0)
        self.whitening = np.zeros((max(checked, default=-1) + 1, directions, 1 + len(scaling.centre)))
        for side, ellipsoid in checked.items():
            unit = ellipsoid.whitening / np.sqrt(rules.envelope.reach(side) * NEARLY_ALL)
            self.whitening[side, : len(unit), 0] = unit @ (scaling.centre - ellipsoid.centre)
            self.whitening[side, : len(unit), 1:] = unit * scaling.scale
        single = directions >= MANY_DIRECTIONS and self._suits_single(scaling)
        stacked = self.whitening.reshape(-1, 1 + len(scaling.centre))
        self._stacked: Any = stacked.astype(np.float32 if single else np.float64)

    def _suits_single(self, scaling: Scaling) -> bool:
        """Whether, inside the box, rounding to single precision cannot use up the margin."""
        features = len(scaling.centre)
        corners = scaling.variables(np.array([self.low[ALL_PARTS], self.high[ALL_PARTS]]).T)[: 1 + features]
        largest = np.nan_to_num(np.abs(corners).max(1))
        blur = np.abs(self.whitening) @ largest * (3 + features) * np.finfo(np.float32).eps
        return bool(np.square(blur).sum(1).max() < (1 - NEARLY_ALL) ** 2 / 4)

    def holds(self, scores: Matrix, variables: Matrix) -> Mask:
        """[2, rows]: whether each part is inside each side."""
        holds, (sides, directions, width) = np.ones((2, scores.shape[1]), bool), self.whitening.shape
        if sides:
            white = self._stacked @ variables[:width].astype(self._stacked.dtype, copy=False)
            white = white.reshape(sides, directions, scores.shape[1])
            np.less_equal(np.einsum("sij,sij->sj", white, white), 1, out=holds[:sides])
        least, greatest = extremes(scores)  # These spare most features a closer look.
        for side, feature in zip(*(~((least >= self.low) & (greatest <= self.high))).nonzero(), strict=True):
            holds[side] &= (scores[feature] >= self.low[side, feature]) & (
                scores[feature] <= self.high[side, feature]
            )
        return holds
