"""Each site's latest parts, in windows of several lengths, for Shewhart charts.

A chart's limit adds, in quadrature, the window's sampling error and what lots did in training. Both are taken
at Bonferroni's quantile for the number of charts, and no limit lies below the least change that matters.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
from scipy.special import ndtri, stdtrit

from polylogit.core.arrays import Indices, Mask, Matrix
from polylogit.core.drift.baseline import Baseline

WINDOWS = np.array([50, 100, 200, 400, 800, 1600, 3200])  # parts of one site
# The chance of a false alarm in 100,000 parts that each kind of chart may take, and about how many
# independent windows and lots those parts hold.
RISK, LOOKS, LOTS = 0.01, 3000, 200
# The short windows are many, and are there only for large changes, so they get little of that risk.
RISK_SHARES = np.array([0.003, 0.05, 1, 1, 1, 1, 1])[:, None, None]
LEAST_FREEDOM = 8  # With fewer, Student's t would allow a lot anything at all.
IDLE_PARTS = 1600  # A site is switched off once the others have tested this many each without it.

Kind = Literal["stuck", "shift", "spread", "decisions"]


class Chart(NamedTuple):
    """[windows, sites, columns]: the departure from training, its standard error, and how far it may go.

    `course` is the departure in each period, as [periods, sites, columns].
    """

    kind: Kind
    effect: Matrix
    error: Matrix
    limit: Matrix
    course: Matrix
    among_sites: bool = False


@dataclass(frozen=True)
class Windows:
    """`sums` is [periods, sites, SUMS, features] and `decisions` [periods, sites, 3], the newest first.

    `trained` is each site's row in the baseline, or -1.
    """

    baseline: Baseline
    sums: Matrix
    decisions: Matrix
    trained: Indices

    @cached_property
    def parts(self) -> Matrix:
        parts: Matrix = self.decisions.sum(2)
        return parts

    @cached_property
    def _members(self) -> Mask:
        """[sites, windows, periods]: the fewest of the latest periods that fill each window."""
        line = self.parts.sum(1)
        running = self.parts[line.cumsum() - line < IDLE_PARTS * self.parts.shape[1]].any(0)
        newer = (self.parts.cumsum(0) - self.parts).T
        members: Mask = (newer[:, None] < WINDOWS[:, None]) & running[:, None, None]
        return members

    def latest(self, values: Any) -> Any:
        """The sums over each window: from [periods, sites, ...] to [windows, sites, ...]."""
        by_site = values.reshape(*values.shape[:2], -1).swapaxes(0, 1)
        sums = (self._members.astype(values.dtype) @ by_site).swapaxes(0, 1)
        return sums.reshape(len(WINDOWS), *values.shape[1:]).astype(np.float64)

    def quantiles(self, columns: int, freedom: float) -> tuple[Any, float]:
        """How many standard errors each window may stray, and how many deviations a lot."""
        of_windows = RISK * RISK_SHARES / (2 * LOOKS * columns * self.parts.shape[1])
        return -ndtri(of_windows), -float(stdtrit(max(freedom, LEAST_FREEDOM), RISK / (2 * LOTS * columns)))
