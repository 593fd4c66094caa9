"""A text file's encoding and delimiter."""

import codecs
import re

from polylogit.errors import Choice, InvalidInput, Question, UnsupportedType
from polylogit.tables.notation import looks_numeric
from polylogit.tables.readers.formats import KINDS
from polylogit.tables.units import without_unit

ENCODINGS = ["utf-8", "utf-16", "cp1252"]

# A writer that lost power leaves NULs, and `copy a.csv+b.csv` still appends DOS's end-of-file mark.
_FILLER = b"\0\x1a"
_NAMED_DELIMITERS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
_has_decimal_comma = re.compile(r"[+-]?\d+,\d+(?:[eE][+-]?\d+)?").fullmatch
_QUOTED = re.compile(r'"[^"]*"')
_CONTROL = re.compile(r"\x00+|[\x01-\x08\x0e-\x19\x1c-\x1f]")
_MARKUP = re.compile(r'\s*(?:[{\[]\s*[{\["]|<[?!]|<html|<table|%PDF|\{\\rtf)', re.I)


def encoding_of(data: bytes, given: str | None) -> str:
    if given is not None:
        try:
            b"\n\n\n\n".decode(given, "ignore")
            return codecs.lookup(given).name
        except (LookupError, ValueError):
            raise InvalidInput(f'"{given[:40]}" is not an encoding; try utf-8, utf-16 or cp1252.') from None
    if data.isascii():  # Most files are, and need not wait for the import.
        return "utf-8"
    import chardet

    text = data.translate(None, _FILLER)
    found = chardet.detect(text, max_bytes=len(text), include_encodings=[*ENCODINGS, "utf-8-sig"])["encoding"]
    if found is None:
        raise _not_text()
    return codecs.lookup(found).name


def as_utf8(data: bytes, encoding: str) -> bytes:
    """The text with no byte-order mark, and LF for every kind of line end."""
    if not (encoding == "utf-8" and data.isascii()):
        try:
            data = data.decode(encoding).removeprefix("\ufeff").encode()
        except UnicodeError:
            text = f"The file is not {encoding} text. Name its encoding, for example encoding=cp1252."
            raise InvalidInput.asking(Question("encoding", text, tuple(map(Choice, ENCODINGS)))) from None
    data = data.rstrip(_FILLER)
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return re.sub(rb"\n\0{2,}", b"\n", data) if b"\0" in data else data


def check_is_table(head: str) -> None:
    if _MARKUP.match(head):
        raise UnsupportedType(f"The file is JSON or a document, not a table; save it as {KINDS}.")
    start = head[:4096]
    if len(_CONTROL.findall(start)) > max(1, len(start) / 50):
        raise _not_text()


def _not_text() -> UnsupportedType:
    return UnsupportedType(f"The file is not {KINDS}; if it is text, name its encoding with encoding.")


def delimiter_of(head: str, given: str | None) -> str:
    """The delimiter of a file that starts like this. A space stands for any run of spaces."""
    if given is not None:
        delimiter = _NAMED_DELIMITERS.get(given.lower(), given)
        if len(delimiter) != 1 or not delimiter.isascii() or delimiter in '"\r\n\0' or delimiter.isalnum():
            raise InvalidInput('"delimiter" must be one character such as ; or |, "tab" or "space".')
        return delimiter
    if told := re.match(r'"?sep=([,;|\t])"?\n', head):
        return told[1]
    lines = _QUOTED.sub("q", head.replace("\0", "")).split("\n", 200)[:200]
    lines = [line[:1000] for line in lines if line.strip()]
    parts = lines[len(lines) // 2 :][-20:]  # below any titles
    found = [mark for mark in "\t;|," if sum(mark in line for line in parts) >= max(1, len(parts) / 2)]
    # Text is full of spaces, so they are the delimiter only if nothing else can be.
    if found in ([], [","]) and _only_spaces_divide(lines, parts):
        return " "
    if "\t" in found:
        return "\t"
    return max(found, key=lambda mark: _evidence(mark, parts), default=",")


def _evidence(mark: str, lines: list[str]) -> tuple[int, int]:
    """The numbers that a delimiter sets free, or else the cells. `csv.Sniffer` is misled by marks in text."""
    cells = [without_unit(cell.strip()) for line in lines for cell in line.split(mark)]
    numbers = sum(bool(looks_numeric(cell)) for cell in cells)
    return numbers, 0 if numbers else len(cells)


def _only_spaces_divide(lines: list[str], parts: list[str]) -> bool:
    """Whether rows are numbers between spaces, with no commas but decimal ones."""
    rows = [cells for line in parts if len(cells := line.split()) > 1 and any(map(looks_numeric, cells))]
    commas = any("," in line for line in parts)
    others = commas and any(
        "," in cell and not _has_decimal_comma(cell) for line in lines for cell in line.split()
    )
    return len(rows) > len(parts) / 2 and not others
