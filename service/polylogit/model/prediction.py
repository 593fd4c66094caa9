"""A model's answers."""

from dataclasses import dataclass
from typing import Any


@dataclass(slots=True)
class Prediction:
    """Single values for one part, and arrays in the parts' order for many. `probability` is NaN where none.

    With `explain`: `interval` is 95% bounds on the probability, and `baseline` plus the `contributions`
    of the features is the log-odds. For many parts these are lists, with None where there is no probability.
    """

    model: str | None
    decision: Any
    probability: Any
    reason: Any
    interval: Any = None
    baseline: Any = None
    contributions: Any = None
