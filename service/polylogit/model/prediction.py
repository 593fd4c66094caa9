"""A model's answers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import orjson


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
    warnings: Sequence[str] = ()

    def to_json(self, explained: bool) -> bytes:
        """orjson writes NaN as null."""
        decision, reason = self.decision, self.reason
        if isinstance(decision, np.ndarray):
            decision, reason = decision.tolist(), reason.tolist()
        reply = {"model": self.model, "decision": decision, "probability": self.probability, "reason": reason}
        if explained:
            reply |= {
                "interval": self.interval,
                "baseline": self.baseline,
                "contributions": self.contributions,
            }
        if self.warnings:
            reply["warnings"] = self.warnings
        return orjson.dumps(reply, option=orjson.OPT_SERIALIZE_NUMPY)

    @classmethod
    def from_json(cls, content: bytes) -> "Prediction":
        reply = orjson.loads(content)
        probability = np.array(reply["probability"], float)
        if probability.ndim:
            reply |= {
                "decision": np.array(reply["decision"], str),
                "reason": np.array(reply["reason"], object),
            }
        reply["probability"] = probability if probability.ndim else float(probability)
        return cls(**{name: reply[name] for name in cls.__slots__ if name in reply})


class Decided(NamedTuple):
    """A decided table, and word of any rows of its file that were passed over."""

    content: bytes
    warnings: Sequence[str]
