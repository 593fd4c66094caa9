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
    if len(body) >= WORTH_BYTES and (found := _BEFORE_ROWS.search(body)):
        start, next_name = found.end(), body.find(b'"', found.end())
        end = body.rfind(b"]", start, next_name) + 1
        with suppress(ValueError, LookupError, TypeError, struct.error):
            # The mark shows that the rows were the document's own "scores", and no text or inner field.
            fields = parse_json(b'%b"%b"%b' % (body[:start], _MARK.encode(), body[max(start, end) :]))
            if fields["scores"] == _MARK:
                return fields | {"scores": _matrix(body, start + 1, end - 1)}
    return parse_json(body)


def has_many_rows(body: bytes) -> bool:
    return len(body) > 4 * PIECE_BYTES and _BEFORE_ROWS.search(body) is not None


def _matrix(body: bytes, start: int, end: int) -> Any:
    """The rows that lie between `start` and `end`, a piece at a time."""
    widths, packed = set[int](), bytearray()
    while start < end:
        cut = _BETWEEN_ROWS.search(body, start + PIECE_BYTES, end)
        piece = b"[%b]" % body[start : cut.start() + 1 if cut else end]
        if b"t" in piece or b"f" in piece:
            raise ValueError("true and false would pass for numbers")
        rows = orjson.loads(piece)
        widths.update(map(len, rows))
        cells: list[Any] = reduce(iadd, rows, [])
        packed += struct.Struct(f"{len(cells)}d").pack(*cells)
        start = cut.end() - 1 if cut else end
    (width,) = widths
    return np.frombuffer(packed).reshape(-1, width)
