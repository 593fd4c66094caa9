"""A lone part inside the safe region, decided in as few numpy calls as will do."""

import math
from collections.abc import Sequence
from operator import le

import numpy as np

from polylogit.core.arrays import Vector
from polylogit.core.decision.policy import ACCEPT, band
from polylogit.core.decision.predictor import Predictor
from polylogit.core.decision.safe_region import ACCEPTED, EVERY
from polylogit.core.features.ellipsoid import on_own_scale
from polylogit.core.features.terms import padded

# One part and a batch round differently, so a part this close to a threshold is left to the batch.
HAIR = 1e-9


class OnePart:
    def __init__(self, predictor: Predictor) -> None:
        self._rules, self._region = predictor.rules, predictor.safe_region
        self._polynomial = predictor.polynomial
        self._factors = padded([(), *predictor.polynomial.terms.terms])
        # Even under `extrapolate`, stay where the arithmetic cannot overflow.
        low, high = self._rules.envelope.ranges()
        lows, highs = np.maximum(self._region.low, low), np.minimum(self._region.high, high)
        self._boxes = list(zip(lows.tolist(), highs.tolist(), strict=True))

    def decide(self, scores: Sequence[float]) -> tuple[int, float] | None:
        """The decision and the probability, or None if the predictor must say."""
        among_good = self._in_box(scores, ACCEPTED)
        if not (among_good or self._in_box(scores, EVERY)):
            return None
        row, polynomial = np.array(scores, np.float64), self._polynomial
        variables = polynomial.scaling.variables(row[:, None])
        log_odds = float(np.multiply.reduce(variables.take(self._factors)).dot(polynomial.coefficients))
        if not (-700 < log_odds < math.inf and self._passes(row, log_odds, EVERY)):
            return None
        probability = 1 / (1 + math.exp(-log_odds))
        threshold, reject_below = self._rules.threshold, self._rules.reject_below
        if abs(probability - threshold) < HAIR or abs(probability - reject_below) < HAIR:
            return None
        decision = band(probability, threshold, reject_below)
        if decision == ACCEPT and not (among_good and self._passes(row, log_odds, ACCEPTED)):
            return None
        return decision, probability

    def _in_box(self, scores: Sequence[float], side: int) -> bool:
        low, high = self._boxes[side]
        return all(map(le, low, scores)) and all(map(le, scores, high))

    def _passes(self, row: Vector, log_odds: float, side: int) -> bool:
        for ellipsoid, reach in self._region.ellipsoids[side]:
            own = row if ellipsoid.signs is None else on_own_scale(row[:, None], ellipsoid.signs)[:, 0]
            white = ellipsoid.whitening.dot(own - ellipsoid.centre)
            if not white.dot(white) <= reach:
                return False
        for check in self._region.others[side]:
            if np.count_nonzero(check.fires(row[:, None], np.array([log_odds]))):
                return False
        return True
