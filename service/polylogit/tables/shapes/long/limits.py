"""The limits and units that a long table gives beside each measurement."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from polylogit.core.arrays import Indices
from polylogit.tables.declared import Declared, common_units, declared_limits
from polylogit.tables.notation import MISSING
from polylogit.tables.readers.margins.scaling import is_open
from polylogit.tables.shapes.long.cells import Cells, Groups
from polylogit.tables.shapes.long.detection import Long
from polylogit.tables.shapes.long.names import of_high, of_low, of_test_number, of_unit
from polylogit.tables.units import numbers_in


def declared_by(
    cells: Cells, found: Long, tests: Sequence[str], groups: Groups
) -> tuple[Declared, list[int]]:
    """The limits and units, and the places of the columns that gave them."""
    free = [place for place in cells.places if place not in (*found.part, found.test, found.value)]
    of_units = [place for place in cells.named(of_unit) if place in free]
    of_units = of_units or [place for place in free if cells.gives_units(place, groups)]
    units = _units(cells, of_units[0], tests, groups) if of_units else {}
    sides = [cells.named(of_low), cells.named(of_high)]
    if not any(sides):
        sides = _bracketing(
            cells, found, [place for place in free if place not in cells.named(of_test_number)], groups
        )
    ends: dict[str, tuple[list[float], list[float]]] = {name: ([], []) for name in tests}
    unread = {}
    for side, places in enumerate(sides):
        for place in places:
            rows = _distinct_rows(cells, place, groups)
            column = cells.table.column_in(place, rows)
            for at, name in enumerate(tests[test] for test in groups.of_row[rows]):
                cell = (column.worded or column).take(np.array([at]))
                limit = float(numbers_in(cell, name, units.get(name))[0])
                if np.isfinite(limit):
                    ends[name][side].append(limit)
                elif np.isinf(limit) and not is_open(str(cell.value(0))):
                    unread[name] = f'"{str(cell.value(0))[:40]}" is not a number in the unit of its scores'
    declared = declared_limits({name: end for name, end in ends.items() if name not in unread}, units.items())
    used = [*of_units, *sides[0], *sides[1]]
    return replace(declared, unread_limits={**declared.unread_limits, **unread}), used


def _distinct_rows(cells: Cells, place: int, tests: Groups) -> Indices:
    """The first row of each test with each of the column's values."""
    rows = tests.starts if cells.follows(place, tests) else (cells.groups(place) & tests).starts
    return rows.compress(cells[place].gather(rows).is_not_null().to_numpy())


def _units(cells: Cells, place: int, tests: Sequence[str], groups: Groups) -> dict[str, str]:
    rows = _distinct_rows(cells, place, groups)
    texts = cells[place].gather(rows).cast(pl.String).str.strip_chars()
    return common_units(
        (tests[groups.of_row[row]], text, f"row {cells.table.line(row):,}")
        for row, text in zip(rows.tolist(), texts, strict=True)
        if text not in (*MISSING, "NA", "N/A")
    )


def _bracketing(cells: Cells, found: Long, places: Sequence[int], groups: Groups) -> list[list[int]]:
    """Under any names: the one column below most results of each test, and the one above them."""
    values = cells.table.column_at(found.value).numbers
    lows, highs = [], []
    for place in places:
        if cells.is_numeric(place) and cells.follows(place, groups):
            side = np.nan_to_num(np.sign(values - cells.table.column_at(place).numbers))
            balance = np.bincount(groups.of_row, side)
            lows += [place] if balance.min() >= 0 < balance.max() else []
            highs += [place] if balance.max() <= 0 > balance.min() else []
    is_pair = len(lows) == len(highs) == 1 and max(map(cells.variety, lows + highs)) > 1
    return [lows, highs] if is_pair else [[], []]
