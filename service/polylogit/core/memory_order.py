"""Scores are [features, rows], but often arrive part by part. numpy is quick only along runs of memory."""

import numpy as np

from polylogit.core.arrays import Indices, Matrix, Vector


def by_feature(scores: Matrix) -> Matrix:
    """The same scores, with each feature's side by side."""
    return np.ascontiguousarray(scores)


def take_rows(scores: Matrix, rows: Indices) -> Matrix:
    """Each way reads along memory, and leaves a feature's scores contiguous."""
    return scores.T.take(rows, 0).T.copy() if scores.flags.f_contiguous else scores.take(rows, 1)


def extremes(scores: Matrix) -> tuple[Vector, Vector]:
    """Each feature's least and greatest score."""
    if len(scores) < 40:  # With more, a part's scores are a long enough run.
        scores = by_feature(scores)
    return scores.min(1, initial=np.inf), scores.max(1, initial=-np.inf)
