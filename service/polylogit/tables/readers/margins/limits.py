"""Which of the rows around the parts are limits and units, and what they declare."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import permutations

import numpy as np

from polylogit.tables.declared import NOTHING_DECLARED, Declared, declared_limits
from polylogit.tables.readers.margins import captions
from polylogit.tables.readers.margins.rows import Row, caption_of, cell_at
from polylogit.tables.readers.margins.scaling import Scores, in_scores_units, is_open, scores_of
from polylogit.tables.table import Table
from polylogit.tables.units import number_in, without_unit

# Rows with unknown captions are limits only if this share of their cells is on the right side of the scores.
ON_THEIR_SIDE = 0.9

Kinds = Sequence[Sequence[Row]]


def declared_by(kinds: Kinds, table: Table) -> Declared:
    """Each kind of row comes once, or once for each of the exports that were joined into the file."""
    if not kinds or not table.rows:
        return NOTHING_DECLARED
    columns = scores_of(table)
    units = [pair for row in _unit_rows(kinds, columns) for pair in _units_in(row, columns)]
    columns = {
        at: replace(scores, unit=dict(units).get(scores.name, scores.unit)) for at, scores in columns.items()
    }
    kinds = [kind for kind in kinds if not captions.names_statistic(_caption(kind))]
    kinds = [kind for kind in kinds if not _are_extremes(kind[0], table, columns)]
    lows, highs = (_named(kinds, end) for end in ("low", "high"))
    doubtful = [kind[0] for kind in kinds if captions.names_limit(_caption(kind))]
    if not lows and not highs:
        pairs = _enclosing_pairs(kinds, columns)
        if len(pairs) == 1:
            (lows, highs), doubtful = pairs[0], []
        else:
            doubtful += [kind[0] for pair in pairs for kind in pair]
    read = in_scores_units(_cells(lows, columns), _cells(highs, columns), columns)
    unclear = {
        columns[at].name: f'it is not clear which end "{cells[0][:40]}" is'
        for at, cells in _cells(doubtful, columns).items()
        if columns[at].name not in read.ends
    }
    declared = declared_limits(read.ends, [*units, *read.units.items()])
    return replace(declared, unread_limits={**unclear, **read.unread, **declared.unread_limits})


def _caption(kind: Sequence[Row]) -> str:
    return caption_of(kind[0])[1]


def _cells(rows: Sequence[Row], columns: dict[int, Scores]) -> dict[int, list[str]]:
    """What the rows say of each column. A caption says nothing, though it may stand above serial numbers."""
    found: dict[int, list[str]] = {}
    for row in rows:
        first = next((at for at, cell in enumerate(row) if cell), 0)
        place, caption = caption_of(row)
        is_caption = caption and (
            captions.is_known(caption) or (place == first and not captions.is_unit(caption))
        )
        for at in columns:
            if not is_open(cell_at(row, at)) and not (is_caption and at == place):
                found.setdefault(at, []).append(row[at])
    return found


def _unit_rows(kinds: Kinds, columns: dict[int, Scores]) -> Sequence[Row]:
    def has_units(kind: Sequence[Row]) -> bool:
        cells = [cells[0] for cells in _cells(kind[:1], columns).values()]
        return sum(bool(captions.is_unit(cell)) for cell in cells) >= max(1, len(cells) / 2)

    named = [kind for kind in kinds if captions.names_units(_caption(kind))]
    return next(iter(named or filter(has_units, kinds)), ())


def _units_in(row: Row, columns: dict[int, Scores]) -> list[tuple[str, str]]:
    units = {columns[at].name: cells[0].strip("()[] ") for at, cells in _cells([row], columns).items()}
    return [(name, unit) for name, unit in units.items() if not is_open(unit)]


def _are_extremes(row: Row, table: Table, columns: dict[int, Scores]) -> bool:
    """Whether Min or Max only repeats the lowest or highest score of most columns."""
    if not captions.may_be_extreme(caption_of(row)[1]):
        return False
    found = []
    for at, (cell,) in _cells([row], columns).items():
        numbers = table.column_at(at).numbers
        numbers, given = numbers[np.isfinite(numbers)], number_in(without_unit(cell))
        found.append(given is not None and np.isclose([numbers.min(), numbers.max()], given, 1e-4, 0).any())
    return bool(sum(found) > len(found) / 2)


def _named(kinds: Kinds, end: str) -> Sequence[Row]:
    found = [kind for kind in kinds if captions.end_named(_caption(kind)) == end]
    explicit = [kind for kind in found if not captions.may_be_extreme(_caption(kind))]
    return [row for kind in explicit or found for row in kind]


def _enclosing_pairs(kinds: Kinds, columns: dict[int, Scores]) -> list[tuple[Sequence[Row], Sequence[Row]]]:
    """The rows that lie below the scores, each with one above them. Neighbours are preferred."""
    sides = [_sides(kind, columns) for kind in kinds]
    found = {}
    for low, high in permutations(range(len(kinds)), 2):
        names = [_caption(kinds[low]), _caption(kinds[high])]
        # Such as Bias 1 and Bias 2.
        is_series = len({re.sub(r"\d", "", name) for name in names}) < len(set(names))
        if sides[low][0] and sides[high][1] and (not is_series or captions.names_limit(names[0])):
            found[low, high] = abs(low - high) == 1, len(sides[low][0] & sides[high][1])
    best = max(found.values(), default=None)
    return [(kinds[low], kinds[high]) for (low, high), fit in found.items() if fit == best and any(fit)]


def _sides(kind: Sequence[Row], columns: dict[int, Scores]) -> tuple[set[int], set[int]]:
    """The columns for which a row could be the low limit, and the high one; none, unless nearly all."""
    cells = _cells(kind[:1], columns)
    lows, highs = in_scores_units(cells, {}, columns).ends, in_scores_units({}, cells, columns).ends
    below = {
        at
        for at in cells
        if any(low <= columns[at].median for low in lows.get(columns[at].name, ([], []))[0])
    }
    above = {
        at
        for at in cells
        if any(high >= columns[at].median for high in highs.get(columns[at].name, ([], []))[1])
    }
    least = ON_THEIR_SIDE * len(cells)
    return below if len(below) >= least else set(), above if len(above) >= least else set()
