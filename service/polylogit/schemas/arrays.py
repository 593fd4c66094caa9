"""Reading large JSON whose scores are rows of numbers straight into an array, with no list for each row."""

import re
import secrets
import struct
from contextlib import suppress
from typing import Any

import numpy as np
import orjson

from polylogit.schemas.base import parse_json

WORTH_BYTES = 2048
PIECE_BYTES = 2**16  # A piece's numbers stay in the processor's cache, which halves the time.
_BEFORE_ROWS = re.compile(rb'"scores"\s*:\s*(?=\[\s*\[)')
_BETWEEN_ROWS = re.compile(rb"\]\s*,\s*\[")
_NO_BRACKETS = bytes.maketrans(b"[]", b"  ")
_MARK = secrets.token_hex(8)


def parse_with_arrays(body: bytes) -> Any:
    """As `parse_json`, which takes over if anything is less than plain, so both give the same answers."""
    if len(body) >= WORTH_BYTES and (found := _BEFORE_ROWS.search(body)):
        start, next_name = found.end(), body.find(b'"', found.end())
        end = body.rfind(b"]", start, next_name) + 1
        with suppress(ValueError, LookupError, TypeError):
            # The mark shows that the rows were the document's own "scores", and no text or inner field.
            fields = parse_json(b'%b"%b"%b' % (body[:start], _MARK.encode(), body[max(start, end) :]))
            if fields["scores"] == _MARK:
                return fields | {"scores": _matrix(body[start + 1 : end - 1].strip(b" \t\r\n"))}
    return parse_json(body)


def _matrix(rows: bytes) -> Any:
    """Without its numbers, `[1, 2], [3, 4]` is `[,],[,]`. That gives the shape, and the rest is one list."""
    outline, between = rows.translate(None, b"0123456789+-.eE \t\r\n") + b",", _BETWEEN_ROWS.search(rows)
    width = outline.index(b"]")
    count = len(outline) // (width + 2)
    alike = outline == b"[%b]," % (b"," * (width - 1)) * count
    if not (alike and between and rows.count(between[0]) == count - 1 and rows.endswith(b"]")):
        raise ValueError("the rows are not alike")
    flat, packed, start = rows.translate(_NO_BRACKETS) + b",", bytearray(), 0
    while start < len(flat):
        end = flat.index(b",", min(start + PIECE_BYTES, len(flat) - 1))
        numbers = orjson.loads(b"[%b]" % flat[start:end])
        packed += struct.pack(f"{len(numbers)}d", *numbers)
        start = end + 1
    return np.frombuffer(packed).reshape(count, width)
