"""The bare model: from scores to log-odds, and what they are made of."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from polylogit.core.arrays import Matrix, Vector
from polylogit.core.features.scaling import Scaling
from polylogit.core.features.terms import TermMap


@dataclass(frozen=True)
class Polynomial:
    """log-odds = Σ coefficient·term(variables(scores)). The first coefficient is the intercept."""

    scaling: Scaling
    terms: TermMap
    coefficients: Vector

    def log_odds(self, scores: Matrix) -> Vector:
        return self.terms.matvec(self.terms.factors(self.scaling.variables(scores)), self.coefficients)

    def expand(self, scores: Matrix) -> Matrix:
        """The constant and the terms, as [size, rows]."""
        return self.terms.expand(self.terms.factors(self.scaling.variables(scores)))

    def contributions(self, terms: Matrix, typical: Matrix) -> Matrix:
        """[features, rows]: how far each feature moves the log-odds from those of the `typical` part.

        Each term's change is shared among its features in proportion to their powers.
        """
        return self.shares @ (terms - typical)

    @cached_property
    def shares(self) -> Matrix:
        """[features, size]: each feature's part of each coefficient."""
        factors, size = self.terms.padded, self.terms.size
        shares = np.zeros((1 + len(self.scaling.centre), size))  # The last row is the constant's.
        owners = np.array([-1, *self.scaling.owners])[factors]
        np.add.at(shares, (owners, np.arange(size)), self.coefficients / np.maximum(1, (factors > 0).sum(0)))
        return shares[:-1]
