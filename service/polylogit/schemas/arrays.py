"""Reading large JSON whose scores are rows of numbers straight into an array, a few rows at a time."""

import re
import secrets
import struct
from contextlib import suppress
from functools import reduce
from operator import iadd
from typing import Any

import numpy as np
import orjson

from polylogit.schemas.base import parse_json

WORTH_BYTES = 2048
PIECE_BYTES = 2**16  # A piece's numbers stay in the processor's cache, which halves the time.
_BEFORE_ROWS = re.compile(rb'"scores"\s*:\s*(?=\[\s*\[)')
_BETWEEN_ROWS = re.compile(rb"\]\s*,\s*\[")
_MARK = secrets.token_hex(8)


def parse_with_arrays(body: bytes) -> Any:
    """As `parse_json`, which takes over if anything is less than plain, so both give the same answers."""
    if span := rows_of_numbers(body):
        start, end = span
        with suppress(ValueError, LookupError, TypeError, struct.error):
            # The mark shows that the rows were the document's own "scores", and no text or inner field.
            fields = parse_json(b'%b"%b"%b' % (body[:start], _MARK.encode(), body[end:]))
            if fields["scores"] == _MARK:
                return fields | {"scores": _matrix(body, start + 1, end - 1)}
    return parse_json(body)


def rows_of_numbers(body: bytes) -> tuple[int, int] | None:
    """Where the scores begin and end, if they are many, and look like rows with no word among them."""
    found = len(body) >= WORTH_BYTES and _BEFORE_ROWS.match(body, body.find(b'"scores"'))
    if not found:
        return None
    start = found.end()
    end = body.rfind(b"]", start, body.find(b'"', start)) + 1
    worded = any(body.find(initial, start, end) >= 0 for initial in b"tfn")  # true, false and null
    return (start, end) if end and not worded else None


def _matrix(body: bytes, start: int, end: int) -> Any:
    """The rows that lie between `start` and `end`, a piece at a time."""
    widths, packed = set[int](), bytearray()
    while start < end:
        cut = _BETWEEN_ROWS.search(body, start + PIECE_BYTES, end)
        rows = orjson.loads(b"[%b]" % body[start : cut.start() + 1 if cut else end])
        widths.update(map(len, rows))
        cells: list[Any] = reduce(iadd, rows, [])
        packed += struct.Struct(f"{len(cells)}d").pack(*cells)
        start = cut.end() - 1 if cut else end
    (width,) = widths
    return np.frombuffer(packed).reshape(-1, width)
