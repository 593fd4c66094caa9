"""From named columns to the float arrays that the mathematics takes."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from polylogit.core.arrays import GAP, UNSEEN, Matrix, Vector
from polylogit.errors import InvalidInput
from polylogit.tables.table import Column, Table, canonical, is_code, listing, narrow, plural
from polylogit.tables.units import numbers_in
from polylogit.tables.values import read_cell

Levels = Mapping[str, Sequence[str]]
_NUMBERS = {float, int}
_SAME_FLAG: dict[float | str, float | str] = {"true": 1.0, "false": 0.0, 1.0: "true", 0.0: "false"}


def level_key(value: Any) -> float | str:
    """The form in which categories are compared: "A" is " a", and 1 is "1.0", but "1.10" is not 1.1."""
    cell = value if isinstance(value, str) and is_code(narrow(value).strip()) else read_cell(value)
    return canonical(cell) if isinstance(cell, str) else cell


def level_codes(levels: Sequence[str]) -> dict[float | str, float]:
    """Each level's index. Among flags, 1 is true and 0 is false."""
    codes = {level_key(level): float(code) for code, level in enumerate(levels)}
    if codes.keys() <= {"true", "false"} or codes.keys() <= {1.0, 0.0}:
        codes |= {_SAME_FLAG[key]: code for key, code in codes.items()}
    return codes


def _has_twins(levels: Sequence[str]) -> bool:
    """Whether two levels differ only in their characters' width, as they can in a model of format 1."""
    return not "".join(levels).isascii() and len(set(map(level_key, levels))) < len(levels)


def levels_of(column: Column) -> tuple[str, ...]:
    values, _ = column.as_categories().distinct()
    if any(not isinstance(value, str) and abs(value) >= 1e15 for value in values):
        raise InvalidInput(
            f'The category "{column.name}" has numbers too long to hold exactly; give them as text.'
        )
    return tuple(map(str, values))


def places_of(table: Table, features: Sequence[str], label: str | None, others: Collection[str]) -> list[int]:
    """Where a model's features stand in a table: by name, or by position if it has no names.

    `label` and `others` are the columns that training saw beside them.
    """
    if not table.named and len(table.names) == len(features):
        return list(range(len(features)))
    absent = [f'"{name}"' for name in features if name not in table]
    if not table.named and (absent or not table.mixed):
        raise InvalidInput(
            f"Each part needs {plural(len(features), 'score')} ({listing(features)}), "
            f"but these have {len(table.names)}."
        )
    if absent:
        raise InvalidInput(
            f"No part has a score for {listing(absent)}; they have {listing(table.names) or 'none'}."
        )
    places = [table.place(name) for name in features]
    # If a column is gone and it is the label, every later score has moved one place to the left.
    label_first = (
        not table.named and label is not None and label in table and table.place(label) < max(places)
    )
    if label_first and not all(name in table for name in others):
        raise InvalidInput(
            f"This file has no header, and fewer columns than the training file, whose label was {label}; "
            f"give it a header, or only the {plural(len(features), 'score')} ({listing(features)})."
        )
    return places


def refuse_renamed(table: Table, absent: Sequence[str], seen: Iterable[str]) -> None:
    """A column of numbers that training never saw may be an absent feature, misspelt or renamed."""
    known = set(map(canonical, seen))
    new = [
        f'"{name}"'
        for place, name in enumerate(table.names)
        if canonical(name) not in known and np.isfinite(table.column_at(place).numbers).any()
    ]
    if new:
        raise InvalidInput(
            f"No part has a score for the optional {listing(absent)}, but they have the new {listing(new)}; "
            "if that is another test, send the optional one as null or as an empty column."
        )


def scores_of(
    table: Table, places: Sequence[int], features: Sequence[str], levels: Levels, units: Mapping[str, str]
) -> Matrix:
    """[features, rows], in any memory order. A category becomes its level's index, a score is in its unit."""
    if table.matrix is not None and not levels and list(places) == list(range(len(table.names))):
        return table.matrix.T
    scores = np.empty((len(features), table.rows))
    for row, place, name in zip(scores, places, features, strict=True):
        column = table.column_at(place)
        row[:] = coded(column, levels[name]) if name in levels else numbers_in(column, name, units.get(name))
    return scores


def coded(column: Column, levels: Sequence[str]) -> Vector:
    codes = level_codes(levels)
    values, index = column.as_categories().distinct()
    found = np.array([*(codes.get(level_key(value), UNSEEN) for value in values), GAP])[index]
    if column.cells is not None and _has_twins(levels):
        as_written = {level.casefold(): code for code, level in enumerate(levels)}
        for row, cell in enumerate(column.cells):
            found[row] = as_written.get(str(cell).strip().casefold(), found[row])
    return found


def level_coders(features: Sequence[str], levels: Levels) -> list[tuple[int, Callable[[Any], float]]]:
    """Each category's place, and what gives a cell's code. It raises KeyError where a table must say."""
    return [(at, _coder(levels[name])) for at, name in enumerate(features) if name in levels]


def _coder(levels: Sequence[str]) -> Callable[[Any], float]:
    codes = {} if _has_twins(levels) else level_codes(levels)
    as_written = {level: codes[level_key(level)] for level in levels if level_key(level) in codes}

    def code_of(cell: Any) -> float:
        return as_written[cell] if type(cell) is str and cell in as_written else codes[level_key(cell)]

    return code_of


class OneRow:
    """Reads a single part without a table, if it is plainly written. Any other is left to the table."""

    def __init__(self, features: Sequence[str], levels: Levels) -> None:
        self._features = features
        self._names, self._keys = set(features), set(map(canonical, features))
        self._coders = level_coders(features, levels)

    def read(self, scores: Any) -> list[float] | None:
        if type(scores) is dict:
            row = self._picked(scores)
        elif isinstance(scores, np.ndarray):
            row = scores.tolist()
        else:
            row = list(scores) if isinstance(scores, list | tuple) else []
        if len(row) != len(self._features):
            return None
        try:
            for at, code_of in self._coders:
                row[at] = code_of(row[at])
        except KeyError:
            return None
        return row if _NUMBERS.issuperset(map(type, row)) else None

    def rows_of(self, columns: dict[Any, Any], most: int) -> list[tuple[Any, ...]]:
        """The rows of an object of columns, if it is plainly written and has at most `most`."""
        if set(map(type, columns.values())) != {list} or len(lengths := set(map(len, columns.values()))) > 1:
            return []
        picked = self._picked(columns)
        return list(zip(*picked, strict=True)) if None not in picked and lengths.pop() <= most else []

    def _picked(self, named: dict[Any, Any]) -> list[Any]:
        """Each feature's entry; nothing, if another name could stand for a feature as well."""
        others = named.keys() - self._names if len(named) > len(self._names) else ()
        if others and any(canonical(str(name)) in self._keys for name in others):
            return []
        return list(map(named.get, self._features))
