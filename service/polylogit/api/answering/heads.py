"""Telling a plain prediction by the bytes of its request line and headers."""

import re
from functools import lru_cache
from types import SimpleNamespace
from typing import NamedTuple

from httptools import HttpParserError, HttpParserUpgrade, HttpRequestParser

from polylogit.api.answering.reading import Route, route_of
from polylogit.api.headers import ONCE, Headers, combined

_PLAIN_LINE = re.compile(rb"POST ([\w/@:-]+) HTTP/1\.1\r\n")
_KEY_LINE = re.compile(rb"\r\nIdempotency-Key: ([\w-]+)(?=\r\n)")
_NOT_PLAIN = {b"expect", b"transfer-encoding", b"upgrade"}


class Head(NamedTuple):
    """`sender` is the path and the headers but for the body's length: all that decides on access."""

    path: str
    route: Route
    headers: Headers
    length: int
    sender: str


def head_of(head: bytes) -> Head | None:
    """A proxy gives each request a key of its own, which must not make each head a new one."""
    key = _KEY_LINE.search(head)
    if key is None:
        return _plain_head(head)
    rest = _plain_head(head[: key.start()] + head[key.end() :])
    return rest and rest._replace(headers={**rest.headers, ONCE: key[1]})


@lru_cache(maxsize=1024)
def _plain_head(head: bytes) -> Head | None:
    """None unless it is a prediction's. A station sends the same few heads all day."""
    first_line = _PLAIN_LINE.match(head)
    path = first_line[1].decode() if first_line else ""
    route = route_of(path)
    if route is None:
        return None
    lines: list[tuple[bytes, bytes]] = []
    parser = HttpRequestParser(SimpleNamespace(on_header=lambda *line: lines.append(line)))
    try:
        parser.feed_data(head)
        headers = combined([(name.lower(), value.rstrip(b" \t")) for name, value in lines], "1.1")
    except (HttpParserError, HttpParserUpgrade, ValueError):
        return None
    length = int(headers.get(b"content-length", 0))
    plain = length and parser.should_keep_alive() and _NOT_PLAIN.isdisjoint(headers)
    sender = repr([path, {**headers, b"content-length": None}])
    return Head(path, route, headers, length, sender) if plain else None
