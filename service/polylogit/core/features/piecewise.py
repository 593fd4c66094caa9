"""Piecewise terms: products of scores, hinges and ramps, as in MARS (Friedman, 1991)."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from polylogit.core.arrays import Indices, Matrix, Vector
from polylogit.core.features.scaling import Scaling
from polylogit.core.features.transforms import Segments, Transform

KNOT_ROUNDING = 1e-3  # in deviations
CONSTANT = 0.0, 1.0, 1.0, 1.0  # the line of any score, clipped to 1


class Factor(NamedTuple):
    """0 up to `start`, then rising towards `end`: to 1 there (a ramp), or at slope 1 towards ±∞ (a hinge).

    With `start` at −∞ it is the feature itself. With a `level`, the feature is 1 at that level and else 0.
    """

    feature: int
    start: float = -math.inf
    end: float = math.inf
    level: float | None = None

    @property
    def knots(self) -> int:
        return math.isfinite(self.start) + math.isfinite(self.end)

    def line(self) -> tuple[float, float, float, float]:
        """The factor as clip((z − zero)·slope, floor, ceiling): those four numbers."""
        if math.isinf(self.start):
            return 0, 1, -math.inf, math.inf
        if math.isinf(self.end):
            return self.start, math.copysign(1, self.end), 0, math.inf
        return self.start, 1 / (self.end - self.start), 0, 1

    def values(self, variables: Matrix) -> Vector:
        z = variables[self.feature]
        return z if self.start == -math.inf else clipped(z, *self.line())

    def slopes(self, values: Vector) -> list[Any]:
        """The derivatives with respect to each knot, where the factor has these `values`."""
        if self.knots == 1:
            return [(values > 0) * -math.copysign(1, self.end)]
        slope = ((values > 0) & (values < 1)) / (self.end - self.start)
        return [slope * (values - 1), -slope * values]


def clipped(z: Matrix, zero: Any, slope: Any, floor: Any, ceiling: Any) -> Matrix:
    values: Matrix = z - zero
    values *= slope
    within: Matrix = np.minimum(np.maximum(values, floor, out=values), ceiling, out=values)
    return within


@dataclass(frozen=True)
class PiecewiseScaling(Scaling):
    """The variables are 1, then the `factors`, so that a feature without one costs nothing.

    A factor is of z: a feature's transform if it has one, and else (score − centre) / scale.
    Its knots are held in the score's own units.
    """

    transforms: Mapping[int, Transform]
    factors: Sequence[Factor]

    @cached_property
    def owners(self) -> list[int]:
        return [factor.feature for factor in self.factors]

    @property
    def bends(self) -> bool:
        return bool(self.transforms) or any(each.knots or each.level is not None for each in self.factors)

    def variables(self, scores: Matrix) -> Matrix:
        affine, transformed, categories, levels, places = self._sources
        sources = [scores[affine]] if len(affine) else []
        if len(transformed):
            sources.append(self._segments(scores[transformed]))
        if len(categories):
            sources.append(scores[categories] == levels)
        return clipped(np.concatenate(sources)[places], *self._lines)

    def score_at(self, feature: int, z: float) -> float:
        """The shortest number whose z is next to this one, or as near as its transform reaches."""
        near = z + KNOT_ROUNDING * np.array([-1, 0, 1])
        if feature in self.transforms:
            low, score, high = np.interp(
                near, self.transforms[feature].values, self.transforms[feature].knots
            )
        else:
            low, score, high = self.centre[feature] + near * self.scale[feature]
        shorter = (float(f"{score:.{digits}g}") for digits in range(1, 18))
        return 0.0 if low <= 0 <= high else next(short for short in shorter if low <= short <= high)

    @cached_property
    def _sources(self) -> tuple[Indices, Indices, Indices, Matrix, Indices]:
        """The features of each kind that are used, the indicators' levels, and each variable's source."""
        used = dict.fromkeys((factor.feature, factor.level) for factor in self.factors) or {(0, None): None}
        affine = [(at, level) for at, level in used if level is None and at not in self.transforms]
        transformed = [(at, level) for at, level in used if level is None and at in self.transforms]
        indicators = [(at, level) for at, level in used if level is not None]
        place = {source: row for row, source in enumerate([*affine, *transformed, *indicators])}
        return (
            np.array([at for at, _ in affine], np.intp),
            np.array([at for at, _ in transformed], np.intp),
            np.array([at for at, _ in indicators], np.intp),
            np.array([[level] for _, level in indicators]),
            np.array([0, *(place[factor.feature, factor.level] for factor in self.factors)]),
        )

    @cached_property
    def _segments(self) -> Segments:
        return Segments([self.transforms[feature] for feature in self._sources[1].tolist()])

    @cached_property
    def _lines(self) -> tuple[Matrix, ...]:
        return tuple(np.array([CONSTANT, *map(self._line, self.factors)]).T[..., None].copy())

    def _line(self, factor: Factor) -> tuple[float, float, float, float]:
        feature, start, end, level = factor
        if level is not None:
            return factor.line()
        if feature in self.transforms:
            knots = np.array([start, end])
            start, end = np.where(np.isfinite(knots), self.transforms[feature](knots), knots)
            return Factor(feature, start, end).line()
        zero, slope, floor, ceiling = factor.line()
        if factor.knots == 2:
            return zero, slope, floor, ceiling
        return zero if factor.knots else self.centre[feature], slope / self.scale[feature], floor, ceiling
