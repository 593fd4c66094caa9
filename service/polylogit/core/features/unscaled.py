"""A map of degree 1 can read the scores where they lie, which saves a scaled copy of them all."""

import numpy as np

from polylogit.core.arrays import Matrix, Precision, Vector
from polylogit.core.features.scaling import Scaling
from polylogit.core.features.terms import TermMap

# Standard deviations from zero. Scores that lie further out would lose more than four digits.
MOST_OFFSET = 1e4


class Unscaled(TermMap):
    """The same terms, on scores in any memory order: the scaling goes into the coefficients."""

    def __init__(self, terms: TermMap, scaling: Scaling) -> None:
        super().__init__(terms.terms, terms.width)
        self._scaling = scaling
        self._variables = [0, *(variable for (variable,) in terms.terms)]

    @staticmethod
    def suits(terms: TermMap, scaling: Scaling) -> bool:
        near = (np.abs(scaling.centre) < MOST_OFFSET * scaling.scale).all()
        return bool(terms.degree == 1 and not scaling.levels and near)

    def factors(self, variables: Matrix, precision: Precision = np.float64) -> Matrix:
        return variables

    def matvec(self, factors: Matrix, coefficients: Vector) -> Vector:
        by_variable = np.bincount(self._variables, coefficients, 1 + self.width)
        weights = by_variable[1:] / self._scaling.scale
        combined: Vector = weights @ factors + (by_variable[0] - weights @ self._scaling.centre)
        return combined

    def rmatvec(self, factors: Matrix, values: Vector) -> Vector:
        total = values.sum()
        by_feature = (factors.dot(values) - total * self._scaling.centre) / self._scaling.scale
        return np.append(total, by_feature)[self._variables]

    def sandwich(self, factors: Matrix, weights: Vector) -> Matrix:
        return super().sandwich(self._scaling.variables(factors), weights)
