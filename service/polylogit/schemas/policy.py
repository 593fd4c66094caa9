"""The policy: how a probability and the checks become a decision."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, ConfigDict, Field, Strict, model_validator

from polylogit.errors import InvalidInput
from polylogit.schemas.base import Input
from polylogit.schemas.text import TextInput


def _ordered(limit: tuple[float | None, float | None]) -> tuple[float | None, float | None]:
    low, high = limit
    if low is not None and high is not None and low > high:
        raise ValueError(f"has its low end {low:g} above its high end {high:g}")
    return limit


EVEN_ODDS = 0.5

Probability = Annotated[float, Field(ge=0, le=1)]
Cost = Annotated[float, Field(gt=0, le=10**15)]
Limit = Annotated[tuple[float | None, float | None], Strict(False), AfterValidator(_ordered)]


class Costs(Input):
    """What each mistake, and a second look, costs in any one unit."""

    escape: Cost
    overkill: Cost
    review: Annotated[float, Field(ge=0)] | None = None

    def thresholds(self) -> dict[str, float]:
        """The thresholds that make each part's expected cost lowest."""
        if self.review is not None:
            threshold, reject_below = 1 - self.review / self.escape, self.review / self.overkill
            if reject_below <= threshold:
                return {"threshold": threshold, "reject_below": reject_below}
        return dict.fromkeys(("threshold", "reject_below"), self.escape / (self.escape + self.overkill))


class PolicyChange(TextInput):
    """Policy fields to replace. Those left out stay as they are."""

    model_config = ConfigDict(json_schema_extra={"examples": [{"threshold": 0.8}]})

    threshold: Probability = Field(EVEN_ODDS, description="Accept at this probability or above.")
    reject_below: Probability = Field(EVEN_ODDS, description="Reject below this; between the two, review.")
    costs: Costs | None = Field(None, description="Sets both thresholds to the cheapest expected outcome.")
    automatic: bool = Field(True, description="Work the threshold out from the yield, now and on a retrain.")
    limits: dict[str, Limit] = Field({}, description="Hard limits, inclusive; null leaves an end open.")
    out_of_range: Literal["review", "reject", "extrapolate"] = "review"
    missing: Literal["review", "reject", "impute"] = "review"

    def given(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.model_fields_set}


class Policy(PolicyChange):
    """A whole policy. An `automatic` threshold is a placeholder until a model has worked it out."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.reject_below > self.threshold:
            raise ValueError(
                f"reject_below ({self.reject_below:g}) is above threshold ({self.threshold:g}); "
                "lower the one or raise the other"
            )
        return self

    def changed(self, change: PolicyChange) -> "Policy":
        fields = change.given()
        if self.automatic and fields.get("automatic") and fields.get("threshold") == self.threshold:
            del fields["threshold"]  # This policy was sent back whole, and nobody chose that number.
        return Policy.check(dict(self) | _with_implied(fields)) if fields else self


def _with_implied(fields: dict[str, Any]) -> dict[str, Any]:
    """A change, and what else it resets."""
    if costs := fields.get("costs"):
        thresholds: dict[str, float] = costs.thresholds()
        if any(fields.get(name, value) != value for name, value in thresholds.items()):
            raise InvalidInput('"costs" sets both thresholds; give either costs or thresholds.')
        return fields | thresholds | {"automatic": False}
    if "threshold" in fields:
        return {"costs": None, "reject_below": fields["threshold"]} | fields | {"automatic": False}
    if fields.get("automatic"):
        return {"costs": None, "reject_below": EVEN_ODDS, "threshold": 1.0} | fields
    return {"costs": None} | fields if "reject_below" in fields else fields
