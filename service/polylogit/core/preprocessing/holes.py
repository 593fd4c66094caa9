"""Finding the holes among the good parts. Where there are none, prediction has nothing more to check."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np

from polylogit.core.arrays import Indices, Mask, Matrix, Vector
from polylogit.core.dataset import distinct_rows
from polylogit.core.decision.checks import FarFromNeighbours, InsideGaps, nearest
from polylogit.core.features.ellipsoid import Ellipsoid, leading_axes, squared_length
from polylogit.core.features.strays import FEWEST_ROWS, few_of
from polylogit.core.preprocessing.ranges import Spread

WIDE_GAP = 0.1  # of the bulk's range
CLUSTER_MARGIN = 0.25  # of a cluster's width
FEWEST_FOR_NEIGHBOURS = 100
DIRECTIONS = 3  # With more, every part is far from its neighbours, and a hole does not stand out.
POINTS = 64
NEIGHBOUR_MARGIN = 1.5  # times the farthest that a good part lies from the nearest point
SMALLEST_CLUSTER = 0.05  # of the good parts
# In standard deviations. Clusters with a gap between them are at least two apart.
LEAST_REACH, LEAST_REACH_BY_GAPS = 0.3, 1.0
PROBES = 256
HOLLOW = 0.02  # the share of the probes, made from pairs of good parts, that must lie in holes


def gaps_of(spread: Spread, categories: Sequence[int]) -> InsideGaps | None:
    """Stretches of one score, between two of its clusters, in which no good part lay."""
    rows, few = spread.ordered.shape[1], few_of(spread.ordered.shape[1])
    if rows < FEWEST_ROWS:
        return None
    bulk = spread.ordered[:, few:-few]
    wide = WIDE_GAP * (bulk[:, -1] - bulk[:, 0])
    gapped = (bulk[:, 1:] - bulk[:, :-1]).max(1) > wide
    gapped[list(categories)] = False
    found = [
        (feature, *spread.in_units(np.array(gap)[:, None] + np.zeros(len(wide)))[:, feature])
        for feature in np.flatnonzero(gapped).tolist()
        for gap in _between_clusters(spread.ordered[feature], wide[feature])
    ]
    if not found:
        return None
    features, low, high = np.array(found).T
    return InsideGaps(features.astype(np.intp), low[:, None], high[:, None])


def _between_clusters(ordered: Vector, wide: float) -> Iterator[tuple[float, float]]:
    steps = np.diff(ordered)
    # A score that moves in steps skips what lies between them. Settings such as 1.8 and 3.3 are no steps.
    step = steps[steps > 0].min()
    if (ordered % 1).any():
        step = min(step, np.abs(ordered).max() / 20)
    clusters = np.split(ordered, 1 + np.flatnonzero(steps > max(wide, 3.5 * step)))
    small = [cluster for cluster in clusters if len(cluster) <= few_of(len(ordered))]
    if sum(map(len, small)) <= few_of(len(ordered)):  # strays, which fill no hole
        clusters = [cluster for cluster in clusters if len(cluster) > few_of(len(ordered))]
    for below, above in pairwise(clusters):
        gap = above[0] - below[-1]
        low, high = below[-1] + _margin(below, gap), above[0] - _margin(above, gap)
        if low < high:
            yield low, high


def _margin(cluster: Vector, gap: float) -> float:
    """A small cluster says little of where it ends."""
    unsure = 3 / len(cluster)
    return float(max((CLUSTER_MARGIN + unsure) * (cluster[-1] - cluster[0]), (1 / 8 + unsure) * gap))


def neighbours_of(
    spread: Spread, gaps: InsideGaps | None, apart: Sequence[int], lots: Indices | None
) -> FarFromNeighbours | None:
    """Points that cover the good parts, if there are holes that only several scores together show.

    The features in `apart` play no part. A new lot may lie as far from the others as those in `lots` do.
    """
    rows = spread.scores.shape[1]
    if rows < FEWEST_FOR_NEIGHBOURS:
        return None
    used = _clustered(spread, gaps, apart)
    by_gaps = np.count_nonzero(used) >= 2
    if not by_gaps:
        used |= _continuous(spread.ordered)
        used[list(apart)] = False
    if np.count_nonzero(used) < 2:
        return None
    some = spread.scores[:, _shuffled(rows)[: POINTS + PROBES]]
    space = _space(some, used, spread.signs)

    def placed(own: Matrix) -> Matrix:
        return space.whitening @ (own - space.centre[:, None])

    if by_gaps:  # Each score's own clusters are known, so ask which of their combinations occur.
        probes = placed(np.array([np.roll(scores, feature) for feature, scores in enumerate(some)]))
    else:
        midpoints = (some[:, 1:] + some[:, :-1]) / 2
        if gaps:
            midpoints = midpoints[:, ~gaps(spread.in_units(midpoints.T).T, np.empty(0)).any(0)]
        probes = placed(midpoints)
        if not _may_be_hollow(placed(some), probes):
            return None
    parts = placed(spread.scores)
    cover, reach = _cover(parts, min(POINTS, rows // 10))
    if lots is not None:
        reach = max(reach, _between_lots(parts, lots))
    reach = max(reach * NEIGHBOUR_MARGIN**2, (LEAST_REACH_BY_GAPS if by_gaps else LEAST_REACH) ** 2)
    if np.count_nonzero(nearest(cover, probes) > reach) <= HOLLOW * probes.shape[1]:
        return None
    return FarFromNeighbours(space, cover, reach)


@lru_cache(maxsize=16)
def _shuffled(rows: int) -> Indices:
    return np.random.default_rng(0).permutation(rows)


def _may_be_hollow(parts: Matrix, midpoints: Matrix) -> bool:
    """Without holes, a midpoint is nearer to the parts than a part is. This spares most data the rest."""
    points, others = np.split(parts, [parts.shape[1] // 5], 1)
    usual = np.sort(nearest(points, others))[others.shape[1] * 9 // 10]
    return bool(np.count_nonzero(nearest(points, midpoints) > usual) > midpoints.shape[1] // 10)


def _space(some: Matrix, used: Mask, signs: Vector | None) -> Ellipsoid:
    """The `used` scores in standard units or, if they are many, their leading directions."""
    centre = some.sum(1) / some.shape[1]
    centred = some[used] - centre[used, None]
    spreads = np.maximum(np.sqrt(squared_length(centred.T) / some.shape[1]), 1e-150)
    many = len(centred) > DIRECTIONS
    axes = leading_axes(centred / spreads[:, None], DIRECTIONS - 1) if many else np.eye(len(centred))
    whitening = np.zeros((len(axes), len(centre)))
    whitening[:, used] = axes / spreads
    return Ellipsoid(centre, whitening, signs)


def _clustered(spread: Spread, gaps: InsideGaps | None, apart: Sequence[int]) -> Mask:
    """The few features whose gaps part the good parts most evenly."""
    smaller_side = np.zeros(len(spread.scores))
    if gaps:
        below = (spread.in_units(spread.scores.T).T[gaps.features] < gaps.high).mean(1)
        np.maximum.at(smaller_side, gaps.features, np.minimum(below, 1 - below))
        smaller_side[list(apart)] = 0
        smaller_side[np.argsort(-smaller_side, kind="stable")[DIRECTIONS:]] = 0
    return smaller_side >= SMALLEST_CLUSTER


def _continuous(ordered: Matrix) -> Mask:
    """The features whose deciles all differ."""
    deciles = ordered[:, :: ordered.shape[1] // 10]
    differ: Mask = np.logical_and.reduce(deciles[:, 1:] > deciles[:, :-1], 1)
    return differ


def _cover(parts: Matrix, count: int) -> tuple[Matrix, float]:
    """Points by farthest-first traversal (Gonzalez, 1985), and the squared distance that they leave.

    A stray becomes a point that no other part is near, and a few such points are dropped.
    """
    chosen, distance = [], np.full(parts.shape[1], np.inf)
    owner = np.zeros(parts.shape[1], np.intp)
    for number in range(count):
        chosen.append(int(distance.argmax()))
        away = squared_length(parts - parts[:, chosen[-1], None])
        owner[away < distance] = number
        distance = np.minimum(distance, away)
    points, reach = parts[:, chosen], float(distance.max())
    lone = np.bincount(owner, minlength=count) == 1
    for number in np.flatnonzero(lone).tolist():
        lone[number] = np.partition(squared_length(parts - points[:, number, None]), 1)[1] > 4 * reach
    return (points[:, ~lone] if np.count_nonzero(lone) <= few_of(parts.shape[1]) else points), reach


def _between_lots(parts: Matrix, lots: Indices) -> float:
    """The squared distance within which nearly every part has a part of another lot."""
    rows = distinct_rows(2 * PROBES, len(lots))
    some, lots = parts[:, rows], lots[rows]
    distances = np.square(some[:, :, None] - some[:, None]).sum(0)
    distances[lots[:, None] == lots] = np.inf
    return float(np.quantile(distances.min(1), 0.95)) if (lots != lots[0]).any() else 0.0
