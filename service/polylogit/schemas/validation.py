"""How a model did on parts that it was not fitted to."""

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
