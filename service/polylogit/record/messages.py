"""What callers ask of the record, and what it answers."""

from datetime import UTC, datetime
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, ConfigDict, Field

from polylogit.schemas.base import Schema
from polylogit.schemas.options import FileOptions, Labels
from polylogit.schemas.replies import Decision
from polylogit.schemas.requests import LabelCells, Tag

MAX_TEXT = 256  # characters in an id, a lot, a wafer or a site
MOST_COUNTED = 10_000


def _text(text: str) -> str:
    if "\0" in text:
        raise ValueError("must not hold a NUL")
    return text.strip()


Text = Annotated[str, Field(max_length=MAX_TEXT), AfterValidator(_text)]
Time = Annotated[datetime, AfterValidator(lambda time: time if time.tzinfo else time.replace(tzinfo=UTC))]


class DecisionFilter(Schema):
    """Those that are given must all hold."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    id: Text | None = None
    model: str | None = Field(None, description="chips for all its versions, or chips:3.")
    lot: Text | None = None
    wafer: Text | None = None
    site: Text | None = None
    decision: Decision | None = None
    since: Time | None = Field(None, description="From this date or time; in UTC, unless it names a zone.")
    until: Time | None = Field(None, description="Up to this, and not including it.")


class RecordedPart(Schema):
    """One test of a part."""

    id: str
    time: datetime
    model: str
    scores: dict[str, float | str | None]
    decision: Decision
    probability: float | None
    reason: str | None
    lot: str | None
    wafer: str | None
    site: str | None
    die: str | None = Field(description="Its place on the wafer, as x,y.")
    outcome: Literal["good", "bad"] | None
    outcome_time: datetime | None
    outcome_by: str | None
    outcome_note: str | None


class DecisionList(Schema):
    """Newest first."""

    decisions: list[RecordedPart]
    total: int | None = Field(description=f"Null if over {MOST_COUNTED:,} more follow this page.")


class OutcomeOptions(FileOptions):
    """For a file of outcomes."""

    id: str | None = Field(None, description="The column that identifies each part.")
    lot: str | None = Field(None, description="For all the file's parts.")
    wafer: str | None = Field(None, description="For all the file's parts.")
    label: str | None = Field(None, description="The column of verdicts.")
    accept_label: Labels = Field(None, description="The label value, or values, that mean good.")
    reject_label: Labels = Field(None, description="When given, rows with neither label are left out.")


class OutcomeRequest(OutcomeOptions):
    model_config = ConfigDict(json_schema_extra={"examples": [{"id": ["SN0042"], "labels": ["bad"]}]})

    id: Annotated[Any, Tag] = Field(description="One part's, or a list.")
    lot: Annotated[Any, Tag] = None
    wafer: Annotated[Any, Tag] = None
    labels: LabelCells = Field(description="One for each id, or one for all.")


class Joined(Schema):
    """How many of the outcomes fitted one recorded part, none, and several."""

    matched: int
    unmatched: int
    ambiguous: int
    warnings: list[str]
