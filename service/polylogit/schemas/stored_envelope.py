"""The envelope, as the stored file holds it."""

from typing import Annotated

from pydantic import Field

from polylogit.schemas.base import Schema

Score = Annotated[float, Field(ge=-1e30, le=1e30)]  # Training takes none larger.


class StoredRegion(Schema):
    """Where parts lay, with one number for each feature. `whitening` has a row of them for each direction."""

    low: list[Score]
    high: list[Score]
    centre: list[float]
    whitening: list[list[float]]
    farthest: float = Field(ge=0)


class StoredEnvelope(Schema):
    all: StoredRegion
    good: StoredRegion
    medians: list[Score]

    def check_shape(self, features: int) -> None:
        regions = self.all, self.good
        rows = [
            row for region in regions for row in (region.low, region.high, region.centre, *region.whitening)
        ]
        too_many = any(len(region.whitening) > features for region in regions)
        if set(map(len, [self.medians, *rows])) != {features} or too_many:
            raise ValueError(f"Its envelope must have {features} values, one for each feature")
        if any(low > high for region in regions for low, high in zip(region.low, region.high, strict=True)):
            raise ValueError("A range of its envelope ends below its start")
