"""Who wrote what to a name, and why."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field

from polylogit.schemas.base import Input, Schema

MAX_BY, MAX_NOTE = 200, 2000

EventKind = Literal["trained", "policy_changed", "imported", "promoted", "alias_deleted", "deleted"]


class WriteOptions(Input):
    """What any write may say of itself."""

    force: bool = Field(False, description="Go past the gate, or delete what an alias still needs.")
    by: Annotated[str, Field(max_length=MAX_BY)] | None = Field(None, description="Who, as free text.")
    note: Annotated[str, Field(max_length=MAX_NOTE)] | None = Field(None, description="Why, as free text.")


class PublishOptions(WriteOptions):
    """For a write that makes a version."""

    promote: bool = Field(False, description="Also point production at the new version.")


class Event(Schema):
    time: datetime
    event: EventKind
    version: int
    alias: str | None = None
    base: int | None = Field(None, description="For a changed policy: the version that it started from.")
    previous: int | None = Field(description="The version that the bare name meant before.")
    serving: int | None = Field(description="The version that it meant afterwards.")
    by: str | None
    note: str | None
    forced: bool
    changes: list[str] = Field(default_factory=list, description="How the live version changed, if it did.")


class History(Schema):
    """Newest first."""

    events: list[Event]
    total: int
    unreadable: int = Field(description="How many lines of this page are damaged, and left out.")
