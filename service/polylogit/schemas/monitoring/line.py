"""What the monitor answers."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from polylogit.schemas.base import Schema
from polylogit.schemas.validation import Rate


class Alarm(Schema):
    """A change that is still going on. `site` is null for the whole line, and `feature` for decisions."""

    kind: Literal["shift", "spread", "stuck", "decisions"]
    feature: str | None
    decision: Literal["review", "reject"] | None
    site: str | None
    direction: Literal["up", "down"] | None
    since: datetime = Field(description="About when it began.")
    message: str


class Counts(Schema):
    parts: int
    accept: int
    review: int
    reject: int


class SiteCounts(Counts):
    site: str | None = Field(description="Null for the parts that came without one.")


class PeriodCounts(Counts):
    start: datetime
    end: datetime


class Reading(Schema):
    """A score on the latest parts. `shift` is from training's mean, in training's deviations."""

    site: str | None
    parts: int
    mean: float | None
    shift: float | None
    spread: float | None = Field(description="Its deviation within lots, over that in training.")
    gaps: float | None = Field(description="The share of parts without a reading.")


class Score(Schema):
    """`mean` and `deviation` are training's. `line` is all sites together."""

    feature: str
    unit: str | None
    mean: float
    deviation: float
    line: Reading
    sites: list[Reading] | None = Field(description="In the order of the reply's `sites`.")
    series: list[list[float | None]] | None = Field(description="For each site, its mean in each period.")


class Proven(Schema):
    """What became of the accepted parts."""

    accepted: int
    checked: int = Field(description="Accepted parts that have an outcome.")
    bad: int = Field(description="Those that proved bad.")
    at_least: float | None = Field(description="`bad` over `accepted`, which holds whichever were checked.")
    bad_rate: Rate | None = Field(description="`bad` over `checked`; null if only failures were reported.")
    message: str


class Monitor(Schema):
    """A version's line against its training. Only the first `features` have `sites` and `series`."""

    model: str
    alarms: list[Alarm]
    decisions: Counts
    expected: dict[str, float] | None = Field(description="Each decision's share in validation.")
    sites: list[SiteCounts]
    periods: list[PeriodCounts] = Field(description="The oldest first. Older periods hold more parts.")
    features: list[Score] = Field(description="Those asked for, those with alarms, then by their shift.")
    outcomes: Proven
    notes: list[str] = Field(description="What the monitor cannot tell of this version.")
