"""Who wrote what to a name, and why."""

from collections.abc import Mapping
from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import Field

from polylogit.schemas.base import Input, Schema

MAX_BY, MAX_NOTE, MAX_ONCE = 200, 2000, 64

EventKind = Literal[
    "trained", "policy_changed", "imported", "promoted", "alias_deleted", "deleted", "restored"
]


class WriteOptions(Input):
    """`force` goes past the gate, and deletes what an alias needs. `by` and `note` say who and why."""

    force: bool = False
    by: Annotated[str, Field(max_length=MAX_BY)] | None = None
    note: Annotated[str, Field(max_length=MAX_NOTE)] | None = None


class PublishOptions(WriteOptions):
    """For a write that makes a version: `promote` also points production at it.

    A write that repeats an earlier one's `once` stores no second version, and must ask for the same.
    """

    promote: bool = False
    once: Annotated[str, Field(max_length=MAX_ONCE)] | None = None


def split_write(options: Mapping[str, Any]) -> tuple[dict[str, Any], PublishOptions]:
    """A caller's options: those of the work, and those of the write."""
    write = {name: value for name, value in options.items() if name in PublishOptions.model_fields}
    return {name: value for name, value in options.items() if name not in write}, PublishOptions.check(write)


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
    once: str | None = None
    digest: str | None = Field(None, description="Of what was asked for under `once`.")
    changes: list[str] = Field(default_factory=list, description="How the live version changed, if it did.")


class History(Schema):
    """Newest first."""

    events: list[Event]
    total: int
    unreadable: int = Field(description="How many lines of this page are damaged, and left out.")
