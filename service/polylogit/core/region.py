"""Where no check of the policy can fire. A part outside is not judged here: it goes through them all."""

from typing import Any

import numpy as np

from polylogit.core.arrays import Mask, Matrix, Vector
from polylogit.core.envelope import ALL, MANY_DIRECTIONS, squared_length
from polylogit.core.policy import Rules
from polylogit.core.scaling import Scaling

# The ellipsoid is restated on the variables, which rounds differently.
NEARLY_ALL = 0.99


class Region:
    """One side of the envelope, within the hard limits: a box of scores, and an ellipsoid of variables."""

    def __init__(self, rules: Rules, scaling: Scaling, side: int) -> None:
        low, high = rules.fences
        largest = np.finfo(np.float64).max
        self.low: Vector = np.maximum(np.maximum(low[side], low[ALL]), rules.limits[0]).clip(-largest)
        self.high: Vector = np.minimum(np.minimum(high[side], high[ALL]), rules.limits[1]).clip(None, largest)
        ellipsoid = rules.envelope.ellipsoids[side]
        whitening = ellipsoid.whitening[: None if rules.checks_combinations(side) else 0]
        shift = whitening @ (scaling.centre - ellipsoid.centre)
        self.whitening = np.column_stack([shift, whitening * scaling.scale])
        self.reach = rules.envelope.reach(side) * NEARLY_ALL
        single = len(whitening) >= MANY_DIRECTIONS and self._suits_single(scaling)
        self._rounded: Any = self.whitening.astype(np.float32 if single else np.float64)

    def _suits_single(self, scaling: Scaling) -> bool:
        """Whether, inside the box, rounding to single precision cannot use up the margin."""
        features = len(self.low)
        corners = scaling.variables(np.array([self.low, self.high]).T)[: 1 + features]
        largest = np.nan_to_num(np.abs(corners).max(1))
        blur = np.abs(self.whitening) @ largest * (3 + features) * np.finfo(np.float32).eps
        return bool(blur @ blur < self.reach * (1 - NEARLY_ALL) ** 2 / 4)

    def holds(self, scores: Matrix, variables: Matrix, least: Vector, greatest: Vector) -> Mask:
        """The `least` and `greatest` of the scores spare most features a closer look."""
        if len(self.whitening):
            rounded = variables[: 1 + len(scores)].astype(self._rounded.dtype, copy=False)
            holds = squared_length(self._rounded @ rounded) <= self.reach
        else:
            holds = np.ones(scores.shape[1], bool)
        for feature in (~((least >= self.low) & (greatest <= self.high))).nonzero()[0]:
            holds &= (scores[feature] >= self.low[feature]) & (scores[feature] <= self.high[feature])
        return holds
