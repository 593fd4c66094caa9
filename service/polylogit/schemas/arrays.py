"""Reading a long JSON list of numbers straight into an array, with no Python object for each."""

import re
import secrets
from contextlib import suppress
from typing import Any

import numpy as np
import simdjson

from polylogit.errors import InvalidInput
from polylogit.schemas.base import parse_json

WORTH_BYTES = 2048
MARK = secrets.token_hex(8)
_QUOTED_MARK = f'"{MARK}"'.encode()
_BEFORE_LIST = re.compile(rb'"\w+"\s*:\s*(?=\[[\s\[]*[-0-9])')
_NUMBERS_AND_SPACE = b"0123456789+-.eE \t\r\n"


def parse_with_arrays(body: bytes) -> Any:
    """As `parse_json`, which takes over if anything is less than plain, so both give the same answers."""
    rest, rows = cut_numbers(body, b'"scores"')
    if rows is not None and rows.ndim == 2:
        with suppress(InvalidInput, LookupError, TypeError):
            fields = parse_json(rest)
            if fields["scores"] == MARK:
                return fields | {"scores": rows}
    return parse_json(body)


def cut_numbers(body: bytes, name: bytes) -> tuple[bytes, Any]:
    """The body with MARK in place of the first list of this quoted name, and that list as an array.

    Unless the list holds only numbers, or even rows of them, these are the whole body and None. Where the
    caller then finds MARK shows whose list it was, since the name may stand in a text or an inner object.
    """
    found = len(body) >= WORTH_BYTES and _BEFORE_LIST.match(body, body.find(name))
    if not found:
        return body, None
    start = found.end()
    brace = body.find(b"}", start)
    quote = body.find(b'"', start, brace)
    end = body.rfind(b"]", start, quote if quote > 0 else brace) + 1
    try:
        numbers = _array(body[start:end])
    except (ValueError, TypeError, RuntimeError):
        return body, None
    return b"".join([body[:start], _QUOTED_MARK, body[end:]]), numbers


def _array(text: bytes) -> Any:
    if b"n" in text:  # Gaps are common, and the parser would meet a null only at the end of its work.
        raise ValueError("there is a null")
    items: Any = simdjson.Parser().parse(text)
    numbers = np.frombuffer(items.as_buffer(of_type="d"))
    if text.find(b"[", 1) < 0:
        return numbers
    # The buffer is flat, so only the brackets and commas can show that the rows were even.
    rows = numbers.reshape(len(items), -1)
    row = b"[%b]" % (b"," * (rows.shape[1] - 1))
    even = b"[%b%b]" % (row, (b"," + row) * (len(rows) - 1))
    if not rows.size or text.translate(None, _NUMBERS_AND_SPACE) != even:
        raise ValueError("the rows are uneven")
    return rows
