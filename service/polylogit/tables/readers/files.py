"""Reading a file as a table. Its kind is told from its content, since an upload has no suffix."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Literal

from polylogit.errors import InvalidInput, TooLarge, UnsupportedType
from polylogit.schemas.options import FileOptions
from polylogit.tables.readers.delimited import delimited_pieces, read_delimited
from polylogit.tables.readers.text import KINDS
from polylogit.tables.table import Table, positional_names

_OTHER_KINDS = {
    "an old .xls workbook, or one with a password": (b"\xd0\xcf\x11\xe0",),
    "a pickle, which is never opened": (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05"),
    "an image": (b"\x89PNG", b"\xff\xd8\xff", b"GIF87a", b"GIF89a"),
    "compressed": (b"\x1f\x8b", b"\x28\xb5\x2f\xfd", b"\xfd7zXZ", b"7z\xbc\xaf"),
}


def read_table(path: Path, options: FileOptions, *, max_bytes: int, expected: Sequence[str] = ()) -> Table:
    """A whole file. `expected` holds the names that a model will look for, which helps to find the header."""
    return replace(_read(path, options, max_bytes, expected), from_file=True)


def _read(path: Path, options: FileOptions, max_bytes: int, expected: Sequence[str]) -> Table:
    with _readable(path):
        kind = _kind(path)
        if path.stat().st_size > max_bytes:
            raise TooLarge(
                f"The file is over {max_bytes:,} bytes; split it, or raise POLYLOGIT_MAX_UPLOAD_BYTES."
            )
        if kind == "parquet":
            from polylogit.tables.readers.parquet import read_parquet

            table = read_parquet(path.resolve(), max_bytes, expected)
            unnamed = options.header is False
            return replace(table, names=positional_names(len(table.names)), named=False) if unnamed else table
        if kind == "text":
            return read_delimited(path, options, expected)
        from polylogit.tables.readers.workbook import read_workbook

        return read_workbook(path, options, max_bytes, expected)


def pieces(path: Path, options: FileOptions, *, rows_each: int = 1_000_000) -> list[Callable[[], Table]]:
    """Picklable readers of consecutive stretches of about `rows_each` rows. A workbook is one piece."""
    with _readable(path):
        kind, path = _kind(path), path.resolve()
        if kind == "parquet":
            from polylogit.tables.readers.parquet import parquet_pieces

            return parquet_pieces(path, rows_each)
        if kind == "text":
            return [partial(_read_piece, path, piece) for piece in delimited_pieces(path, options, rows_each)]
        return [partial(read_table, path, options, max_bytes=sys.maxsize)]


def _read_piece(path: Path, piece: Callable[[], Table]) -> Table:
    with _readable(path):
        return piece()


def _kind(path: Path) -> Literal["text", "workbook", "parquet"]:
    if not path.is_file():
        raise InvalidInput(f'There is no file "{path}"; check its name and folder.')
    with path.open("rb") as file:
        start = file.read(8)
    for kind, signatures in _OTHER_KINDS.items():
        if start.startswith(signatures):
            raise UnsupportedType(f"The file is {kind}; save the table as {KINDS}.")
    if start.startswith(b"PK\x03\x04"):
        return "workbook"
    # A header may start with PAR1 too, but then a printable character follows.
    return (
        "parquet" if start.startswith(b"PAR1") and start[4:5] not in b"\t\r\n" and start[4] < 32 else "text"
    )


@contextmanager
def _readable(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InvalidInput(f'The file "{path}" cannot be read: {error.strerror or error}.') from None
