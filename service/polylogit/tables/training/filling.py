"""Scores for the tests that a bad part never reached, so that its gaps cannot give its verdict away.

They come from good parts that are like it, by what is known as local residual draws, on normal scores.
A median would itself mark the part as bad, and so would a draw that broke the correlations between tests.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import xxhash
from scipy.special import ndtr, ndtri

from polylogit.core.arrays import Indices, Mask, Matrix, Vector

# Each part takes the nearest of so many good parts, so that parts which failed alike get different scores.
CANDIDATES = 30
# Standard errors by which bad parts must lack a score more often than good ones, for the gap to tell.
TELLING = 2.0


@dataclass(frozen=True)
class _Donors:
    """Features are in `order`, that of the tests. `root` is the Cholesky factor of their correlations."""

    order: Indices
    values: list[Vector]
    root: Matrix
    normal: Matrix
    residuals: Matrix


@dataclass(frozen=True)
class Filler:
    """`good` and `bad` are samples, as [features, rows]. Only good parts' gaps in `excused` features stay."""

    good: Matrix
    bad: Matrix
    excused: Mask

    def filled(self, scores: Matrix, gaps: Mask) -> Matrix:
        """Bad parts' scores with draws at these gaps. The same scores always get the same draws."""
        donors = self._donors
        random = _seeded(scores)
        normal = _normal_scores(scores[donors.order], donors.values)
        chosen = _nearest(normal, donors.normal, random)
        normal, _ = _completed(normal, donors.root, donors.residuals[:, chosen])
        drawn = np.empty_like(scores)
        for feature, values, row in zip(donors.order, donors.values, normal, strict=True):
            drawn[feature] = values.take((ndtr(row) * len(values)).astype(np.intp), mode="clip")
        return np.where(gaps, drawn, scores)

    def telling(self, scores: Matrix) -> Mask:
        """The gaps of bad parts to fill: so many that no more are left than good parts have."""
        gaps: Mask = np.isnan(scores) & (_seeded(scores).random(scores.shape[1]) >= self._harmless[:, None])
        return gaps

    @cached_property
    def _harmless(self) -> Vector:
        """For each feature, the share of the bad parts' gaps that may stay."""
        good, bad = _gap_shares(self.good), _gap_shares(self.bad)
        error = np.sqrt(good * (1 - good) * sum(1 / max(1, some.shape[1]) for some in (self.good, self.bad)))
        shares = np.where(bad > good + TELLING * error, good / np.maximum(bad, 1e-9), good > 0)
        return np.where(self.excused, shares, 0.0)

    @cached_property
    def _donors(self) -> _Donors:
        order = np.argsort(_gap_shares(self.bad), kind="stable")
        good = self.good[order] if self.good.size else np.full((len(order), 1), np.nan)
        values = [_sorted_scores(good[place], self.bad[feature]) for place, feature in enumerate(order)]
        normal = _normal_scores(good, values)
        features, rows = normal.shape
        known = np.nan_to_num(normal)
        known /= np.maximum(np.linalg.norm(known, axis=1, keepdims=True), 1e-9)
        # Shrunk, since few rows show correlations that are not there.
        correlations = known @ known.T * (rows / (rows + features))
        np.fill_diagonal(correlations, 1)
        root = np.linalg.cholesky(correlations)
        noise = np.random.default_rng(0).standard_normal(normal.shape)
        return _Donors(order, values, root, *_completed(normal, root, noise))


def _seeded(scores: Matrix) -> np.random.Generator:
    return np.random.default_rng(xxhash.xxh3_64_intdigest(np.nan_to_num(scores).tobytes()))


def _gap_shares(scores: Matrix) -> Vector:
    shares: Vector = np.isnan(scores).sum(1) / max(1, scores.shape[1])
    return shares


def _sorted_scores(good: Vector, bad: Vector) -> Vector:
    """The good parts' scores; or, for a test that none of them ran, anything that is the same for all."""
    finite = good[np.isfinite(good)]
    return np.sort(finite) if len(finite) else np.append(bad[np.isfinite(bad)], 0.0)[:1]


def _normal_scores(scores: Matrix, values: list[Vector]) -> Matrix:
    """By rank among `values`. A gap is NaN, and so is an open, which says nothing of other tests."""
    normal = np.empty_like(scores)
    for out, row, ordered in zip(normal, scores, values, strict=True):
        ranks = (ordered.searchsorted(row, "left") + ordered.searchsorted(row, "right") + 1) / 2
        span = ordered[-1] - ordered[0]
        near = (row >= ordered[0] - span) & (row <= ordered[-1] + span)
        out[:] = np.where(near, ndtri(ranks / (len(ordered) + 1)), np.nan)
    return normal


def _nearest(normal: Matrix, donors: Matrix, random: np.random.Generator) -> Indices:
    """For each part, the closest of a few random donors, in the scores that it has."""
    candidates = random.integers(donors.shape[1], size=(CANDIDATES, normal.shape[1]))
    distances = [np.nansum((donors[:, some] - normal) ** 2, 0) for some in candidates]
    chosen: Indices = candidates[np.argmin(distances, 0), np.arange(normal.shape[1])]
    return chosen


def _completed(normal: Matrix, root: Matrix, spare: Matrix) -> tuple[Matrix, Matrix]:
    """Normal scores and residuals. A gap is what the earlier tests predict, plus a `spare` residual."""
    residuals = np.empty_like(normal)
    for test, weights in enumerate(root):
        own = (normal[test] - weights[:test] @ residuals[:test]) / weights[test]
        residuals[test] = np.where(np.isnan(own), spare[test], own)
    return root @ residuals, residuals
