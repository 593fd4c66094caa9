"""The model card: what a model is, and how good."""

from datetime import datetime
from itertools import pairwise
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from polylogit.schemas.base import Label, Name, Schema
from polylogit.schemas.options import Power
from polylogit.schemas.policy import Limit, Policy
from polylogit.schemas.validation import Rate, Validation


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
    passing: dict[str, list[Label]] = Field(
        default_factory=dict, description="A datalog's verdict and bins, each with the values that pass."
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
    sparse_share: float | None = Field(None, description="Of the log-odds, in the piecewise search.")


class Search(Schema):
    """What `auto` tried, and why the winner won."""

    method: str
    candidates: list[Candidate]
    reason: str


class StoredTransform(Schema):
    """Linear between `knots`, in the score's units, where it has `values`; constant beyond the outer ones."""

    knots: list[Annotated[float, Field(ge=-1e40, le=1e40)]] = Field(min_length=2, max_length=100)
    values: list[Annotated[float, Field(ge=-100, le=100)]]

    @model_validator(mode="after")
    def _rises(self) -> Self:
        steps = [*pairwise(self.knots), *pairwise(self.values)]
        if len(self.knots) != len(self.values) or any(low >= high for low, high in steps):
            raise ValueError("must have a value for each knot, and both must rise")
        return self


class StoredFactor(Schema):
    """A hinge `above` or `below` a knot, a `ramp` from 0 at one knot to 1 at another, or a level's test."""

    feature: str
    kind: Literal["above", "below", "ramp", "is", "is_not"]
    knots: list[float] = Field(default_factory=list, description="In the score's own units.")
    level: str | None = None

    @model_validator(mode="after")
    def _whole(self) -> Self:
        knots = {"above": 1, "below": 1, "ramp": 2}.get(self.kind, 0)
        if not len(self.knots) == len(set(self.knots)) == knots or (self.level is None) != (knots > 0):
            raise ValueError(f"has not the knots, or the level, that {self.kind} takes")
        return self


class HeldOutRates(Schema):
    threshold: float
    log_loss: float | None
    escape_rate: Rate | None
    overkill_rate: Rate | None
    review_rate: float | None


class Selection(Schema):
    """What `select` cost, on held-out parts and under the policy of the training."""

    summary: str
    with_selected: HeldOutRates
    with_all: HeldOutRates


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
    basis: Literal["polynomial", "piecewise"] = "polynomial"
    degree: Power = Field(description="The most factors in one term.")
    lambda_: float = Field(
        alias="lambda", ge=0, description="Where terms differ in it, that of the first block."
    )
    scaling: Literal["standard", "none"]
    terms: list[dict[str, Power]]
    factors: dict[str, StoredFactor] = Field(
        default_factory=dict, description="The names in piecewise terms that are not a score by itself."
    )
    transforms: dict[str, StoredTransform] = Field(
        default_factory=dict, description="Of the features that have one in place of their scaling."
    )
    weights: list[float]
    intercept: float
    importance: dict[str, float] = Field(
        default_factory=dict, description="Each feature's share, the largest first. Empty for format 1."
    )
    policy: Policy
    file_limits: dict[str, Limit] = Field(
        default_factory=dict, description="As files gave them. Where the policy differs, a person changed it."
    )
    limits_not_taken: dict[str, str] = Field(
        default_factory=dict, description="The file's limits that are not in the policy, and why."
    )
    training: Training
    search: Search | None
    validation: Validation | None
    selection: Selection | None = None
    warnings: list[str]


class _Place(Schema):
    id: str | None = Field(None, description="Null until the model is in a store.")
    aliases: list[str] = Field(default_factory=list)


class ModelCard(Description, _Place):
    """What a model is, and how good."""

    formula: str = Field("", description="The log-odds of a good part, in the scores' own units.")


class Standing(Schema):
    """Where a version stands after a write."""

    serving: str = Field(description="The version that the bare name now means.")
    changes: list[str] = Field(description="How this version differs from the one that was live.")
    notice: str = Field(description="Whether this version is live, and if not, the step that makes it so.")


class WrittenCard(ModelCard, Standing):
    """The card of a version that has just been stored or promoted."""
