"""Tables from JSON values, Python lists and arrays."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from itertools import chain
from typing import Any

import numpy as np

from polylogit.errors import InvalidInput
from polylogit.tables.table import Column, Table, canonical, is_number, plural, positional_names
from polylogit.tables.values import (
    aligned,
    all_numbers,
    are_positions,
    column_of,
    index_of,
    name_of,
    unmasked,
)

# Rows as objects need not write their gaps, so a small body could stand for a vast table.
SPARSE_CELLS = 10_000_000
_SEQUENCES = (list, tuple, np.ndarray)
_SHAPES = '"scores" must be rows as lists, rows as objects, or one object of columns'


def is_one_part(scores: Any, features: Sequence[str] = ()) -> bool:
    """Whether these are the scores of a single part, as a list or an object. Only `features` count."""
    if type(scores) is list and scores and type(scores[0]) is float:  # the usual case, quickly
        return True
    if isinstance(scores, np.ndarray):
        return scores.ndim == 1
    if isinstance(scores, Mapping):
        if features and type(scores.get(features[0])) is list:  # columns, quickly
            return False
        lists = {canonical(name_of(name)) for name, cell in scores.items() if _is_row(cell)}
        return not lists or (len(lists) < len(scores) and lists.isdisjoint(map(canonical, features)))
    return isinstance(scores, list | tuple) and bool(scores) and not _is_row(scores[0])


def _is_sequence(value: Any) -> bool:
    return isinstance(value, _SEQUENCES) or len(getattr(value, "shape", ())) > 0


def _is_row(value: Any) -> bool:
    return type(value) is not float and (isinstance(value, Mapping) or _is_sequence(value))


def table_of(scores: Any, expected: Sequence[str] = ()) -> Table:
    """A table from rows, an object of columns or an array. `expected` has a model's names."""
    if isinstance(scores, Mapping):
        return _from_mapping(scores, expected)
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
    if (numbers := all_numbers(cells)) is not None:
        return _from_matrix(numbers.reshape(len(rows), width))
    names = positional_names(width)
    return Table(names, len(rows), lambda at: column_of(names[at], cells[at::width]), named=False)


def _from_objects(rows: Sequence[Mapping[Any, Any]]) -> Table:
    # Rows may spell a name differently; each spelling feeds the same column.
    spellings: dict[str, list[Any]] = {}
    for key in dict.fromkeys(chain.from_iterable(rows)):
        spellings.setdefault(canonical(name_of(key)), []).append(key)
    keys = list(spellings.values())
    names = [name_of(spelt[0]) for spelt in keys]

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


def _from_mapping(scores: Mapping[Any, Any], expected: Sequence[str]) -> Table:
    """An object of columns, or what pandas' `to_dict` and `to_json` write in any of their orients."""
    data, names = scores.get("data"), scores.get("columns")
    if isinstance(data, list) and data and _is_row(data[0]):
        if isinstance(scores.get("schema"), Mapping):  # "table"
            return table_of(data)
        if isinstance(names, list) and all(_is_sequence(row) and len(row) == len(names) for row in data):
            labels = [tuple(name) if isinstance(name, list) else name for name in names]  # "split", "tight"
            headers = list(map(name_of, labels))
            return Table(headers, len(data), lambda at: column_of(headers[at], [row[at] for row in data]))
    nested = {key: cells for key, cells in scores.items() if isinstance(cells, Mapping)}
    if not nested or any(map(_is_sequence, scores.values())):
        return _from_columns(scores)
    if _are_names(next(iter(nested.values())), expected) > _are_names(nested, expected):  # "index"
        return _from_objects(list(nested.values()))
    by_key: dict[Any, dict[Any, Any]] = {}  # "columns"
    for name, cells in nested.items():
        for key, cell in cells.items():
            by_key.setdefault(key, {})[name] = cell
    return _from_objects(list(by_key.values()))


def _are_names(keys: Iterable[Any], expected: Sequence[str]) -> tuple[bool, bool]:
    """The signs that keys name columns and not rows, the stronger first."""
    names = {canonical(name_of(key)) for key in keys}
    return names.issuperset(map(canonical, expected)), not all(map(is_number, names))


def _from_columns(columns: Mapping[Any, Any]) -> Table:
    """Entries that are not lists, such as a lot number that all rows share, are passed over."""
    given = [(name_of(name), cells) for name, cells in columns.items() if _is_sequence(cells)]
    index = index_of(*columns.values())
    names, lists = [name for name, _ in given], [aligned(cells, index, name) for name, cells in given]
    if not lists:
        raise InvalidInput(f"{_SHAPES}, each a list.")
    for name, cells in zip(names, lists, strict=True):
        if len(cells) != len(lists[0]):
            raise InvalidInput(
                f'Column "{name}" has {plural(len(cells), "value")} and "{names[0]}" has {len(lists[0]):,}; '
                "write null for a missing score."
            )
    return Table(names, len(lists[0]), lambda at: column_of(names[at], lists[at]), index=index)


def is_data_frame(scores: Any) -> bool:
    return hasattr(type(scores), "columns")  # Asked of a lazy frame itself, this would start work.


def unwrapped(scores: Any, expected: Sequence[str] = ()) -> Any:
    """Python's other holders of scores, as dicts where they have names, and with None under a mask."""
    if isinstance(scores, list):
        named = scores and (hasattr(scores[0], "_asdict") or hasattr(scores[0], "iloc"))
        return [unwrapped(row, expected) for row in scores] if named else scores
    if hasattr(scores, "_asdict"):
        return scores._asdict()
    if isinstance(scores, tuple) and scores and hasattr(scores[0], "_asdict"):
        return unwrapped(list(scores))
    if isinstance(scores, np.ndarray | np.void):
        names = scores.dtype.names
        return {name: unmasked(scores[name]) for name in names} if names else unmasked(scores)
    if hasattr(scores, "iloc") and scores.ndim == 1:  # a row of a pandas frame
        if are_positions(scores.index, expected):
            return scores.tolist()
        if not scores.index.is_unique:
            raise InvalidInput("The row has two scores of one name; give each its own.")
        return {name_of(name): cell for name, cell in scores.to_dict().items()}
    return scores
