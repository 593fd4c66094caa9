"""Everything that is learnt from the scores before the fit: the filling, the scaling and the envelope."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from polylogit.core.arrays import Matrix, Vector
from polylogit.core.dataset import Block, Dataset
from polylogit.core.decision.envelope import ALL_PARTS, Envelope
from polylogit.core.features.polynomial import Polynomial
from polylogit.core.features.scaling import Scaling
from polylogit.core.features.terms import TermMap
from polylogit.core.features.unscaled import UnscaledMap
from polylogit.core.objective.objective import Objective
from polylogit.core.preprocessing.summary import Summary
from polylogit.core.preprocessing.survey import Preparation, survey

# Past this many indicators for each feature, they are built anew on each pass and never all held.
KEPT_INDICATORS = 4
LARGE_CELLS = 300_000  # From here on, a scaled copy of the scores takes longer than several passes.


@dataclass(frozen=True)
class Preprocessor:
    """The scaling and the envelope. `extent` is how many standard deviations out the farthest score lies.

    The `summary` is of the `prepared` scores, which are those that the model is fitted to.
    """

    scaling: Scaling
    envelope: Envelope
    prepared: Preparation
    summary: Summary
    extent: float

    @property
    def low(self) -> Vector:
        low: Vector = self.summary.low[ALL_PARTS]
        return low

    @property
    def high(self) -> Vector:
        high: Vector = self.summary.high[ALL_PARTS]
        return high

    def envelope_for(self, polynomial: Polynomial) -> Envelope:
        flat = polynomial.terms.degree == 1 and type(polynomial.scaling) is Scaling
        return self.envelope.for_degree(1 if flat else 2)

    def variables(self, scores: Matrix) -> Matrix:
        return self.scaling.variables(self.prepared(scores))

    def objective(self, parts: Dataset, terms: TermMap, lambda_: float) -> Objective:
        variables, largest_term = parts.map(self.variables), min(self.extent, 1e20) ** terms.degree
        as_given = self.prepared.medians is None and self.prepared.ends is None
        large = parts.counts.rows * terms.size > LARGE_CELLS
        if as_given and large and UnscaledMap.suits(terms, self.scaling):
            unscaled = parts, UnscaledMap(terms, self.scaling)
            return Objective(variables, terms, lambda_, largest_term, cached=unscaled)
        few = len(self.scaling.indicators[0]) <= KEPT_INDICATORS * len(self.scaling.centre)
        return Objective(variables.kept() if few else variables, terms, lambda_, largest_term)


def fit_preprocessor(
    parts: Dataset,
    sample: Block,
    categories: Sequence[int],
    optional: Sequence[int] = (),
    *,
    standard: bool,
    fills: bool,
    curved: bool,
) -> Preprocessor:
    envelope, prepared, summary = survey(parts, sample, categories, optional, fills=fills, curved=curved)
    low, high = summary.low[ALL_PARTS], summary.high[ALL_PARTS]
    shift, variance = summary.moments(parts.counts.weight)
    varies = (low < high) & (variance > 0)
    centre, scale = envelope.ellipsoids[ALL_PARTS].centre + shift, np.sqrt(np.where(varies, variance, 1))
    extent = float((np.maximum(high - centre, centre - low) / scale).max())
    if not standard:
        centre, scale = np.zeros(len(centre)), np.ones(len(centre))
    return Preprocessor(Scaling(centre, scale, summary.levels), envelope, prepared, summary, extent)
