"""The logistic loss of single parts."""

import numpy as np

from polylogit.core.arrays import Vector

# exp() is taken no further out than this: beyond, it changes nothing but may overflow or go subnormal.
FAR = {np.float64: 200.0, np.float32: 60.0}


def sigmoid(log_odds: Vector, out: Vector | None = None) -> Vector:
    odds_against = np.exp(np.negative(log_odds, out), out)
    probability: Vector = np.divide(1.0, np.add(odds_against, 1.0, out), out)
    return probability


class Pointwise:
    """Each row's loss, log(1 + exp(−sign·z)), with its slope p − y and curvature p·(1 − p) in z."""

    def __init__(self, log_odds: Vector, signs: Vector) -> None:
        against = np.negative(signs)
        wrongness = log_odds * against
        far = FAR[log_odds.dtype.type]
        odds = wrongness.clip(-far, far)
        np.exp(odds, out=odds)
        self.loss: Vector = np.maximum(np.log1p(odds), wrongness, out=wrongness)
        self._total = odds + 1
        self._wrong = np.divide(odds, self._total, out=odds)
        self.slope: Vector = np.multiply(self._wrong, against, out=against)

    def curvature(self) -> Vector:
        curvature: Vector = self._wrong / self._total
        return curvature
