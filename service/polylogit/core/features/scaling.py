"""From scores to the variables that the terms multiply. Nothing else knows how they are made.

A transform of a score belongs in `variables`, and so does a new kind of factor, as a further variable with
its feature in `owners`. The ONNX export traces `variables`, so it keeps to plain array expressions.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from polylogit.core.arrays import Indices, Matrix, Vector


@dataclass(frozen=True)
class Scaling:
    """The variables are 1, then (score − centre) / scale for each feature, then the indicators.

    `levels` holds the known level codes of each feature that is a category. The first gets no indicator.
    """

    centre: Vector
    scale: Vector
    levels: Mapping[int, Vector]

    @cached_property
    def indicators(self) -> tuple[Indices, Vector]:
        """The feature and the level that each indicator stands for."""
        pairs = [(feature, level) for feature, levels in self.levels.items() for level in levels[1:]]
        return np.array([pair[0] for pair in pairs], np.intp), np.array([pair[1] for pair in pairs])

    @cached_property
    def owners(self) -> list[int]:
        """The feature that each variable after the constant is made from."""
        return [*range(len(self.centre)), *self.indicators[0].tolist()]

    @property
    def bends(self) -> bool:
        """Whether any variable is a transform, a hinge, a ramp or a chosen level."""
        return False

    @property
    def width(self) -> int:
        return len(self.owners)

    @cached_property
    def _columns(self) -> tuple[Matrix, Matrix]:
        return self.centre[:, None], 1 / self.scale[:, None]

    def variables(self, scores: Matrix) -> Matrix:
        """[1 + width, rows], from scores as [features, rows]."""
        centre, stretch = self._columns
        scaled = np.subtract(scores, centre, order="C")
        scaled *= stretch
        variables = [np.ones_like(scaled[:1]), scaled]
        if self.levels:
            features, levels = self.indicators
            variables.append(scores[features] == levels[:, None])
        return np.concatenate(variables)
