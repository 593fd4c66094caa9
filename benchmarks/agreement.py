"""The checks that both sides gave the same answer, without which their times say nothing."""

import numpy as np
from numpy.typing import ArrayLike

from benchmarks.errors import BenchmarkError

COST_TOLERANCE = 1e-8
PROBABILITY_TOLERANCE = 1e-9
LEAST_JUDGED = 0.99  # the default policy sends a few parts to review, with no probability


def same_cost(who: str, cost: float, optimum: float) -> None:
    if not abs(cost - optimum) <= COST_TOLERANCE:
        raise BenchmarkError(f"{who} stopped at cost {cost:.12f}, but the optimum is {optimum:.12f}.")


def same_probabilities(
    who: str, theirs: ArrayLike, ours: ArrayLike, least_judged: float = LEAST_JUDGED
) -> None:
    theirs, ours = (np.asarray(side, dtype=float).ravel() for side in (theirs, ours))
    if len(theirs) != len(ours):
        raise BenchmarkError(f"{who} gave {len(theirs):,} probabilities for {len(ours):,} parts.")
    judged = ~np.isnan(ours)
    if judged.mean() < least_judged:
        raise BenchmarkError(f"polylogit gave a probability for only {judged.mean():.1%} of the parts.")
    gap = np.abs(theirs - ours)[judged].max()
    if not gap <= PROBABILITY_TOLERANCE:
        raise BenchmarkError(f"The probabilities of {who} differ from the library's by up to {gap:.2g}.")
