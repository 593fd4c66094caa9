"""Replies other than the card."""

from datetime import datetime
from typing import Literal

from pydantic import ConfigDict, Field

from polylogit.errors import Question
from polylogit.schemas.base import Schema
from polylogit.schemas.card import LabelValues, Standing
from polylogit.schemas.policy import Policy
from polylogit.schemas.problem import Problem
from polylogit.schemas.validation import Validation

Decision = Literal["accept", "reject", "review"]
JobState = Literal["queued", "running", "succeeded", "failed", "cancelled"]


class PartReply(Schema):
    """The answer for one part. `interval`, `baseline` and `contributions` come with `explain`."""

    model_config = ConfigDict(json_schema_serialization_defaults_required=False)

    model: str
    decision: Decision
    probability: float | None
    reason: str | None
    interval: tuple[float, float] | None = None
    baseline: float | None = None
    contributions: dict[str, float] | None = None
    id: str | list[str] | None = None
    recorded: bool | None = Field(None, description="With an id: whether the part is in the record.")


class BatchReply(Schema):
    """The answers for many parts, in order. `explain` adds `interval`, `baseline` and `contributions`."""

    model_config = ConfigDict(json_schema_serialization_defaults_required=False)

    model: str
    decision: list[Decision]
    probability: list[float | None]
    reason: list[str | None]
    interval: list[tuple[float, float] | None] | None = None
    baseline: list[float | None] | None = None
    contributions: list[dict[str, float] | None] | None = None
    id: list[str | None] | None = None
    recorded: bool | None = Field(None, description="With ids: whether those parts are in the record.")
    row: list[int] | None = Field(None, description="For a file: each part's row, as an editor numbers it.")
    file: list[str] | None = Field(None, description="For several files: the one that each part is in.")
    warnings: list[str] | None = Field(None, description="The rows of a file that were passed over.")


class Evaluation(Validation):
    model: str | None
    warnings: list[str]


class ColumnRole(Schema):
    name: str
    role: Literal["score", "category", "label", "group", "sample_weight", "ignored"]
    reason: str | None = Field(description="Why it is ignored.")
    gaps: int
    examples: list[str]


class Inspection(Schema):
    """How training would read a table, and what it would ask."""

    rows: int
    columns: list[ColumnRole]
    labels: LabelValues | None
    classes: dict[str, int] | None = Field(None, description="How many rows mean accept, and reject.")
    questions: list[Question]
    warnings: list[str]


class ModelEntry(Schema):
    name: str
    serving: str | None = Field(description="The version that the bare name means.")
    newest: int
    versions: int
    aliases: dict[str, int]
    error: str | None = None


class ModelList(Schema):
    models: list[ModelEntry]
    total: int


class VersionEntry(Schema):
    """A version in brief. One whose file cannot be read has `error` in place of the details."""

    id: str
    name: str
    version: int
    aliases: list[str]
    created_at: datetime | None = None
    degree: int | None = None
    lambda_: float | None = Field(None, alias="lambda")
    rows: int | None = None
    policy: Policy | None = None
    validation: Validation | None = None
    error: str | None = None


class VersionList(Schema):
    versions: list[VersionEntry]
    total: int


class Job(Schema):
    id: str
    name: str | None = Field(None, description="The model's name, if it came in a form or the query.")
    once: str | None = None
    state: JobState = "queued"
    progress: float = 0.0
    model: str | None = Field(None, description="The version that it stored.")
    standing: Standing | None = Field(None, description="Whether that version went live.")
    error: str | None = Field(None, description="Why it failed.")
    problem: Problem | None = Field(None, description="The same, as a waiting request would have been told.")
    created_at: datetime

    @property
    def finished(self) -> bool:
        return self.state not in ("queued", "running")


class JobList(Schema):
    jobs: list[Job]
    total: int


class Health(Schema):
    status: Literal["ok"] = "ok"
