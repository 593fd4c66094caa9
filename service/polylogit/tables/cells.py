"""Tables from JSON values, Python lists and arrays."""

import math
from collections.abc import Mapping, Sequence
from datetime import timedelta
from decimal import Decimal
from functools import cache, partial
from itertools import chain
from numbers import Real
from typing import Any

import numpy as np

from polylogit.core.arrays import GAP, UNREADABLE, Vector
from polylogit.errors import InvalidInput
from polylogit.tables.table import Column, Table, fold, is_code, is_number, plural, positional_names

# Rows as objects need not write their gaps, so a small body could stand for a vast table.
SPARSE_CELLS = 10_000_000
SECOND = np.timedelta64(1, "s")
_QUANTITIES = (Decimal, timedelta, np.timedelta64)
_SEQUENCES = (list, tuple, np.ndarray)
_SHAPES = '"scores" must be rows as lists, rows as objects, or one object of columns'


def is_gap(cell: Any) -> bool:
    """None, or what pandas and masked arrays have in its place."""
    return cell is None or type(cell).__name__ in ("NAType", "NaTType", "MaskedConstant")


def text_of(cell: Any) -> str:
    """Text that can be stored: undecodable bytes and lone surrogates are written as escapes."""
    if isinstance(cell, bytes):  # as HDF5, ARFF and SAS readers give it; `str` would make b'PASS'
        return cell.decode(errors="backslashreplace")
    text = str(cell)
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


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
    text = text_of(cell).strip()
    if is_number(text) and math.isfinite(number := float(text)):
        return number
    return text or GAP


def column_of(name: str, cells: Any) -> Column:
    """A column from a list, an array or a series."""
    if not isinstance(cells, list | tuple):
        cells = np.asarray(_plain_array(np.asanyarray(cells)))
        if cells.ndim == 2 and cells.shape[1] == 1:
            cells = cells[:, 0]
        if cells.ndim != 1:
            raise InvalidInput(f'"{name}" must be a list with one value for each row.')
        if cells.dtype.kind in "fiu":
            return Column(name, cells.astype(np.float64, copy=False))
        if cells.dtype.kind == "b":
            return Column(name, np.full(len(cells), UNREADABLE), ("false", "true"), cells.astype(np.int8))
        cells = cells.tolist()
    if (numbers := _all_numbers(cells)) is not None:
        return Column(name, numbers)
    values = [read_cell(cell) for cell in cells]
    words: dict[str, int] = {}
    codes = [words.setdefault(value, len(words)) if isinstance(value, str) else -1 for value in values]
    numbers = np.array([UNREADABLE if isinstance(value, str) else value for value in values], np.float64)
    spellings = partial(_spellings, cells)
    return Column(name, numbers, tuple(words), np.array(codes) if words else None, spellings, cells)


def _spellings(cells: Sequence[Any]) -> dict[int, str]:
    return {
        row: cell.strip() for row, cell in enumerate(cells) if isinstance(cell, str) and is_code(cell.strip())
    }


def _all_numbers(cells: Sequence[Any]) -> Vector | None:
    """The cells, if each is a number or null. The types are checked because numpy would read true as 1."""
    if not set(map(type, cells)) <= {float, int, type(None)}:
        return None
    try:
        return np.fromiter(cells, np.float64, len(cells))
    except OverflowError:
        return None


def is_one_part(scores: Any, features: Sequence[str] = ()) -> bool:
    """Whether these are the scores of a single part, as a list or an object. Only `features` count."""
    if type(scores) is list and scores and type(scores[0]) is float:  # the usual case, quickly
        return True
    if isinstance(scores, np.ndarray):
        return scores.ndim == 1
    if isinstance(scores, Mapping):
        lists = {fold(str(name)) for name, cell in scores.items() if _is_sequence(cell)}
        return not lists or (len(lists) < len(scores) and lists.isdisjoint(map(fold, features)))
    return isinstance(scores, list | tuple) and bool(scores) and not _is_row(scores[0])


def _is_sequence(value: Any) -> bool:
    return isinstance(value, _SEQUENCES) or len(getattr(value, "shape", ())) > 0


def _is_row(value: Any) -> bool:
    return isinstance(value, Mapping) or _is_sequence(value)


def table_of(scores: Any, expected: Sequence[str] = ()) -> Table:
    """A table from rows as lists, rows as objects, one object of columns, or an array."""
    if isinstance(scores, Mapping):
        return _from_columns(scores)
    if isinstance(scores, np.ndarray):
        if scores.ndim == 2 and scores.dtype.kind in "fiu":
            return _from_matrix(np.asarray(scores, np.float64))
        scores = scores.tolist()
    if not isinstance(scores, list | tuple):
        raise InvalidInput(f"{_SHAPES}.")
    kinds = set(map(type, scores))
    if all(issubclass(kind, Mapping) for kind in kinds):
        return _from_objects(scores)
    if all(issubclass(kind, _SEQUENCES) for kind in kinds):
        return _from_lists(scores)
    shape = Mapping if isinstance(scores[0], Mapping) else _SEQUENCES
    odd = next(row for row, cells in enumerate(scores) if not isinstance(cells, shape))
    raise InvalidInput(f"{_SHAPES}, but row {odd + 1} is not; for one feature, write [[1.2], [3.4]].")


def _from_matrix(matrix: Any) -> Table:
    names = positional_names(matrix.shape[1])
    return Table(names, len(matrix), lambda at: Column(names[at], matrix[:, at]), named=False, matrix=matrix)


def _from_lists(rows: Sequence[Sequence[Any]]) -> Table:
    width = len(rows[0])
    if set(map(len, rows)) != {width}:
        odd = next(row for row, cells in enumerate(rows) if len(cells) != width)
        raise InvalidInput(
            f"Row {odd + 1} has {plural(len(rows[odd]), 'score')} and row 1 has {width}; "
            "write null for a missing score."
        )
    cells = list(chain.from_iterable(rows))
    if (numbers := _all_numbers(cells)) is not None:
        return _from_matrix(numbers.reshape(len(rows), width))
    names = positional_names(width)
    return Table(names, len(rows), lambda at: column_of(names[at], cells[at::width]), named=False)


def _from_objects(rows: Sequence[Mapping[Any, Any]]) -> Table:
    # Rows may spell a name differently; each spelling feeds the same column.
    spellings: dict[str, list[Any]] = {}
    for key in dict.fromkeys(chain.from_iterable(rows)):
        spellings.setdefault(fold(str(key)), []).append(key)
    keys = list(spellings.values())
    names = [text_of(spelt[0]).strip() for spelt in keys]

    converted: set[int] = set()
    given = cache(lambda: sum(map(len, rows)))

    def convert(at: int) -> Column:
        converted.add(at)
        if len(converted) * len(rows) > SPARSE_CELLS and len(converted) * len(rows) > 20 * given():
            raise InvalidInput("Nearly every score of these rows is absent; give each row its scores.")
        if len(keys[at]) == 1:
            key = keys[at][0]
            return column_of(names[at], [row.get(key) for row in rows])
        spelt = set(keys[at])
        found = [[cell for key, cell in row.items() if key in spelt] for row in rows]
        if max(map(len, found)) > 1:
            raise InvalidInput(f'A row has two scores named "{names[at]}"; give each its own name.')
        return column_of(names[at], [cells[0] if cells else None for cells in found])

    return Table(names, len(rows), convert)


def _from_columns(columns: Mapping[Any, Any]) -> Table:
    """Entries that are not lists, such as a lot number that all rows share, are passed over."""
    names = [text_of(name).strip() for name, cells in columns.items() if _is_sequence(cells)]
    lists = [cells for cells in columns.values() if _is_sequence(cells)]
    if not lists:
        raise InvalidInput(f"{_SHAPES}, each a list.")
    for name, cells in zip(names, lists, strict=True):
        if len(cells) != len(lists[0]):
            raise InvalidInput(
                f'Column "{name}" has {plural(len(cells), "value")} and "{names[0]}" has {len(lists[0]):,}; '
                "write null for a missing score."
            )
    return Table(names, len(lists[0]), lambda at: column_of(names[at], lists[at]))


def is_data_frame(scores: Any) -> bool:
    return hasattr(type(scores), "columns")  # Asked of a lazy frame itself, this would start work.


def unwrapped(scores: Any, expected: Sequence[str] = ()) -> Any:
    """Python's other holders of scores, as dicts where they have names, and with None under a mask."""
    if isinstance(scores, list):
        named = scores and hasattr(scores[0], "_asdict")
        return [plain(row) for row in scores] if named else scores
    if hasattr(scores, "_asdict"):
        return scores._asdict()
    if isinstance(scores, tuple) and scores and hasattr(scores[0], "_asdict"):
        return plain(list(scores))
    if isinstance(scores, np.ndarray | np.void):
        names = scores.dtype.names
        return {name: _plain_array(scores[name]) for name in names} if names else _plain_array(scores)
    if hasattr(scores, "to_dict") and len(getattr(scores, "shape", ())) == 1:  # a row of a pandas frame
        row = scores.to_dict()
        return row if all(isinstance(name, str) for name in row) else scores.tolist()
    return scores


plain = unwrapped


def _plain_array(cells: Any) -> Any:
    """numpy's own conversions would leave what a mask hid, and make whole numbers of times."""
    if not isinstance(cells, np.ndarray):
        return cells
    if cells.dtype.kind == "m":
        cells = cells / SECOND
    if cells.dtype.kind == "M":
        cells = np.ma.masked_where(np.isnat(cells), cells.astype(str))
    if not hasattr(cells, "mask"):
        return cells
    return np.where(cells.mask, GAP if cells.dtype.kind in "fiu" else None, np.asarray(cells))  # type: ignore[arg-type]
