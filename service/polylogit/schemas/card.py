"""The model card: what a model is, and how good."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from polylogit.schemas.base import Label, Name, Schema
from polylogit.schemas.options import Power
from polylogit.schemas.policy import Policy
from polylogit.schemas.validation import Validation


class LabelValues(Schema):
    accept: list[Label]
    reject: list[Label]


class Roles(Schema):
    """What the options said of the columns. A retrain starts from these."""

    ignore: list[str] = Field(default_factory=list)
    keep: list[str] = Field(default_factory=list)
    categorical: list[str] = Field(default_factory=list)
    group: str | None = None
    sample_weight: str | None = None
    neither: list[Label] = Field(default_factory=list, description="Labels whose rows reject_label left out.")
    optional: list[str] = Field(default_factory=list)
    tags: dict[str, str] = Field(
        default_factory=dict, description="The columns of lot, wafer, site, x and y."
    )


class Training(Schema):
    rows: int
    accepted: int
    left_out: int = Field(description="Rows without a label, or with a score that could not be used.")
    left_out_by_class: dict[str, int] | None = Field(None, description="Of those with a label.")
    cost: float
    accuracy: float = Field(description="The bare model at 0.5, on its own rows.")
    solver: str
    iterations: int
    converged: bool
    seconds: float
    data_hash: str


class Candidate(Schema):
    degree: int
    lambda_: float = Field(alias="lambda")
    terms: int
    log_loss: float


class Search(Schema):
    """What `auto` tried, and why the winner won."""

    method: str
    candidates: list[Candidate]
    reason: str


class Description(Schema):
    """The part of a card that never changes."""

    name: Name | None = None
    version: int | None = None
    created_at: datetime
    by: str | None = Field(None, description="Who stored this version.")
    note: str | None = None
    source: list[str] = Field(default_factory=list, description="The names of the files that it learnt from.")
    features: list[str] = Field(min_length=1)
    categories: dict[str, list[str]] = Field(description="The levels of each feature that is a category.")
    retired_levels: dict[str, list[str]] = Field(
        default_factory=dict, description="Levels that keep their numbers, but that no training part had."
    )
    units: dict[str, str] = Field(default_factory=dict, description="Of the features that came with one.")
    optional: list[str] = Field(default_factory=list, description="Features that a good part may lack.")
    id_column: str | None = None
    ignored: dict[str, str]
    label: str | None = Field(description="The column that held the verdicts.")
    labels: LabelValues
    roles: Roles | None = Field(None, description="Null for a version stored in format 1.")
    degree: Power
    lambda_: float = Field(alias="lambda", ge=0)
    scaling: Literal["standard", "none"]
    terms: list[dict[str, Power]]
    weights: list[float]
    intercept: float
    policy: Policy
    limit_sources: dict[str, Literal["file", "person"]] = Field(
        default_factory=dict, description="Who set or removed each limit that a file gave."
    )
    limits_not_taken: dict[str, str] = Field(
        default_factory=dict, description="The file's limits that are not in the policy, and why."
    )
    training: Training
    search: Search | None
    validation: Validation | None
    warnings: list[str]


class _Place(Schema):
    id: str | None = Field(None, description="Null until the model is in a store.")
    aliases: list[str] = Field(default_factory=list)


class ModelCard(Description, _Place):
    """What a model is, and how good."""


class Standing(Schema):
    """Where a version stands after a write."""

    serving: str = Field(description="The version that the bare name now means.")
    changes: list[str] = Field(description="How this version differs from the one that was live.")
    notice: str = Field(description="Whether this version is live, and if not, the step that makes it so.")


class WrittenCard(ModelCard, Standing):
    """The card of a version that has just been stored or promoted."""
