"""Where the training parts lay. A model knows nothing of other places, so it judges only inside.

`survey` learns it, and `Rules` turns it into checks.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from polylogit.core.arrays import Mask, Matrix, Vector
from polylogit.core.decision.checks import FarFromNeighbours, InsideGaps
from polylogit.core.features.ellipsoid import Ellipsoid

RANGE_MARGIN = 0.5  # of the range's width, on each side
# Times the largest Hotelling's T² in training. The good parts alone say less of where the next may lie.
DISTANCE_MARGINS = (1.5, 2.25)
# Ranges and ellipsoids come in pairs: of all the training parts, and of the good ones.
ALL_PARTS, GOOD_PARTS = 0, 1


@dataclass(frozen=True)
class Envelope:
    """`low` and `high` are [2, features], and `farthest` is the largest T² that each ellipsoid saw.

    `bounds` has each pair's least and greatest scores that are in range; format 1 leaves them to be worked
    out. `gaps` and `neighbours` find the holes among the good parts, and beyond `frontier` only bad parts
    lay. If the parts are `alike`, no score is skewed and no part lies far from the good ones. `optional`
    marks the features that a part may lack.
    """

    low: Matrix
    high: Matrix
    ellipsoids: Sequence[Ellipsoid]
    farthest: Vector
    medians: Vector
    bounds: Sequence[Matrix] | None = None
    gaps: InsideGaps | None = None
    neighbours: FarFromNeighbours | None = None
    frontier: Matrix | None = None
    alike: bool = True
    optional: Mask | None = None

    def ranges(self, side: int = ALL_PARTS) -> Matrix:
        """[2, features]: the least and greatest score of each feature that is still in range."""
        if self.bounds is not None:
            return self.bounds[side].copy()
        margin = RANGE_MARGIN * (self.high[side] - self.low[side])
        return np.array([self.low[side] - margin, self.high[side] + margin])

    def reach(self, side: int) -> float:
        """The largest T² that is still usual."""
        return DISTANCE_MARGINS[side] * float(self.farthest[side])

    def for_degree(self, degree: int) -> "Envelope":
        """A flat boundary cannot bend back, so it needs fewer checks against the good parts."""
        if degree > 1:
            return self
        if not self.alike:
            return replace(self, frontier=None)
        ellipsoids = (
            self.ellipsoids[ALL_PARTS],
            Ellipsoid.without_directions(self.ellipsoids[ALL_PARTS].centre),
        )
        return replace(self, ellipsoids=ellipsoids, farthest=self.farthest * [1, 0], frontier=None)
