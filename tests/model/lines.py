"""Generated lines that need transforms and piecewise terms."""

from functools import cache

import numpy as np
from scipy.special import expit

import polylogit

BARE = {"out_of_range": "extrapolate"}
SITES = np.array(["east", "north", "south", "west"])


def mixed_line(rows, seed=0):
    """Columns, labels and true probabilities: a window, a log-normal current, and a limit at one site."""
    random = np.random.default_rng(seed)
    z, site = random.normal(size=(8, rows)), random.integers(0, 4, rows)
    good = expit(10 * (2.1 - np.abs(z[0]))) * expit(6 * (2 - z[1])) * expit(8 * np.where(site, 9, 0.7 - z[2]))
    columns = {"vdd": 1.8 + 0.03 * z[0], "leak (A)": 1e-9 * np.exp(1.5 * z[1]), "site": SITES[site].tolist()}
    columns |= {"max": z[2] - 5} | {f"spare{number}": z[number] for number in range(3, 8)}
    return columns, random.random(rows) < good, good


@cache
def mixed_model():
    return polylogit.train(*mixed_line(5000)[:2], policy=BARE, validate=False)


@cache
def blended_model():
    """Every test says a little, and two of them fail together."""
    random = np.random.default_rng(0)
    z = random.normal(size=(6000, 30))
    good = expit(3.5 - 0.3 * z.sum(1)) * (1 - expit(9 * (z[:, 0] - 1)) * expit(9 * (z[:, 1] - 0.5)))
    z[:, 2] = np.exp(z[:, 2])
    labels = random.random(len(z)) < good
    return polylogit.train(z, labels, policy=BARE, validate=False), z, labels


def windows(rows, tests, windowed, seed=0):
    random = np.random.default_rng(seed)
    scores = 0.8 * random.normal(size=(rows, tests)) + 0.6 * random.normal(size=(rows, 1))
    return scores, random.random(rows) < 0.998 * expit(12 * (2.5 - np.abs(scores[:, windowed]))).prod(1)
