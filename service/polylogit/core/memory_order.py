"""Scores are [features, rows], but often arrive part by part. numpy is quick only along runs of memory."""

import numpy as np

from polylogit.core.arrays import Indices, Matrix, Vector

RUN_CELLS = 2**11


def by_feature(scores: Matrix) -> Matrix:
    """The same scores, with each feature's side by side."""
    return np.ascontiguousarray(scores)


def take_rows(scores: Matrix, rows: Indices) -> Matrix:
    """Each way reads along memory, and leaves a feature's scores contiguous."""
    return scores.T.take(rows, 0).T.copy() if scores.flags.f_contiguous else scores.take(rows, 1)


def extremes(scores: Matrix) -> tuple[Vector, Vector]:
    """Each feature's least and greatest score."""
    features, rows = scores.shape
    run = 1 + RUN_CELLS // max(1, features)
    if scores.flags.f_contiguous and features and rows > 4 * run:  # First among runs of many whole parts.
        whole = rows - rows % run
        runs = scores.T[:whole].reshape(-1, run, features)
        scores = np.concatenate([runs.min(0), runs.max(0), scores.T[whole:]]).T
    scores = by_feature(scores)
    return scores.min(1, initial=np.inf), scores.max(1, initial=-np.inf)
