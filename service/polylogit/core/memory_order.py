"""Scores are [features, rows], but often arrive part by part. numpy is quick only along runs of memory."""

import numpy as np

from polylogit.core.arrays import Indices, Matrix, Vector

TILE_CELLS = 2**15
FOLD_CELLS = 2**11


def copy_scores(scores: Matrix, into: Matrix) -> Matrix:
    """Turning many features round goes twice as fast in tiles that stay in the cache."""
    features, rows = scores.shape
    step = max(64, TILE_CELLS // features) if features > 4 and scores.flags.f_contiguous else max(1, rows)
    for start in range(0, rows, step):
        into[:, start : start + step] = scores[:, start : start + step]
    return into


def by_feature(scores: Matrix) -> Matrix:
    """The same scores, with each feature's side by side."""
    return scores if scores.flags.c_contiguous else copy_scores(scores, np.empty(scores.shape))


def take_rows(scores: Matrix, rows: Indices) -> Matrix:
    """Each way reads along memory, and leaves a feature's scores contiguous."""
    return scores.T.take(rows, 0).T.copy() if scores.flags.f_contiguous else scores.take(rows, 1)


def extremes(scores: Matrix) -> tuple[Vector, Vector]:
    """Each feature's least and greatest score."""
    features, rows = scores.shape
    fold = 1 + FOLD_CELLS // features
    if scores.flags.f_contiguous and rows > 4 * fold:
        whole = rows - rows % fold
        folded = scores.T[:whole].reshape(-1, fold * features)
        ends = [end.reshape(fold, features) for end in (folded.min(0), folded.max(0))]
        scores = np.concatenate([*ends, scores.T[whole:]]).T
    scores = by_feature(scores)
    return scores.min(1, initial=np.inf), scores.max(1, initial=-np.inf)
