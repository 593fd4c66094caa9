"""The envelope, as the stored file holds it. Format 1 lacks the fields that have defaults."""

from collections.abc import Sized
from typing import Annotated, Literal

from pydantic import Field

from polylogit.schemas.base import Schema

Score = Annotated[float, Field(ge=-1e30, le=1e30)]  # Training takes none larger.


class StoredEllipsoid(Schema):
    """`whitening` has a row for each direction. A sign of ±1 puts its feature on a logarithmic scale."""

    centre: list[float]
    whitening: list[list[float]]
    signs: list[Literal[-1, 0, 1]] | None = None

    def rows(self) -> list[Sized]:
        """Each list that needs one number for each feature."""
        return [self.centre, *self.whitening, self.centre if self.signs is None else self.signs]


class StoredRegion(StoredEllipsoid):
    """Where parts lay. `bounds` has the least scores that are in range, then the greatest."""

    low: list[Score]
    high: list[Score]
    farthest: float = Field(ge=0)
    bounds: tuple[list[float], list[float]] | None = None


class StoredNeighbours(StoredEllipsoid):
    """`points` has a row for each direction, and `reach` is a squared distance from the nearest."""

    points: list[Annotated[list[float], Field(min_length=1, max_length=1000)]] = Field(min_length=1)
    reach: float = Field(ge=0)


class StoredEnvelope(Schema):
    """Each of `gaps` is a feature's number, and the ends of a stretch in which no good part lay.

    `frontier` has the scores below which only bad parts lay, then those above which they did.
    """

    all: StoredRegion
    good: StoredRegion
    medians: list[Score]
    gaps: list[tuple[Annotated[int, Field(ge=0)], float, float]] = Field(default_factory=list)
    neighbours: StoredNeighbours | None = None
    frontier: tuple[list[float], list[float]] | None = None

    def check_shape(self, features: int) -> None:
        regions = self.all, self.good
        ellipsoids = [*regions, *filter(None, [self.neighbours])]
        rows: list[Sized] = [
            row for region in regions for row in (region.low, region.high, *(region.bounds or ()))
        ]
        rows += [row for ellipsoid in ellipsoids for row in ellipsoid.rows()]
        too_many = any(len(ellipsoid.whitening) > features for ellipsoid in ellipsoids)
        if set(map(len, [self.medians, *rows, *(self.frontier or ())])) != {features} or too_many:
            raise ValueError(f"Its envelope must have {features} values, one for each feature")
        if any(low > high for region in regions for low, high in zip(region.low, region.high, strict=True)):
            raise ValueError("A range of its envelope ends below its start")
        if not self._holes_fit(features):
            raise ValueError("The holes of its envelope do not fit its features")

    def _holes_fit(self, features: int) -> bool:
        near = self.neighbours
        if near and (len(near.points) != len(near.whitening) or len(set(map(len, near.points))) > 1):
            return False
        return len(self.gaps) <= 20 * features and all(gap[0] < features for gap in self.gaps)
