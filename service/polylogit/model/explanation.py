"""How sure a probability is, and which features made it."""

from typing import Any

import numpy as np

from polylogit.core.arrays import Matrix, Vector
from polylogit.core.decision.predictor import Predictor
from polylogit.core.features.terms import CELLS
from polylogit.core.loss import sigmoid
from polylogit.schemas.stored import StoredModel

Z_95 = 1.959964


class Explainer:
    """The baseline is the log-odds of the typical part: each score at its training median."""

    def __init__(self, stored: StoredModel, predictor: Predictor) -> None:
        self._features, self._predictor = stored.features, predictor
        polynomial = predictor.polynomial
        self._typical = polynomial.expand(predictor.rules.envelope.medians[:, None])
        self._baseline = float(polynomial.coefficients @ self._typical[:, 0])
        self._root = None
        if stored.covariance_root is not None:
            self._root = np.zeros((polynomial.terms.size,) * 2)
            self._root[np.tri(polynomial.terms.size, dtype=bool)] = stored.covariance_root

    @np.errstate(all="ignore")
    def explain(self, scores: Matrix, probability: Vector) -> tuple[list[Any], list[Any], list[Any]]:
        """The intervals, baselines and contributions, with None for each part that has no probability."""
        polynomial = self._predictor.polynomial
        intervals: list[Any] = []
        contributions: list[Any] = []
        step = max(1, CELLS // polynomial.terms.size)
        for start in range(0, len(probability), step):
            terms = polynomial.expand(self._predictor.rules.fill(scores[:, start : start + step]))
            shares = polynomial.contributions(terms, self._typical).T.tolist()
            contributions += [dict(zip(self._features, row, strict=True)) for row in shares]
            if self._root is None:
                intervals += [None] * len(shares)
            else:
                margin = Z_95 * np.linalg.norm(self._root @ terms, axis=0)
                intervals += sigmoid(polynomial.coefficients @ terms + np.array([-margin, margin])).T.tolist()
        baselines: list[Any] = [self._baseline] * len(probability)
        for row in np.flatnonzero(np.isnan(probability)).tolist():
            intervals[row] = baselines[row] = contributions[row] = None
        return intervals, baselines, contributions
