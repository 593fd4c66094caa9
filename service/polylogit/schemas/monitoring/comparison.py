"""Two versions on the same parts."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from polylogit.schemas.base import Schema
from polylogit.schemas.replies import Decision
from polylogit.schemas.validation import Rate

MOST_FLIPPED = 1000


class Verdict(Schema):
    """One version's answer for a part."""

    decision: Decision
    probability: float | None
    reason: str | None


class Flip(Schema):
    """A part that the versions decide differently. It has a `row` in a file, and a `time` in the record."""

    id: str | None = None
    lot: str | None = None
    site: str | None = None
    row: int | None = None
    time: datetime | None = None
    outcome: Literal["good", "bad"] | None = None
    before: Verdict
    after: Verdict


class Side(Schema):
    """One version's results. What rests on verdicts is null where they cannot support it."""

    model: str
    decisions: dict[str, int]
    escapes: int | None = Field(description="Parts known to be bad that it accepts.")
    overkill: int | None = Field(description="Parts known to be good that it rejects.")
    escape_rate: Rate | None
    overkill_rate: Rate | None


class Comparison(Schema):
    """What would change if `after` took over from `before`, the version that `with` names."""

    before: Side
    after: Side
    parts: int
    verdicts: int = Field(description="The parts that are known to be good or bad.")
    flips: dict[str, int] = Field(examples=[{"reject_to_accept": 3}])
    flipped: list[Flip] = Field(description=f"Up to {MOST_FLIPPED:,}: new escapes, then other new accepts.")
    warnings: list[str]
