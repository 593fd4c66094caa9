"""The bare model: from scores to log-odds, and what they are made of."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from polylogit.core.arrays import Matrix, Vector
from polylogit.core.features.scaling import Scaling
from polylogit.core.features.terms import TermMap


@dataclass(frozen=True)
class Polynomial:
    """`coefficients` are the intercept, then a weight for each term."""

    scaling: Scaling
    terms: TermMap
    coefficients: Vector

    def log_odds(self, scores: Matrix) -> Vector:
        return self.at(self.scaling.variables(scores))

    def at(self, variables: Matrix) -> Vector:
        return self.terms.matvec(self.terms.factors(variables), self.coefficients)

    def expand(self, scores: Matrix) -> Matrix:
        return self.terms.expand(self.terms.factors(self.scaling.variables(scores)))

    def contributions(self, terms: Matrix, typical: Matrix) -> Matrix:
        """[features, rows]: how far each feature moves the log-odds from those of the `typical` part.

        Each term's change is shared among its features in proportion to their powers.
        """
        return self._shares @ (terms - typical)

    @cached_property
    def _shares(self) -> Matrix:
        features = len(self.scaling.centre)
        owners = [0, *range(features), *self.scaling.indicators[0]]
        shares = np.zeros((features, self.terms.size))
        for place, term in enumerate(self.terms.terms, 1):
            for variable in term:
                shares[owners[variable], place] += self.coefficients[place] / len(term)
        return shares
