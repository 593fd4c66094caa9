"""What tells numbers that were issued, such as serials and lots, from numbers that were measured."""

import numpy as np

from polylogit.core.arrays import Indices, Mask, Vector
from polylogit.tables.roles.labels import BAD, GOOD, Verdicts

# Retests, restarts and the joins between files break the pattern in a few rows.
NEARLY_ALL = 0.9
FEWEST_IN_A_BLOCK = 5
# In fewer rows, the shape of a distribution is chance.
FEWEST_FOR_A_SHAPE = 30
# A uniform distribution has 1.8, and a normal one 3.
PEAKED_KURTOSIS = 2.3
# How far an AUC must be from 0.5 to show a measurement; yield that drifts with the serials gives less.
TELLING_AUC = 0.15


def counts_up(numbers: Vector) -> bool:
    """Whether nearly every row is one more than the last, or nearly every row one less."""
    steps = np.diff(numbers)
    return _nearly_all(steps == 1) or _nearly_all(steps == -1)


def is_ordered(numbers: Vector) -> bool:
    steps = np.diff(numbers)
    return _nearly_all(steps[steps != 0] > 0) or _nearly_all(steps[steps != 0] < 0)


def _nearly_all(findings: Mask) -> bool:
    return len(findings) > 0 and bool(findings.mean() >= NEARLY_ALL)


def is_in_blocks(numbers: Indices | Vector, fewest: int) -> bool:
    """Whether each of at least so many values fills a run of rows, and then hardly returns."""
    values, runs = len(np.unique(numbers)), 1 + np.count_nonzero(np.diff(numbers))
    return bool(values >= fewest and runs <= 1.25 * values and len(numbers) >= FEWEST_IN_A_BLOCK * runs)


def is_peaked(numbers: Vector) -> bool:
    """Whether the numbers have a peak and tails. Serials lie evenly, or in clumps that are far apart."""
    if len(numbers) < FEWEST_FOR_A_SHAPE:
        return False
    least, low, high, most = np.quantile(numbers, [0.025, 0.25, 0.75, 0.975])
    squares = (numbers - numbers.mean()) ** 2
    return bool(
        high - low > (most - least) / 10 and np.mean(squares**2) > PEAKED_KURTOSIS * squares.mean() ** 2
    )


def predicts(numbers: Vector, verdicts: Verdicts) -> bool:
    """Whether bad parts lie to one side or at both ends, by a rank-sum test at four standard errors."""
    known = np.isfinite(numbers) & (verdicts >= BAD)
    numbers, good = numbers[known], verdicts[known] == GOOD
    if good.all() or not good.any():
        return False
    ordered = np.sort(numbers)
    ranks = (ordered.searchsorted(numbers, "left") + ordered.searchsorted(numbers, "right")) / (
        2 * len(numbers)
    )
    error = np.sqrt((1 / np.count_nonzero(good) + 1 / np.count_nonzero(~good)) / 12)
    shifts = [abs(rank[good].mean() - rank[~good].mean()) for rank in (ranks, np.abs(2 * ranks - 1))]
    return bool(max(shifts) > max(TELLING_AUC, 4 * error))
