"""A model's answers."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import orjson
from numpy.typing import NDArray

MOST_WARNINGS = 12


@dataclass(slots=True)
class Prediction:
    """Single values for one part, and arrays in the parts' order for many. `probability` is NaN where none.

    With `explain`: `interval` is 95% bounds on the probability, and `baseline` plus the `contributions`
    of the features is the log-odds. For many parts these are lists, with None where there is no probability.
    For a file, `row` is each part's row, as an editor numbers it; for several, `file` names its file.
    `id` repeats the parts' identifiers, and `recorded` says whether the service has recorded them.
    `index` is that of the pandas frame or series that held the scores.
    """

    model: str | None
    decision: str | NDArray[np.str_]
    probability: float | NDArray[np.float64]
    reason: str | NDArray[np.object_] | None
    interval: list[float] | list[list[float] | None] | None = None
    baseline: float | list[float | None] | None = None
    contributions: dict[str, float] | list[dict[str, float] | None] | None = None
    warnings: Sequence[str] = ()
    row: list[int] | None = None
    file: list[str] | None = None
    id: str | list[str | None] | None = None
    recorded: bool | None = None
    index: Any = field(default=None, repr=False)

    def __eq__(self, other: object) -> bool:
        """As JSON, arrays compare whole, and one missing probability equals another."""
        return self.to_json(True) == other.to_json(True) if isinstance(other, Prediction) else NotImplemented

    def to_json(self, explained: bool) -> bytes:
        """orjson writes NaN as null, and leaves arrays of text to `default`."""
        reply: dict[str, Any] = {
            "model": self.model,
            "decision": self.decision,
            "probability": self.probability,
            "reason": self.reason,
        }
        if explained:
            reply.update(interval=self.interval, baseline=self.baseline, contributions=self.contributions)
        if self.id is not None:
            reply["id"] = self.id
        if self.recorded is not None:
            reply["recorded"] = self.recorded
        if self.file is not None:
            reply["file"] = self.file
        if self.row is not None:
            reply["row"] = self.row
        if self.warnings:
            reply["warnings"] = self.warnings
        return orjson.dumps(reply, np.ndarray.tolist, orjson.OPT_SERIALIZE_NUMPY)

    def to_frame(self) -> Any:
        """One row a part: a pandas frame with the scores' index if they had one, else a polars frame."""
        import polars as pl

        single = isinstance(self.decision, str)
        columns: dict[str, Any] = {}
        for name in (
            "id",
            "decision",
            "probability",
            "reason",
            "file",
            "row",
            "interval",
            "baseline",
            "contributions",
        ):
            values = getattr(self, name)
            if values is not None or name == "reason":
                columns[name] = (
                    [values] if single else values.tolist() if name in ("decision", "reason") else values
                )
        intervals, shares = columns.pop("interval", None), columns.pop("contributions", [])
        for end, name in enumerate(("interval_low", "interval_high") if intervals else ()):
            columns[name] = np.array([interval and interval[end] for interval in intervals], float)
        if "baseline" in columns:
            columns["baseline"] = np.array(columns.pop("baseline"), float)
        for name in next(filter(None, shares), ()):
            columns[f"contribution:{name}"] = np.array([part and part[name] for part in shares], float)
        if self.index is not None:
            return sys.modules["pandas"].DataFrame(columns, index=self.index)
        return pl.DataFrame(columns, schema_overrides={"decision": pl.String, "reason": pl.String}).fill_nan(
            None
        )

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

    @classmethod
    def joined(cls, pieces: Sequence["Prediction"]) -> "Prediction":
        """The answers for the pieces of large files, as one."""
        if len(pieces) == 1:
            return pieces[0]
        fields: dict[str, Any] = {"warnings": few_of([text for piece in pieces for text in piece.warnings])}
        for name in ("decision", "probability", "reason"):
            fields[name] = np.concatenate([getattr(piece, name) for piece in pieces])
        for name in ("interval", "baseline", "contributions", "row", "file", "id"):
            if any(getattr(piece, name) is not None for piece in pieces):
                lists = [getattr(piece, name) or [None] * len(piece.decision) for piece in pieces]
                fields[name] = list(chain.from_iterable(lists))
        return cls(pieces[0].model, **fields)


def few_of(warnings: Sequence[str]) -> list[str]:
    distinct = list(dict.fromkeys(warnings))
    more = [f"There are {len(distinct) - MOST_WARNINGS:,} more warnings."]
    return distinct if len(distinct) <= MOST_WARNINGS + 1 else distinct[:MOST_WARNINGS] + more


class Decided(NamedTuple):
    """A decided table, its warnings, and for CSV how many parts got each decision."""

    content: bytes
    warnings: Sequence[str]
    decisions: Mapping[str, int]
