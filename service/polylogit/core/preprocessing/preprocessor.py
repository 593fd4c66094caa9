"""Everything that is learnt from the scores before the fit: the filling, the scaling and the envelope."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from polylogit.core.arrays import Matrix, Vector
from polylogit.core.dataset import Block, Dataset
from polylogit.core.decision.envelope import ALL_PARTS, Envelope
from polylogit.core.features.ellipsoid import Ellipsoid, ellipsoid_of
from polylogit.core.features.scaling import Scaling
from polylogit.core.features.terms import TermMap
from polylogit.core.objective.objective import Objective
from polylogit.core.preprocessing.summary import summarise

# Past this many indicators for each feature, they are built anew on each pass and never all held.
KEPT_INDICATORS = 4


def typical_rows(features: int) -> int:
    """How many rows give the medians, the fences for outliers and the covariance."""
    return min(5000, max(2000, 50_000 // features))


@dataclass(frozen=True)
class Preprocessor:
    """The scaling and the envelope. `extent` is how many standard deviations out the farthest score lies."""

    scaling: Scaling
    envelope: Envelope
    data_hash: str
    fills: bool
    extent: float

    def variables(self, scores: Matrix) -> Matrix:
        return self.scaling.variables(_fill(self.envelope.medians, scores) if self.fills else scores)

    def objective(self, parts: Dataset, terms: TermMap, lambda_: float) -> Objective:
        variables, largest_term = parts.map(self.variables), min(self.extent, 1e20) ** terms.degree
        few = len(self.scaling.indicators[0]) <= KEPT_INDICATORS * len(self.scaling.centre)
        return Objective(variables.kept() if few else variables, terms, lambda_, largest_term)


def fit_preprocessor(
    parts: Dataset, sample: Block, categories: Sequence[int], *, standard: bool, fills: bool, curved: bool
) -> Preprocessor:
    """Ranges and moments come from every part; medians and correlations from `sample`."""
    features = len(sample.scores)
    most = typical_rows(features)
    typical = sample.typical(most)
    medians = _medians(typical, categories)
    if fills:
        fill = partial(_fill, medians)
        typical, sample, parts = fill(typical), sample._replace(scores=fill(sample.scores)), parts.map(fill)
    ellipsoid = ellipsoid_of(typical, categories)
    if curved:
        of_good = ellipsoid_of(sample.take(sample.signs > 0).typical(most), categories)
    else:
        of_good = Ellipsoid.without_directions(ellipsoid.centre)
    summary = summarise(parts, (ellipsoid, of_good), categories)
    low, high = summary.low[ALL_PARTS], summary.high[ALL_PARTS]
    shift = summary.first / parts.counts.weight
    variance = summary.second / parts.counts.weight - shift**2
    varies = (low < high) & (variance > 0)
    centre, scale = ellipsoid.centre + shift, np.sqrt(np.where(varies, variance, 1))
    extent = float((np.maximum(high - centre, centre - low) / scale).max())
    if not standard:
        centre, scale = np.zeros(features), np.ones(features)
    envelope = Envelope(summary.low, summary.high, (ellipsoid, of_good), summary.farthest, medians)
    return Preprocessor(Scaling(centre, scale, summary.levels), envelope, summary.data_hash, fills, extent)


def _medians(scores: Matrix, categories: Sequence[int]) -> Vector:
    """Each feature's median, passing over gaps; for a category, its commonest level."""
    ordered = np.sort(scores, 1)
    filled = np.maximum(1, np.count_nonzero(ordered == ordered, 1))
    features = np.arange(len(scores))
    medians = (ordered[features, (filled - 1) // 2] + ordered[features, filled // 2]) / 2
    for feature in categories:
        levels, counts = np.unique(ordered[feature, : filled[feature]], return_counts=True)
        medians[feature] = levels[counts.argmax()]
    return np.where(np.isnan(medians), 0.0, medians)


def _fill(medians: Vector, scores: Matrix) -> Matrix:
    return np.where(np.isnan(scores), medians[:, None], scores)
