"""Columns from Python's own values: lists of anything, arrays and series."""

import math
import struct
from collections.abc import Sequence
from datetime import timedelta
from decimal import Decimal
from functools import partial
from numbers import Real
from typing import Any

import msgspec
import numpy as np

from polylogit.core.arrays import GAP, UNREADABLE, Vector
from polylogit.errors import InvalidInput
from polylogit.tables.table import Column, is_code, is_number, narrow
from polylogit.tables.units import with_unit

SECOND = np.timedelta64(1, "s")
_NUMBERS = list[float | None]
_QUANTITIES = (Decimal, timedelta, np.timedelta64)


def is_gap(cell: Any) -> bool:
    """None, or what pandas and masked arrays have in its place."""
    return cell is None or type(cell).__name__ in ("NAType", "NaTType", "MaskedConstant")


def text_of(cell: Any) -> str:
    """Text that can be stored: undecodable bytes and lone surrogates are written as escapes."""
    if isinstance(cell, bytes):  # as HDF5, ARFF and SAS readers give it; `str` would make b'PASS'
        return cell.decode(errors="backslashreplace")
    text = str(cell)
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


def name_of(label: Any) -> str:
    """A column's name. The levels of one such as ("dc", "vdd") are joined."""
    return narrow(" ".join(map(text_of, label)) if isinstance(label, tuple) else text_of(label)).strip()


def are_positions(labels: Sequence[Any], expected: Sequence[str]) -> bool:
    """Whether pandas' labels only count from 0, and the model has no column named by one of those numbers."""
    return list(labels) == list(range(len(labels))) and set(expected).isdisjoint(map(str, labels))


def _number_of(cell: "Decimal | timedelta | np.timedelta64") -> float:
    """A duration is its seconds, as in a frame."""
    if isinstance(cell, Decimal):
        return GAP if cell.is_nan() else float(cell)
    return cell / timedelta(seconds=1) if isinstance(cell, timedelta) else float(cell / SECOND)


def read_cell(cell: Any) -> float | str:
    """A cell as a number, a GAP, or a word."""
    if is_gap(cell):
        return GAP
    if isinstance(cell, bool | np.bool_):
        return "true" if cell else "false"
    if isinstance(cell, _QUANTITIES):
        cell = _number_of(cell)
    if isinstance(cell, Real):
        return "inf" if abs(cell) > 1.7976931348623157e308 else float(cell)  # type: ignore[operator]
    if isinstance(cell, list | dict):
        return "[…]"
    text = narrow(text_of(cell)).strip()
    if is_number(text) and math.isfinite(number := float(text)):
        return number
    return text or GAP


def column_of(name: str, cells: Any) -> Column:
    """A column from a list, an array or a series."""
    if not isinstance(cells, list | tuple):
        cells = np.asarray(unmasked(np.asanyarray(cells)))
        if cells.ndim == 2 and cells.shape[1] == 1:
            cells = cells[:, 0]
        if cells.ndim != 1:
            raise InvalidInput(f'"{name}" must be a list with one value for each row.')
        if cells.dtype.kind in "fiu":
            return Column(name, cells.astype(np.float64, copy=False))
        if cells.dtype.kind == "b":
            return Column(name, np.full(len(cells), UNREADABLE), ("false", "true"), cells.astype(np.int8))
        cells = cells.tolist()
    if (numbers := all_numbers(cells)) is not None:
        return Column(name, numbers, cells=cells)
    values = [read_cell(cell) for cell in cells]
    words: dict[str, int] = {}
    codes = [words.setdefault(value, len(words)) if isinstance(value, str) else -1 for value in values]
    numbers = np.array([UNREADABLE if isinstance(value, str) else value for value in values], np.float64)
    spellings = partial(_spellings, cells)
    return with_unit(
        Column(name, numbers, tuple(words), np.array(codes) if words else None, spellings, cells)
    )


def _spellings(cells: Sequence[Any]) -> dict[int, str]:
    texts = {row: narrow(cell).strip() for row, cell in enumerate(cells) if isinstance(cell, str)}
    return {row: text for row, text in texts.items() if is_code(text)}


def all_numbers(cells: Sequence[Any]) -> Vector | None:
    """The cells, if each is a number or null. The types are checked because numpy would read true as 1."""
    try:
        numbers = np.frombuffer(bytearray(packed(msgspec.convert(cells, _NUMBERS))))
    except ValueError:
        return None
    # msgspec takes a Decimal too, but one that no float can hold must stay a word.
    return None if np.count_nonzero(np.isinf(numbers)) and Decimal in map(type, cells) else numbers


def packed(cells: Sequence[float | None]) -> bytes:
    """As doubles. `struct` is several times as quick at this as numpy."""
    pack = struct.Struct(f"{len(cells)}d").pack
    try:
        return pack(*cells)
    except struct.error:
        return pack(*[GAP if cell is None else cell for cell in cells])


def unmasked(cells: Any) -> Any:
    """An array with gaps under its mask, durations as seconds and times as text."""
    if not isinstance(cells, np.ndarray):
        return cells
    if cells.dtype.kind == "m":
        cells = cells / SECOND
    if cells.dtype.kind == "M":
        cells = np.ma.masked_where(np.isnat(cells), cells.astype(str))
    if not hasattr(cells, "mask"):
        return cells
    return np.where(cells.mask, GAP if cells.dtype.kind in "fiu" else None, np.asarray(cells))  # type: ignore[arg-type]


def index_of(*columns: Any) -> Any:
    """The index of the first pandas series among these, or None."""
    return next((cells.index for cells in columns if hasattr(cells, "iloc")), None)


def aligned(values: Any, index: Any, name: str) -> Any:
    """A pandas series in the order of `index`. Unless both sides have an index, it stays as it is."""
    own = index_of(values)
    if own is None or index is None or own.equals(index):
        return values
    if not own.is_unique or not index.isin(own).all() or len(own) != len(index) or not index.is_unique:
        raise InvalidInput(
            f'The index of "{name}" does not pair one to one with that of the scores; '
            "give both the same index, or pass .to_numpy() to pair them by position."
        )
    return values.reindex(index)
