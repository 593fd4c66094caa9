"""A single plain part, decided in as few numpy calls as will do. Any other is left to the predictor."""

import math
from collections.abc import Sequence
from operator import le

import numpy as np

from polylogit.core.arrays import Vector
from polylogit.core.envelope import ALL, GOOD
from polylogit.core.policy import ACCEPT, band
from polylogit.core.predictor import Predictor
from polylogit.core.terms import padded

# One part and a batch round differently, so a part this close to a threshold is left to the batch.
HAIR = 1e-9


class OnePart:
    def __init__(self, predictor: Predictor) -> None:
        polynomial, rules = predictor.polynomial, predictor.rules
        scaling = polynomial.scaling
        self._all, self._good = _Region(predictor, ALL), _Region(predictor, GOOD)
        self._thresholds = rules.threshold, rules.reject_below
        self._levels = [(feature, set(levels.tolist())) for feature, levels in rules.levels.items()]
        self._indicators = list(zip(*(array.tolist() for array in scaling.indicators), strict=True))
        self._centre = np.pad(scaling.centre, (1, len(self._indicators)))
        self._stretch = np.pad(1 / scaling.scale, (1, len(self._indicators)), constant_values=1)
        self._factors = padded([(), *polynomial.terms.terms])
        self._coefficients = polynomial.coefficients

    def decide(self, scores: Sequence[float]) -> tuple[int, float] | None:
        """The decision and the probability, or None if any check might have a say."""
        if not self._all.holds(scores):
            return None
        row = [1.0, *scores]
        if self._levels:
            if not all(scores[feature] in levels for feature, levels in self._levels):
                return None
            row += [scores[feature] == level for feature, level in self._indicators]
        variables = (np.array(row) - self._centre) * self._stretch
        log_odds = float(np.multiply.reduce(variables.take(self._factors)).dot(self._coefficients))
        if not (-700 < log_odds < math.inf and self._all.is_usual(variables)):
            return None
        probability = 1 / (1 + math.exp(-log_odds))
        threshold, reject_below = self._thresholds
        if abs(probability - threshold) < HAIR or abs(probability - reject_below) < HAIR:
            return None
        decision = band(probability, threshold, reject_below)
        if decision == ACCEPT and not (self._good.holds(scores) and self._good.is_usual(variables)):
            return None
        return decision, probability


class _Region:
    """One side of the envelope, with its ellipsoid restated on the variables."""

    def __init__(self, predictor: Predictor, side: int) -> None:
        rules, scaling = predictor.rules, predictor.polynomial.scaling
        # Even under `extrapolate`, stay where the arithmetic cannot overflow.
        low, high = rules.envelope.fences()
        self._low = np.maximum(rules.boxes[0][side], low[ALL]).tolist()
        self._high = np.minimum(rules.boxes[1][side], high[ALL]).tolist()
        ellipsoid = rules.envelope.ellipsoids[side]
        whitening = ellipsoid.whitening[: None if rules.checks_combinations(side) else 0]
        shift = whitening @ (scaling.centre - ellipsoid.centre)
        indicators = np.zeros((len(whitening), len(scaling.indicators[0])))
        self._whitening = np.column_stack([shift, whitening * scaling.scale, indicators])
        self._reach = rules.envelope.reach(side) * (1 - 1e-4)

    def holds(self, scores: Sequence[float]) -> bool:
        return all(map(le, self._low, scores)) and all(map(le, scores, self._high))

    def is_usual(self, variables: Vector) -> bool:
        white = self._whitening.dot(variables)
        return bool(white.dot(white) <= self._reach)
