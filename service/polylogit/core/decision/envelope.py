"""Where the training parts lay. A polynomial runs wild outside its data, so it judges only inside.

The preprocessor learns it, and `Rules._envelope_checks` turns it into checks.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from polylogit.core.arrays import Matrix, Vector
from polylogit.core.features.ellipsoid import Ellipsoid

RANGE_MARGIN = 0.5  # of the range's width, on each side
# Times the largest Hotelling's T² in training. The good parts alone say less of where the next may lie.
DISTANCE_MARGINS = (1.5, 2.25)
# Ranges and ellipsoids come in pairs: of all the training parts, and of the good ones.
ALL_PARTS, GOOD_PARTS = 0, 1


@dataclass(frozen=True)
class Envelope:
    """`low` and `high` are [2, features]. `farthest` is the largest T² that each ellipsoid saw."""

    low: Matrix
    high: Matrix
    ellipsoids: Sequence[Ellipsoid]
    farthest: Vector
    medians: Vector

    def ranges(self, side: int = ALL_PARTS) -> tuple[Vector, Vector]:
        """The least and greatest score of each feature that is still in range."""
        margin = RANGE_MARGIN * (self.high[side] - self.low[side])
        return self.low[side] - margin, self.high[side] + margin

    def reach(self, side: int) -> float:
        """The largest T² that is still usual."""
        return DISTANCE_MARGINS[side] * float(self.farthest[side])

    def for_degree(self, degree: int) -> "Envelope":
        """Only a curved boundary can bend back and accept a place where no good part lay."""
        if degree > 1:
            return self
        ellipsoids = (
            self.ellipsoids[ALL_PARTS],
            Ellipsoid.without_directions(self.ellipsoids[ALL_PARTS].centre),
        )
        return replace(self, ellipsoids=ellipsoids, farthest=self.farthest * [1, 0])
