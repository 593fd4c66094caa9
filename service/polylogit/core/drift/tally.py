"""Scores as sums that can be added up over sites, periods and workers.

The charts read normal scores (van der Waerden 1952), cut off at ±2.4, so that a skewed score behaves like any
other and an open counts no more than a reading at the edge. They read spread from the mean square successive
difference (von Neumann 1941), which a change of lot does not inflate.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from polylogit.core.arrays import Indices, Matrix, Vector
from polylogit.core.memory_order import take_rows

NORMAL_SCORES = np.linspace(-2.4, 2.4, 7)
# Training's shares below those: the standard normal distribution function.
QUANTILES = np.array([0.0082, 0.0548, 0.2119, 0.5, 0.7881, 0.9452, 0.9918])
FARTHEST = 10  # deviations, at which a reading counts towards the mean
FEWEST = 25  # readings that say anything
CELLS_AT_ONCE, FEWEST_ROWS = 2**16, 256  # so that the arrays stay in the cache

# The sums of a tally. PAIRS are successive readings, STEPS their squared differences, TIES the equal ones.
READINGS, NORMAL, STANDARD, PAIRS, STEPS, TIES = range(6)
SUMS = 6


@dataclass(frozen=True)
class Ruler:
    """Training's distribution of each score. `knots` is [QUANTILES, features], in the scores' own units."""

    knots: Matrix
    scale: Vector

    @property
    def median(self) -> Vector:
        median: Vector = self.knots[len(self.knots) // 2]
        return median

    @cached_property
    def _ramps(self) -> tuple[Any, Any]:
        """[features, knots, 1], and [features, 1, slopes]. Between tied knots a score has no ramp."""
        knots = np.clip((self.knots - self.median) / self.scale, -FARTHEST, FARTHEST)
        widths = np.diff(knots, axis=0)
        slopes = np.where(widths > 1e-6, np.diff(NORMAL_SCORES)[:, None] / np.maximum(widths, 1e-6), 0)
        return knots.T.astype(np.float32)[..., None], slopes.T.astype(np.float32, order="C")[:, None]

    def measure(self, scores: Matrix) -> tuple[Any, Any, Any]:
        """Where there is a reading, its deviations from the median, and its normal score; or else 0."""
        present = np.isfinite(scores)
        standard = ((scores - self.median[:, None]) * (1 / self.scale[:, None])).astype(np.float32)
        np.clip(standard, -FARTHEST, FARTHEST, out=standard)
        standard[~present] = 0
        knots, slopes = self._ramps
        lows, highs = knots[:, :-1], knots[:, 1:]
        normal = (slopes @ np.clip(standard[:, None], lows, highs))[:, 0]
        normal -= (slopes @ np.clip(0, lows, highs))[:, 0]
        normal *= present
        return present, standard, normal


def first_of_runs(codes: Indices) -> Indices:
    return np.flatnonzero(np.concatenate([[True], codes[1:] != codes[:-1]]))


@np.errstate(all="ignore")
def tally(ruler: Ruler, scores: Matrix, sites: Indices, cells: Indices, count: int) -> Matrix:
    """[cells, SUMS, features]. The rows are in time order, and a cell is successive parts of one site."""
    np.setbufsize(FEWEST_ROWS)  # numpy copies rows that are shorter than its buffer; errstate restores it.
    sums = np.zeros((count, SUMS, len(scores)))
    order = np.argsort(sites.astype(np.int16), kind="stable")  # a radix sort, for so narrow a type
    before = np.concatenate([order[:1], order])
    follows = np.concatenate([[False], np.diff(sites[order]) == 0])
    step = max(FEWEST_ROWS, CELLS_AT_ONCE // len(scores))
    for start in range(0, len(order), step):
        rows = before[start : start + step + 1]  # with the row before the first
        some = take_rows(scores, rows)
        present, standard, normal = ruler.measure(some)
        pairs = present[:, 1:] & present[:, :-1] & follows[start : start + step]
        steps, ties = np.square(np.diff(normal)) * pairs, (some[:, 1:] == some[:, :-1]) & pairs
        starts = first_of_runs(cells[rows[1:]])
        filled = cells[rows[1:][starts]]
        for kind, terms in enumerate((present[:, 1:], normal[:, 1:], standard[:, 1:], pairs, steps, ties)):
            sums[filled, kind] += np.add.reduceat(terms, starts, 1, np.float32).T
    return sums
