"""JSON bodies: the options, with the data beside them."""

from typing import Annotated, Any

from pydantic import ConfigDict, Field, WithJsonSchema

from polylogit.schemas.base import Input
from polylogit.schemas.options import LabelOptions, PartOptions, TrainOptions

_CELL = {"type": ["number", "string", "boolean", "null"]}
_CELLS = {"type": "array", "items": _CELL}
_PART = {"type": "object", "additionalProperties": _CELL}
_MANY = [
    {"title": "Rows as lists", "type": "array", "items": _CELLS},
    {"title": "Rows as objects", "type": "array", "items": _PART},
    {"title": "One object of columns", "type": "object", "additionalProperties": _CELLS},
]
_ONE = [{"title": "One part as a list", **_CELLS}, {"title": "One part as an object", **_PART}]

# The table layer checks the cells: it is far quicker at it, and can name the row.
Scores = Annotated[Any, WithJsonSchema({"anyOf": _MANY})]
LabelCells = Annotated[Any, WithJsonSchema(_CELLS)]
_TAG = {"type": ["string", "number", "null"]}
Tag = WithJsonSchema({"anyOf": [_TAG, {"type": "array", "items": _TAG}]})
_EACH = "One for each part, or one for all."

_GRID = [[x / 4, y / 4] for x in range(-4, 5, 2) for y in range(-4, 5, 2)] + [[0.2, 0.3], [-0.3, 0.1]]
_PARTS = {"scores": _GRID, "labels": [int(x * x + y * y < 0.6) for x, y in _GRID]}


def _example(**fields: Any) -> ConfigDict:
    return ConfigDict(json_schema_extra={"examples": [fields]})


class TrainRequest(TrainOptions):
    model_config = _example(name="example", features=["test1", "test2"], **_PARTS)

    scores: Scores
    labels: LabelCells = Field(None, description="One for each row, unless `label` names a column.")


class EvaluateRequest(LabelOptions):
    model_config = _example(**_PARTS)

    scores: Scores
    labels: LabelCells = Field(None, description="One for each row, unless `label` names a column.")


class PredictRequest(PartOptions):
    model_config = _example(model="demo", scores=[0.25, 0.5])

    scores: Annotated[Any, WithJsonSchema({"anyOf": _ONE + _MANY})]
    id: Annotated[Any, Tag] = Field(None, description=f"{_EACH} A part with an id is recorded.")
    lot: Annotated[Any, Tag] = Field(None, description=_EACH)
    wafer: Annotated[Any, Tag] = Field(None, description=_EACH)
    site: Annotated[Any, Tag] = Field(None, description=_EACH)


class AliasTarget(Input):
    model_config = _example(version=1)

    version: int = Field(ge=1, lt=10**15)
