"""The terms of degree 1, read straight from the scores, so that large data needs no scaled copy."""

import numpy as np

from polylogit.core.arrays import Matrix, Precision, Vector
from polylogit.core.features.scaling import Scaling
from polylogit.core.features.terms import TermMap, linear_map

MOST_OFFSET = 1e4  # standard deviations from zero; scores further out would lose more than four digits


class UnscaledMap(TermMap):
    """Takes scores in place of variables, in any memory order. The scaling goes into the coefficients."""

    def __init__(self, terms: TermMap, scaling: Scaling) -> None:
        super().__init__(terms.terms, terms.width)
        self._scaling = scaling

    @staticmethod
    def suits(terms: TermMap, scaling: Scaling) -> bool:
        """Whether each term is one score, only centred and scaled."""
        if type(scaling) is not Scaling or scaling.levels or terms.terms != linear_map(scaling.width).terms:
            return False
        return bool((np.abs(scaling.centre) < MOST_OFFSET * scaling.scale).all())

    def factors(self, variables: Matrix, precision: Precision = np.float64) -> Matrix:
        return variables

    def matvec(self, factors: Matrix, coefficients: Vector) -> Vector:
        weights = coefficients[1:] / self._scaling.scale
        log_odds: Vector = weights @ factors + (coefficients[0] - weights @ self._scaling.centre)
        return log_odds

    def rmatvec(self, factors: Matrix, values: Vector) -> Vector:
        total = values.sum()
        return np.append(total, (factors.dot(values) - total * self._scaling.centre) / self._scaling.scale)

    def sandwich(self, factors: Matrix, weights: Vector) -> Matrix:
        return super().sandwich(self._scaling.variables(factors), weights)
