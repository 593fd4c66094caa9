"""The rows that are searched, and what a term must gain on them.

Sources: Foster and George (1994), risk inflation; Rao and Scott (1981), design effects.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from polylogit.core.arrays import Mask, Matrix, Vector
from polylogit.core.dataset import Block
from polylogit.core.features.piecewise import Factor

# A product of factors, sorted; () is the intercept. Here a factor's feature is a row of the sample's
# variables, and its knots are in deviations.
Term = tuple[Factor, ...]

PRICE = 0.8  # of a term, over the log of the number of candidates; at 0.5 the search overfits
PROBES = 40  # variables on which the design effect of groups is measured


def variables_of(terms: Iterable[Term]) -> list[int]:
    return sorted({factor.feature for term in terms for factor in term})


def expand(terms: Sequence[Term], variables: Matrix) -> Matrix:
    """[terms, rows]. A factor, or a term that begins a later one, is worked out once."""
    design = np.empty((len(terms), variables.shape[1]), variables.dtype)
    known: dict[Term, Vector] = {(): np.ones(1, variables.dtype)}
    for row, term in zip(design, terms, strict=True):
        known[term] = np.multiply(
            _product(term[:-1], variables, known), _product(term[-1:], variables, known), out=row
        )
    return design


def _product(term: Term, variables: Matrix, known: dict[Term, Vector]) -> Vector:
    if term not in known:
        if len(term) == 1:
            known[term] = term[0].values(variables)
        else:
            known[term] = _product(term[:-1], variables, known) * _product(term[-1:], variables, known)
    return known[term]


@dataclass(frozen=True)
class Sample:
    """`block` holds variables, of which `binary` marks those that are 0 or 1. Groups are numbered from 0.

    Uneven weights inflate the variance of a score statistic by `weighting`, and groups by `clustering`.
    """

    block: Block
    binary: Mask
    weighting: float = 1.0
    clustering: float = 1.0

    @property
    def variables(self) -> Matrix:
        return self.block.scores

    @property
    def weights(self) -> Vector:
        return self.block.weights

    @property
    def design_effect(self) -> float:
        return self.weighting * self.clustering

    def price(self, term: Term) -> float:
        return float(self.prices(len(term) or 1, max((factor.knots for factor in term), default=0)))

    def prices(self, factors: Any, knots: Any) -> Any:
        """What a term must gain in log-likelihood: the best of N useless candidates gains about log N.

        N is a rough count. It grows with a term's factors, and with the most knots that one of them has.
        """
        return PRICE * self.design_effect * np.log(8 * len(self.binary) * factors**2 * 3**knots)

    def with_design_effect(self, residuals: Vector) -> "Sample":
        """From the residuals w·r: weighting = Σ (w·r)² / Σ w·r², and
        clustering = Σ_group (Σ w·r·z)² / Σ (w·r·z)², over some variables z.
        """
        squares = residuals**2
        weighting, clustering = squares.sum() / (squares / self.weights).sum(), 1.0
        if self.block.groups is not None:
            some = self.variables[:: 1 + len(self.variables) // PROBES]
            scores = (some - (some @ squares / squares.sum())[:, None]) * residuals
            totals = np.array([np.bincount(self.block.groups, score) for score in scores])
            clustering = np.square(totals).sum() / (np.square(scores).sum() + 1e-12)
        return replace(self, weighting=max(1.0, float(weighting)), clustering=max(1.0, float(clustering)))
