"""A single plain part, decided in as few numpy calls as will do. Any other is left to the predictor."""

import math
from collections.abc import Sequence
from operator import le, mul, sub

import numpy as np

from polylogit.core.decision.envelope import ALL_PARTS, GOOD_PARTS
from polylogit.core.decision.policy import ACCEPT, band
from polylogit.core.decision.predictor import Predictor
from polylogit.core.features.terms import padded

# One part and a batch round differently, so a part this close to a threshold is left to the batch.
HAIR = 1e-9


class OnePart:
    def __init__(self, predictor: Predictor) -> None:
        polynomial, rules, region = predictor.polynomial, predictor.rules, predictor.region
        scaling = polynomial.scaling
        # Even under `extrapolate`, stay where the arithmetic cannot overflow.
        low, high = rules.envelope.fences()
        lows, highs = np.maximum(region.low, low[ALL_PARTS]), np.minimum(region.high, high[ALL_PARTS])
        self._boxes = list(zip(lows.tolist(), highs.tolist(), strict=True))
        self._thresholds = rules.threshold, rules.reject_below
        self._levels = [(feature, set(levels.tolist())) for feature, levels in rules.levels.items()]
        self._indicators = list(zip(*(array.tolist() for array in scaling.indicators), strict=True))
        self._centre, self._stretch = scaling.centre.tolist(), (1 / scaling.scale).tolist()
        stacked = region.whitening.reshape(-1, 1 + len(self._centre))
        self._whitening = np.pad(stacked, [(0, 0), (0, len(self._indicators))])
        self._split = region.whitening.shape[1]
        self._factors = padded([(), *polynomial.terms.terms])
        self._coefficients = polynomial.coefficients

    def decide(self, scores: Sequence[float]) -> tuple[int, float] | None:
        """The decision and the probability, or None if any check might have a say."""
        among_good = self._in_box(scores, GOOD_PARTS)
        if not (among_good or self._in_box(scores, ALL_PARTS)):
            return None
        row = [1.0, *map(mul, map(sub, scores, self._centre), self._stretch)]
        if self._levels:
            if not all(scores[feature] in levels for feature, levels in self._levels):
                return None
            row += [scores[feature] == level for feature, level in self._indicators]
        variables = np.array(row)
        log_odds = float(np.multiply.reduce(variables.take(self._factors)).dot(self._coefficients))
        white = self._whitening.dot(variables).tolist()
        if not (-700 < log_odds < math.inf and math.hypot(*white[: self._split]) <= 1):
            return None
        probability = 1 / (1 + math.exp(-log_odds))
        threshold, reject_below = self._thresholds
        if abs(probability - threshold) < HAIR or abs(probability - reject_below) < HAIR:
            return None
        decision = band(probability, threshold, reject_below)
        if decision == ACCEPT and not (among_good and math.hypot(*white[self._split :]) <= 1):
            return None
        return decision, probability

    def _in_box(self, scores: Sequence[float], side: int) -> bool:
        low, high = self._boxes[side]
        return all(map(le, low, scores)) and all(map(le, scores, high))
