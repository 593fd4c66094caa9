"""From scores to the variables that the terms multiply."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from polylogit.core.arrays import Indices, Matrix, Vector
from polylogit.core.memory_order import copy_scores


@dataclass(frozen=True)
class Scaling:
    """The variables are 1, then each feature less `centre` over `scale`, then the indicators.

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

    @property
    def width(self) -> int:
        return len(self.centre) + len(self.indicators[0])

    def variables(self, scores: Matrix) -> Matrix:
        variables = np.empty((1 + self.width, scores.shape[1]))
        variables[0] = 1
        scaled = variables[1 : 1 + len(scores)]
        np.subtract(
            scores if scores.flags.c_contiguous else copy_scores(scores, scaled), self.centre[:, None], scaled
        )
        scaled *= 1 / self.scale[:, None]
        if self.levels:
            features, levels = self.indicators
            variables[1 + len(scores) :] = scores[features] == levels[:, None]
        return variables
