"""Data that several tests share."""

import numpy as np
from scipy.special import expit

# One feature, whose model gives p(0) = 0.25 and p(1) = 0.75.
QUARTERS = {"scores": [[0]] * 4 + [[1]] * 4, "labels": [0, 0, 0, 1, 0, 1, 1, 1], "degree": 1, "lambda": 0}


def oval(rows=400, features=2, seed=0):
    """Generated parts that are mostly good near the origin, and their labels."""
    random = np.random.default_rng(seed)
    scores = random.normal(size=(rows, features))
    merit = 3 - 4 * np.square(scores).mean(1) + scores[:, 0]
    return scores, (random.random(rows) < expit(merit)).astype(int)


def with_sites(rows=600, seed=0):
    """Columns of two scores and a category, and their labels."""
    scores, labels = oval(rows, seed=seed)
    sites = np.random.default_rng(seed + 1).choice(["north", "south", "west"], rows)
    return {"a": scores[:, 0], "site": sites.tolist(), "b": scores[:, 1]}, labels


def awkward(rows, features, seed=0):
    """Scores of which many are far out, missing or unreadable."""
    random = np.random.default_rng(seed)
    scores = random.normal(size=(rows, features)) * random.choice([1, 1, 2, 4], (rows, 1))
    kind = random.random(scores.shape)
    scores = np.where(kind < 0.03, scores * 10 ** random.uniform(0, 300, scores.shape), scores)
    return np.where(kind > 0.95, random.choice([np.nan, np.nan, np.inf], scores.shape), scores)
