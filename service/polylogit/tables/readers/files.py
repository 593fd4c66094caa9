"""Reading a file as a table. Its format is told from its content, since an upload has no suffix."""

import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from importlib import import_module
from pathlib import Path
from types import ModuleType

from polylogit.errors import InvalidInput, TooLarge, UnsupportedType
from polylogit.schemas.options import FileOptions
from polylogit.tables.readers.formats import FORMATS, KINDS
from polylogit.tables.table import Table

_REFUSED = {
    "an old .xls workbook, or one with a password": rb"\xd0\xcf\x11\xe0",
    "a pickle, which is never opened": rb"\x80[\x02-\x05]",
    "an image": rb"\x89PNG|\xff\xd8\xff|GIF8[79]a",
    "packed in another way than gzip, bzip2 or zip": rb"Rar!\x1a|\x28\xb5\x2f\xfd|\xfd7zXZ|7z\xbc\xaf",
}


def read_table(path: Path, options: FileOptions, *, max_bytes: int, expected: Sequence[str] = ()) -> Table:
    """A whole file. `expected` holds the names that a model will look for, which helps to find the header."""
    with _readable(path):
        reader = _reader_of(path)
        if path.stat().st_size > max_bytes:
            raise TooLarge(
                f"The file is over {max_bytes:,} bytes; split it, or raise POLYLOGIT_MAX_UPLOAD_BYTES."
            )
        table: Table = reader.read(path.resolve(), options, max_bytes, expected)
        return replace(table, from_file=True)


def unpacked_bytes(path: Path) -> int:
    """A file's size, or that of its cells where its format is compressed."""
    with _readable(path):
        reader = _reader_of(path)
        return max(
            path.stat().st_size, reader.unpacked_bytes(path) if hasattr(reader, "unpacked_bytes") else 0
        )


def pieces(
    path: Path,
    options: FileOptions,
    *,
    rows_each: int = 1_000_000,
    expected: Sequence[str] = (),
    max_bytes: int = sys.maxsize,
) -> list[Callable[[], Table]]:
    """Picklable readers of consecutive stretches of about `rows_each` rows.

    A format that has no pieces gets one for the whole file, and only that is bound by `max_bytes`.
    """
    with _readable(path):
        reader, path = _reader_of(path), path.resolve()
        if not hasattr(reader, "pieces"):
            return [partial(read_table, path, options, max_bytes=max_bytes, expected=expected)]
        found = reader.pieces(path, options, rows_each, expected)
        return [partial(_read_piece, path, piece) for piece in found]


def _read_piece(path: Path, piece: Callable[[], Table]) -> Table:
    with _readable(path):
        return replace(piece(), from_file=True)


def _reader_of(path: Path) -> ModuleType:
    return import_module(f"polylogit.tables.readers.{format_of(path)}")


def format_of(path: Path) -> str:
    if not path.is_file():
        raise InvalidInput(f'There is no file "{path}"; check its name and folder.')
    with _readable(path), path.open("rb") as file:
        start = file.read(8)
    for what, pattern in _REFUSED.items():
        if re.match(pattern, start):
            raise UnsupportedType(f"The file is {what}; save the table as {KINDS}.")
    fitting = (module for module, kind in FORMATS.items() if kind.start and re.match(kind.start, start))
    return next(fitting, "delimited")


@contextmanager
def _readable(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InvalidInput(f'The file "{path}" cannot be read: {error.strerror or error}.') from None
