"""How a model did on parts that it was not fitted to."""

from typing import Literal

from pydantic import Field

from polylogit.schemas.base import Schema


class Rate(Schema):
    """A share, with 95% bounds."""

    value: float
    low: float
    high: float


class CalibrationBin(Schema):
    """Parts with a probability from `low` to `high`: their mean probability, and the share that were good."""

    low: float
    high: float
    parts: int
    predicted: float
    observed: float


class TradeOffPoint(Schema):
    """The rates if `threshold` alone were set."""

    threshold: float
    escape_rate: float
    overkill_rate: float


class Decisions(Schema):
    accept: int
    review: int
    reject: int


class Counts(Schema):
    """The good and the bad parts, by decision. Parts that were weighted or sampled count by their share."""

    good: Decisions
    bad: Decisions


class Caught(Schema):
    """The bad parts that were not accepted, by what stopped them first."""

    limits: int
    checks: int
    model: int


class Latest(Schema):
    """The rates of the last parts in the table."""

    parts: int
    escape_rate: Rate | None
    overkill_rate: Rate | None
    review_rate: float


class Validation(Schema):
    """Results on parts that the model was not fitted to. The rates are under the policy; the rest are not."""

    method: str
    rows: int
    log_loss: float | None
    baseline_log_loss: float = Field(description="The log-loss of always predicting the yield.")
    accuracy: float | None
    auc: float | None
    escape_rate: Rate | None = Field(description="The share of bad parts accepted.")
    overkill_rate: Rate | None = Field(description="The share of good parts rejected.")
    review_rate: float | None
    calibration: list[CalibrationBin]
    trade_off: list[TradeOffPoint]
    counts: Counts | None = None
    dppm: Rate | None = Field(None, description="Bad parts in a million accepted ones.")
    caught: Caught | None = None
    latest: Latest | None = Field(None, description="Null unless they do clearly worse than the others.")
    lots: Literal["whole", "mixed"] | None = Field(None, description="In the folds; null without lots.")
    lot_effect: float = Field(
        1.0, ge=1, description="How many times as much the yield varies between lots as chance would make it."
    )
