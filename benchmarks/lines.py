"""Generated production lines: many correlated tests, a high yield, and a few ways to fail."""

from collections.abc import Callable

import numpy as np
from scipy.special import expit

from benchmarks.datasets import Parts

# From a random generator and a number of rows, to the scores and each part's chance of being good.
Line = Callable[[np.random.Generator, int], tuple[np.ndarray, np.ndarray]]
BLOCK = 10  # Tests of one circuit block go together, and all go a little with the process.


def _tests(random: np.random.Generator, rows: int, count: int) -> np.ndarray:
    blocks = random.normal(size=(rows, count // BLOCK)).repeat(BLOCK, 1)
    return 0.4 * random.normal(size=(rows, 1)) + 0.6 * blocks + 0.48**0.5 * random.normal(size=(rows, count))


def guard_bands(random: np.random.Generator, rows: int) -> tuple[np.ndarray, np.ndarray]:
    """150 tests: two have a window, and two a limit on one side."""
    z = _tests(random, rows, 150)
    margins = np.c_[2.5 - np.abs(z[:, [11, 64]]), 2.3 - z[:, 97], 2.6 + z[:, 130]]
    return z, 0.999 * expit(9 * margins).prod(1)


def current_ratio(random: np.random.Generator, rows: int) -> tuple[np.ndarray, np.ndarray]:
    """40 log-normal currents: a part fails by the ratio of two."""
    z = _tests(random, rows, 40)
    return 1e-6 * np.exp(1.2 * z), 0.999 * expit(5 * (2.3 - z[:, 4] + z[:, 27]))


def hot_and_slow(random: np.random.Generator, rows: int) -> tuple[np.ndarray, np.ndarray]:
    """60 tests: a part fails if three are marginal together, or another is low."""
    z = _tests(random, rows, 60)
    return z, 0.998 * (1 - expit(7 * (z[:, [2, 25, 48]] - 0.6)).prod(1)) * expit(6 * (z[:, 33] + 2.5))


def opens_on_two_supplies(random: np.random.Generator, rows: int) -> tuple[np.ndarray, np.ndarray]:
    """20 tests: one has two populations, each with its window, and three have opens far out."""
    z = _tests(random, rows, 20)
    good = expit(7 * (2.4 - np.abs(z[:, 0])))
    z[:, 0] += 14 * (random.random(rows) < 0.35)
    opens = random.random((rows, 3)) < 0.004
    z[:, 5:8] += opens * random.uniform(8, 60, (rows, 3))
    return z, np.where(opens.any(1), 0.01, good)


def wear(random: np.random.Generator, rows: int) -> tuple[np.ndarray, np.ndarray]:
    """50 tests, each of which adds a little to the risk."""
    z = _tests(random, rows, 50)
    return z, expit(5 - z @ np.linspace(0.02, 0.14, 50) - 0.5 * z[:, :BLOCK].mean(1) ** 2)


LINES: tuple[Line, ...] = (guard_bands, current_ratio, hot_and_slow, opens_on_two_supplies, wear)


def draw(line: Line, random: np.random.Generator, rows: int) -> Parts:
    scores, good = line(random, rows)
    return Parts(scores, (random.random(rows) < good).astype(int))
