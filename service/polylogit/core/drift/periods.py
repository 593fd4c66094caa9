"""A line's history as periods that grow longer with age, as in an exponential histogram (Datar et al. 2002).

Ten million parts take about 70 periods, and ten billion about 110.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from polylogit.core.arrays import Indices, Matrix
from polylogit.core.drift.tally import SUMS, Ruler, tally

SHORTEST = 25  # parts of each site
GROWTH = 4  # A period holds at most one part for this many newer ones.
OTHER_SITES = "(other)"

Site = str | None
CodedSites = tuple[list[Site], Indices]


def most_sites(features: int) -> int:
    """Further sites are counted together, so that a period stays under a megabyte."""
    return min(256, max(16, 32_000 // features))


class Period(NamedTuple):
    """From `start` to `end`: `sums` as [sites, SUMS, features], and `decisions` as [sites, 3]."""

    start: float
    end: float
    sites: list[Site]
    sums: Matrix
    decisions: Matrix

    @property
    def size(self) -> tuple[int, int]:
        return int(self.decisions.sum()), len(self.sites)


def site_codes(sites: Sequence[Site], features: int) -> CodedSites:
    """The sites in the order met, and each one's place among them."""
    names, most = list(dict.fromkeys(sites)), most_sites(features)
    if len(names) > most:
        names = [name for name in names if name != OTHER_SITES]
    places = dict.fromkeys(sites, most - 1) | {name: place for place, name in enumerate(names[:most])}
    if len(places) > most:
        names = [*names[: most - 1], OTHER_SITES]
    return names, np.fromiter(map(places.__getitem__, sites), np.intp, len(sites))


def periods_of(
    ruler: Ruler, scores: Matrix, decisions: Indices, sites: CodedSites, times: Matrix, seen: int = 0
) -> list[Period]:
    """Parts in time order, as periods, the newest first. The first `seen` only precede the others."""
    names, codes = sites
    edges = [len(codes)]
    while edges[-1] > seen:
        length = max(SHORTEST * len(names), (edges[0] - edges[-1]) // GROWTH)
        edges.append(max(seen, edges[-1] - length))
    lengths = -np.diff([*edges, 0])
    cells = np.repeat(np.arange(len(edges)), lengths)[::-1] * len(names) + codes
    count = len(edges) * len(names)
    sums = tally(ruler, scores, codes, cells, count).reshape(len(edges), len(names), SUMS, -1)
    counts = np.bincount(cells * 3 + decisions, minlength=count * 3).reshape(len(edges), -1, 3)
    periods = []
    for place, (stop, start) in enumerate(pairwise(edges)):
        met = np.flatnonzero(counts[place].any(1))
        own = [names[site] for site in met]
        periods.append(Period(times[start], times[stop - 1], own, sums[place, met], counts[place, met]))
    return periods


def mergers(sizes: Sequence[tuple[int, int]]) -> list[list[int]]:
    """Which neighbours become one period. `sizes` is each one's parts and sites, the newest first."""
    groups: list[list[int]] = []
    newer = held = most = 0
    for place, (parts, sites) in enumerate(sizes):
        if groups and held + parts <= max(SHORTEST * max(most, sites), newer // GROWTH):
            groups[-1].append(place)
            held, most = held + parts, max(most, sites)
        else:
            groups.append([place])
            newer, held, most = newer + held, parts, sites
    return groups


def stacked(periods: Sequence[Period]) -> tuple[list[Site], Matrix, Matrix]:
    """The sites, the newest first, and the periods' sums and decisions with a row for each of those."""
    features = periods[0].sums.shape[2]
    names, codes = site_codes([site for period in periods for site in period.sites], features)
    sums = np.zeros((len(periods), len(names), SUMS, features), np.float32)
    decisions = np.zeros((len(periods), len(names), 3))
    rows = ((place, *row) for place, p in enumerate(periods) for row in zip(p.sums, p.decisions, strict=True))
    for code, (place, own_sums, own_decisions) in zip(codes.tolist(), rows, strict=True):
        sums[place, code] += own_sums
        decisions[place, code] += own_decisions
    return names, sums, decisions  # type: ignore[return-value]


def merged(periods: Sequence[Period]) -> Period:
    if len(periods) == 1:
        return periods[0]
    names, sums, decisions = stacked(periods)
    start, end = min(period.start for period in periods), max(period.end for period in periods)
    return Period(start, end, names, sums.sum(0), decisions.sum(0))


def compacted(periods: Sequence[Period]) -> list[Period]:
    groups = mergers([period.size for period in periods])
    return [merged([periods[place] for place in group]) for group in groups]
