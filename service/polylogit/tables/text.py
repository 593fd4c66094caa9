"""A text file's encoding and delimiter."""

import codecs
import re

from polylogit.errors import Choice, InvalidInput, Question, UnsupportedType

KINDS = "CSV, an xlsx workbook or Parquet"

_NAMED_DELIMITERS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
_QUOTED = re.compile(r'"[^"]*"')
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19\x1c-\x1f]")
_MARKUP = re.compile(r'\s*(?:[{\[]\s*[{\["]|<[?!]|<html|<table|%PDF|\{\\rtf)', re.I)


def encoding_of(data: bytes, given: str | None) -> str:
    if given is not None:
        try:
            b"\n\n\n\n".decode(given, "ignore")
            return codecs.lookup(given).name
        except (LookupError, ValueError):
            raise InvalidInput(f'"{given[:40]}" is not an encoding; try utf-8, utf-16 or cp1252.') from None
    if data.isascii():
        return "utf-8"
    from charset_normalizer import from_bytes

    # Left to choose among all encodings, it takes most Windows files for something else.
    match = from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], preemptive_behaviour=False).best()
    if match is None:
        raise UnsupportedType(f"The file is not {KINDS}; if it is text, name its encoding with encoding.")
    return codecs.lookup(match.encoding).name


def as_utf8(data: bytes, encoding: str) -> bytes:
    """The text with no byte-order mark, and LF for every kind of line end."""
    if not (encoding == "utf-8" and data.isascii()):
        try:
            data = data.decode(encoding).removeprefix("\ufeff").encode()
        except UnicodeError:
            text = f"The file is not {encoding} text. Name its encoding, for example encoding=cp1252."
            choices = tuple(map(Choice, ("utf-8", "utf-16", "cp1252")))
            raise InvalidInput.asking(Question("encoding", text, choices)) from None
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data


def check_is_table(head: str) -> None:
    if _MARKUP.match(head):
        raise UnsupportedType(f"The file is JSON or a document, not a table; save it as {KINDS}.")
    start = head[:4096]
    if len(_CONTROL.findall(start)) > max(1, len(start) / 50):
        raise UnsupportedType(f"The file is not {KINDS}; if it is text, name its encoding with encoding.")


def delimiter_of(head: str, given: str | None) -> str:
    """The delimiter of a file that starts like this. A space stands for any run of spaces."""
    if given is not None:
        delimiter = _NAMED_DELIMITERS.get(given.lower(), given)
        if len(delimiter) != 1 or not delimiter.isascii() or delimiter in '"\r\n\0' or delimiter.isalnum():
            raise InvalidInput('"delimiter" must be one character such as ; or |, "tab" or "space".')
        return delimiter
    if told := re.match(r'"?sep=([,;|\t])"?\n', head):
        return told[1]
    lines = [line.strip(" ")[:1000] for line in _QUOTED.sub("q", head).split("\n", 200)[:200] if line.strip()]
    lines = [
        re.sub(r" ?([,;|\t]) ?", r"\1", re.sub(" +", " ", line)) for line in lines[len(lines) // 2 :][-20:]
    ]
    found = [mark for mark in "\t;|, " if sum(mark in line for line in lines) >= len(lines) / 2]
    if len(found) < 2 or not lines:
        return found[0] if found and lines else ","
    from clevercsv import Detector  # a tenth of a second to import, so only when there is a choice

    dialect = Detector().detect("\n".join(lines), delimiters=found, method="consistency")
    return dialect.delimiter if dialect and dialect.delimiter else found[0]
