"""A look at the scores before the fit: their moments, the filling of gaps, and the envelope."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from polylogit.core.arrays import Mask, Matrix, Vector
from polylogit.core.dataset import Block, ClassCounts, Dataset, distinct_rows
from polylogit.core.decision.envelope import ALL_PARTS, GOOD_PARTS, RANGE_MARGIN, Envelope
from polylogit.core.features.ellipsoid import Ellipsoid, ellipsoid_of
from polylogit.core.features.outliers import fences_of
from polylogit.core.features.strays import FOR_ENVELOPE, OUTWARD, stray_fences
from polylogit.core.preprocessing.holes import gaps_of, neighbours_of
from polylogit.core.preprocessing.ranges import Spread, frontier_of, spread_of
from polylogit.core.preprocessing.summary import Summary, Usual, summarise

SWAMPED = 10  # times the variance of the other scores


def typical_rows(features: int) -> int:
    """How many rows give the medians, the fences for outliers and the covariance."""
    return min(5000, max(2000, 50_000 // features))


@dataclass(frozen=True)
class Preparation:
    """Makes training scores fit to learn from. `ends` is [2, features], and scores are pulled in to it."""

    medians: Vector | None
    ends: Matrix | None = None

    def __call__(self, scores: Matrix) -> Matrix:
        if self.medians is not None:
            scores = np.where(np.isnan(scores), self.medians[:, None], scores)
        return scores if self.ends is None else scores.clip(*self.ends[..., None])


def survey(
    parts: Dataset,
    sample: Block,
    categories: Sequence[int],
    optional: Sequence[int],
    *,
    fills: bool,
    curved: bool,
) -> tuple[Envelope, Preparation, Summary]:
    """Ranges and moments come from every part; medians, tails, holes and correlations from `sample`."""
    features = len(sample.scores)
    most, apart = typical_rows(features), [*categories, *optional]
    typical = sample.typical(most)
    medians = _medians(typical, categories)
    prepared = Preparation(medians if fills or optional else None)
    good_rows = np.flatnonzero(sample.signs > 0)
    good = sample.take(good_rows[distinct_rows(most, len(good_rows))])
    spread = spread_of(prepared(good.scores), categories, parts.counts.good)
    skewed = [] if spread.signs is None else np.flatnonzero(spread.signs).tolist()

    def summarised(of_all: Ellipsoid, with_good: bool) -> tuple[tuple[Ellipsoid, Ellipsoid], Summary]:
        of_good, distance = Ellipsoid.without_directions(of_all.centre), math.inf
        if with_good:
            of_good, distance = _good_ellipsoid(spread, apart, parts.counts.good)
        usual = Usual(spread.fences, distance)
        return (of_all, of_good), summarise(parts.map(prepared), (of_all, of_good), categories, usual)

    # Most data needs one pass. Parts that lie far out, and that the sample lacks, call for another.
    typical = prepared(typical)
    of_all = ellipsoid_of(typical, [*apart, *skewed])
    normal_reach = _normal_reach(len(of_all.whitening), parts.counts.rows)
    with_good = curved or bool(skewed) or of_all.farthest(of_all.centred(typical)) > normal_reach
    ellipsoids, summary = summarised(of_all, with_good)
    bounds = spread.bounds(_ends(summary, GOOD_PARTS))
    outside = (OUTWARD * (_ends(summary, ALL_PARTS) - bounds) > 0).any(0)
    outside[list(categories)] = False
    alike = not skewed and not outside.any() and bool(summary.farthest[ALL_PARTS] <= normal_reach)
    if outside.any():
        prepared = replace(prepared, ends=_without_outliers(typical, summary, bounds, outside, parts.counts))
    if prepared.ends is not None:
        of_all = ellipsoid_of(prepared(typical), [*apart, *skewed])
    if prepared.ends is not None or not (alike or with_good):
        ellipsoids, summary = summarised(of_all, True)

    ends = _ends(summary, ALL_PARTS)
    widened = ends + OUTWARD * RANGE_MARGIN * (ends[1] - ends[0])
    gaps = gaps_of(spread, categories)
    envelope = Envelope(
        summary.low,
        summary.high,
        ellipsoids,
        summary.farthest,
        medians,
        (OUTWARD * np.maximum(OUTWARD * widened, OUTWARD * bounds), bounds),
        gaps,
        neighbours_of(spread, gaps, apart, good.groups if good.lots is None else good.lots),
        frontier_of(sample, _ends(summary, GOOD_PARTS), bounds, categories) if curved else None,
        alike,
        np.isin(np.arange(features), optional) if optional else None,
    )
    return envelope, prepared, summary


def _ends(summary: Summary, side: int) -> Matrix:
    return np.array([summary.low[side], summary.high[side]])


def _good_ellipsoid(spread: Spread, apart: Sequence[int], of_rows: int) -> tuple[Ellipsoid, float]:
    """The ellipsoid of the good parts but their strays, and the T² beyond which a part is one."""
    scores, fence = spread.scores, math.inf
    for _ in range(2):
        ellipsoid = ellipsoid_of(scores, apart)
        radii = np.sqrt(ellipsoid.distance(spread.scores, rough=True), dtype=np.float64)[None]
        fence = float(stray_fences(radii, np.sort(radii), FOR_ENVELOPE, of_rows)[1, 0])
        if radii.max() <= fence:
            break
        scores = spread.scores[:, radii[0] <= fence]
    return replace(ellipsoid, signs=spread.signs), fence**2


def _normal_reach(directions: int, rows: int) -> float:
    """The largest T² that normal scores give, by the bound of Laurent and Massart (2000)."""
    rarity = math.log(10 * rows)
    return directions + 2 * math.sqrt(directions * rarity) + 2 * rarity


def _without_outliers(
    typical: Matrix, summary: Summary, bounds: Matrix, outside: Mask, counts: ClassCounts
) -> Matrix | None:
    """Where to pull scores in, for the features that have overload codes, or strays that set their scale."""
    features = np.flatnonzero(outside)
    extremes, typical = _ends(summary, ALL_PARTS)[:, features].T, typical[features]
    strays = fences_of(typical, np.ones(typical.shape[1], bool), counts.rows)
    if strays.clear(*extremes.T).all():
        return None
    codes, ends = fences_of(typical), np.repeat(OUTWARD * np.inf, len(outside), 1)
    for place, feature in enumerate(features.tolist()):
        sound = np.append(typical[place, ~strays.outliers(place, typical[place])], bounds[:, feature])
        swamped = summary.moments(counts.weight)[1][feature] > SWAMPED * sound.var()
        pulled = (strays if swamped else codes).outliers(place, extremes[place])
        ends[pulled, feature] = np.array([sound.min(), sound.max()])[pulled]
    return ends if np.isfinite(ends).any() else None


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
