"""A few parts inside the safe region, decided in as few numpy calls as will do."""

import math
from itertools import chain

import numpy as np

from polylogit.core.arrays import Matrix
from polylogit.core.decision.policy import REVIEW, Answers, Rules, band
from polylogit.core.decision.safe_region import ACCEPTED, SafeRegion
from polylogit.core.features.polynomial import Polynomial

# These parts and a batch round differently, so a part this close to a threshold is left to the batch.
HAIR = 1e-9


class FewParts:
    def __init__(self, polynomial: Polynomial, rules: Rules, region: SafeRegion) -> None:
        self._polynomial, self._factors = polynomial, polynomial.terms.padded
        self._thresholds = rules.threshold, rules.reject_below
        # Even under `extrapolate`, stay where the arithmetic cannot overflow.
        low, high = rules.envelope.ranges()
        self._low = np.maximum(region.low[ACCEPTED], low)[:, None]
        self._high = np.minimum(region.high[ACCEPTED], high)[:, None]
        self._ellipsoids = list(chain(*region.ellipsoids))
        self._others = list(chain(*region.others))

    def decide(self, scores: Matrix) -> Answers | None:
        """None unless no check can fire for any of them, whatever its probability."""
        if np.count_nonzero((self._low <= scores) & (scores <= self._high)) < scores.size:
            return None
        for ellipsoid, reach in self._ellipsoids:
            white = ellipsoid.whitening.dot(ellipsoid.centred(scores))
            if not all(map(reach.__ge__, np.vecdot(white.T, white.T).tolist())):
                return None
        variables = self._polynomial.scaling.variables(scores)
        log_odds = self._polynomial.coefficients.dot(np.multiply.reduce(variables.take(self._factors, 0)))
        for check in self._others:
            if np.count_nonzero(check.fires(scores, log_odds)):
                return None
        threshold, reject_below = self._thresholds
        decisions, probabilities = [], []
        for own in log_odds.tolist():
            if not -700 < own < math.inf:
                return None
            probability = 1 / (1 + math.exp(-own))
            if abs(probability - threshold) < HAIR or abs(probability - reject_below) < HAIR:
                return None
            decisions.append(band(probability, threshold, reject_below))
            probabilities.append(probability)
        reasons = [int(decision == REVIEW) for decision in decisions]
        return Answers(np.array(decisions), np.array(probabilities), np.array(reasons))
