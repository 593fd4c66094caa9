"""The monitor's baseline, as the stored file holds it. `core.drift.baseline` explains the fields."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from polylogit.schemas.base import Schema

Sizes = list[Annotated[float, Field(ge=0)]]
KNOTS = 7


class StoredBaseline(Schema):
    """`sites` is empty if training named none; unless `lots_named`, stretches of rows stood in for lots."""

    sites: list[str]
    lots_named: bool
    knots: list[list[float]] = Field(min_length=KNOTS, max_length=KNOTS)
    scale: list[Annotated[float, Field(gt=0)]]
    readings: Sizes
    mean: list[float]
    deviation: Sizes
    level: list[float]
    variance: Sizes
    step_variance: Sizes
    kurtosis: Sizes
    ties: Sizes
    lot_variance: Sizes
    lot_spread: Sizes
    interaction: Sizes
    site_readings: list[Sizes]
    site_offset: list[list[float]]
    site_variance: list[Sizes]
    bad_share: Sizes
    lot_yield: float = Field(ge=0)
    lots: int = Field(ge=0, le=10**9)
    degrees_of_freedom: float = Field(gt=0)

    @model_validator(mode="after")
    def _whole(self) -> Self:
        by_site = self.site_readings, self.site_offset, self.site_variance
        if {len(self.bad_share), *map(len, by_site)} != {max(1, len(self.sites))}:
            raise ValueError("must have one row for each site")
        rows = [self.scale, self.readings, self.mean, self.deviation, self.level, self.variance, self.ties]
        rows += [self.step_variance, self.kurtosis, self.lot_variance, self.lot_spread, self.interaction]
        rows += [row for matrix in (self.knots, *by_site) for row in matrix]
        if len(set(map(len, rows))) > 1:
            raise ValueError("has lists of different lengths")
        return self
