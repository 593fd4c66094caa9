"""X'·diag(weights)·X of a full polynomial is a moment matrix: x²·y² and xy·xy are the same entry.

Count the constant as a variable, so that each term has k factors and each entry 2k. Deal the variables into
so few groups that k of any 2k factors must share one. Every entry is then some term times a term of a single
group, and those are only a sixth to a half of all.
"""

from dataclasses import dataclass

import numpy as np

from polylogit.core.arrays import Indices, Matrix, Vector


@dataclass(frozen=True)
class Moments:
    """Entry (i, j) is at `cells[i, j]` in the table of all the terms times the `few`."""

    few: Indices
    cells: Indices

    @classmethod
    def of(cls, factors: Indices) -> "Moments | None":
        """`factors` is [degree, size], of all monomials and any indicators. None if it would not pay."""
        degree, size = factors.shape
        multiplied = np.union1d(0, factors[1:])
        groups = multiplied.searchsorted(factors) % ((2 * degree - 1) // (degree - 1))
        few = np.flatnonzero((groups == groups[0]).all(0) | ~np.isin(factors[0], multiplied))
        if len(few) > size / 2:
            return None
        # Equal products have equal sums of their factors' keys.
        keys = np.random.default_rng(0).integers(2**58, size=1 + factors.max())[factors].sum(0)
        products, places = np.unique(keys[:, None] + keys[few], return_index=True)
        return cls(few, places[products.searchsorted(keys[:, None] + keys)])

    def sandwich(self, terms: Matrix, weights: Vector) -> Matrix:
        weighted = terms.take(self.few, 0)
        weighted *= weights
        sandwich: Matrix = terms.dot(weighted.T).take(self.cells)
        return sandwich
