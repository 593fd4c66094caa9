"""What a request's headers say, read as RFC 9110 asks."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import lru_cache

from python_multipart.multipart import parse_options_header

from polylogit.errors import InvalidInput, UnsupportedType

Headers = Mapping[bytes, bytes]
# A reply's body, and its headers but for its length.
Answer = tuple[bytes, tuple[tuple[bytes, bytes], ...]]
JSON = ((b"content-type", b"application/json"),)
ONCE = b"idempotency-key"  # the same on a request that is sent again


def combined(lines: Iterable[tuple[bytes, bytes]], version: str) -> Headers:
    """One value for each name: a repeated header is a list, and so never quietly its last line."""
    headers: dict[bytes, bytes] = {}
    for name, value in lines:
        if name == b"host" and name in headers:
            raise ValueError("two Host headers")
        headers[name] = value if headers.get(name, value) == value else b"%b, %b" % (headers[name], value)
    if version == "1.1" and b"host" not in headers:
        raise ValueError("no Host header")
    if b"content-length" in headers:  # `int` refuses thousands of digits
        headers[b"content-length"] = headers[b"content-length"].lstrip(b"0") or b"0"
    return headers


@lru_cache(maxsize=64)
def prefers_csv(accept: bytes) -> bool:
    """The most specific range gives a type's weight. In a tie, CSV wins only if it is named."""
    weights = {}
    for media, options in map(parse_options_header, accept.lower().split(b",")):
        with suppress(ValueError):
            weights[media] = float(options.get(b"q", 1))
    csv = weights.get(b"text/csv", weights.get(b"text/*", weights.get(b"*/*", 0)))
    json = weights.get(b"application/json", weights.get(b"application/*", weights.get(b"*/*", 0)))
    return csv > json or (csv == json > 0 and b"text/csv" in weights)


@lru_cache(maxsize=64)
def charset_of(content_type: bytes | str) -> str | None:
    """None for UTF-8, which is tried first anyway, and which many clients declare for any file."""
    charset = parse_options_header(content_type)[1].get(b"charset", b"").decode("latin-1")
    return None if charset.lower() in ("", "utf-8", "utf8") else charset


def as_utf8(body: bytes, headers: Headers) -> bytes:
    charset = charset_of(headers.get(b"content-type", b""))
    try:
        return body.decode(charset).encode() if charset else body
    except LookupError:
        raise UnsupportedType(f"The charset {charset!r:.40} is not known; send UTF-8.") from None
    except ValueError:
        raise InvalidInput(f"The body is not in {charset}, which its Content-Type declares.") from None
