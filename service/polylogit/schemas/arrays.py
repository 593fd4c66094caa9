"""Reading large JSON whose scores are all numbers straight into arrays, with no Python object for each."""

import re
from contextlib import suppress
from typing import Any

import numpy as np
import simdjson
from pydantic_core import to_json

from polylogit.schemas.base import parse_json

WORTH_BYTES = 2048
_OPEN, _CLOSE, _COMMA = b"[],"
_ROWS = re.compile(rb'"scores"\s*:\s*\[\s*\[')


def parse_with_arrays(body: bytes) -> Any:
    """As `parse_json`, which takes over if anything is less than plain, so both give the same answers."""
    if len(body) >= WORTH_BYTES:
        with suppress(ValueError, TypeError, RuntimeError, LookupError, AttributeError):
            return _parse(body)
    return parse_json(body)


def _parse(body: bytes) -> dict[str, Any]:
    document: Any = simdjson.Parser().parse(body)
    names, scores = list(document.keys()), document["scores"]
    if len(set(names)) < len(names):
        raise ValueError("a name stands twice")
    fields = {name: _value(document[name], name == "labels") for name in names if name != "scores"}
    lists = _count_lists(fields)
    text = np.frombuffer(body, np.uint8)
    if isinstance(scores, simdjson.Object):
        fields["scores"] = {name: _numbers(scores[name]) for name in scores}
        lists += _count_lists(fields["scores"])
    else:
        rows, width = len(scores), len(scores[0])
        fields["scores"] = np.frombuffer(scores.as_buffer(of_type="d")).reshape(rows, width)
        found = _ROWS.search(body)
        if not (found and len(scores[rows - 1]) == width > 0 and _alike(text[found.end() :], rows, width)):
            raise ValueError("the rows are not alike")
        lists += 1 + rows
    if np.count_nonzero(text == _OPEN) != lists:
        raise ValueError("a list is nested deeper than it seemed")
    return fields


def _alike(text: Any, rows: int, width: int) -> bool:
    """The flat buffer forgets where rows end, so see that every `width`th comma stands between two rows."""
    # No two commas touch, so looking at pairs of bytes halves the search.
    pairs = (text[: len(text) // 2 * 2] == _COMMA).view(np.uint16) != 0
    ends = 2 * pairs.nonzero()[0][width - 1 : rows * width - 1 : width]
    ends += text.take(ends) != _COMMA
    if len(ends) != rows - 1 or rows == 1:
        return False
    gap = 1 + int((text[ends[0] + 1 : ends[0] + 100] == _OPEN).argmax())
    return bool((text.take(ends - 1) == _CLOSE).all() and (text.take(ends + gap) == _OPEN).all())


def _value(value: Any, as_numbers: bool) -> Any:
    if not isinstance(value, simdjson.Array):
        return value.as_dict() if isinstance(value, simdjson.Object) else value
    if as_numbers:
        with suppress(TypeError):
            return _numbers(value)
    return value.as_list()


def _numbers(values: Any) -> Any:
    return np.frombuffer(values.as_buffer(of_type="d"))


def _count_lists(fields: dict[str, Any]) -> int:
    """The opening brackets that these take as JSON, those in text too."""
    return to_json(fields, fallback=lambda array: []).count(b"[")
