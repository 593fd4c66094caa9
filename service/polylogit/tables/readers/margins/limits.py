"""Which of the rows around the parts are limits and units, and what they declare."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import permutations
from math import nan

import numpy as np

from polylogit.tables.declared import NOTHING_DECLARED, Declared, declared_limits
from polylogit.tables.readers.margins import captions
from polylogit.tables.readers.margins.rows import Row, caption_of, cell_at
from polylogit.tables.readers.margins.scaling import Scores, in_scores_units, is_open, scores_of
from polylogit.tables.table import Table
from polylogit.tables.units import number_in, without_unit

# Rows with unknown captions are limits only if this share of their cells is on the right side of the scores.
ON_THEIR_SIDE = 0.9
# With no partner, each cell must also be this many standard deviations away, as no condition would be.
NEAREST, FARTHEST = 1.5, 20

Kinds = Sequence[Sequence[Row]]


def declared_by(kinds: Kinds, table: Table) -> Declared:
    """Each kind of row comes once, or once for each of the exports that were joined into the file."""
    if not kinds or not table.rows:
        return NOTHING_DECLARED
    columns = scores_of(table)
    units = [pair for row in _unit_rows(kinds, columns) for pair in _units_in(row, columns)]
    stated = dict(units)
    columns = {
        at: replace(scores, unit=stated.get(scores.name, scores.unit)) for at, scores in columns.items()
    }
    kinds = [kind for kind in kinds if _may_be_limits(kind[0], table, columns)]
    lows, highs = (_named(kinds, end) for end in ("low", "high"))
    doubtful = [kind[0] for kind in kinds if captions.names_limit(_caption(kind))]
    if not lows and not highs:
        pairs = _enclosing_pairs(kinds, columns)
        if len(pairs) == 1:
            (lows, highs), doubtful = pairs[0], []
        else:
            doubtful += [row for low, high in pairs for row in (*low, *high)]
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


def _may_be_limits(row: Row, table: Table, columns: dict[int, Scores]) -> bool:
    """Not the tests' numbers, nor a statistic such as the lowest or highest score of most columns."""
    caption = caption_of(row)[1]
    if captions.end_named(caption) and not captions.may_be_extreme(caption):
        return True
    if captions.names_statistic(caption) or captions.names_numbers(caption):
        return False
    found = []
    for at, (cell,) in _cells([row], columns).items():
        given = number_in(without_unit(cell))
        numbers = table.column_at(at).numbers if given is not None else np.empty(0)
        numbers = numbers[np.isfinite(numbers)]
        found.append(
            len(numbers) > 1 and np.isclose([numbers.min(), numbers.max()], given or 0, 1e-4, 0).any()
        )
    return bool(sum(found) <= len(found) / 2)


def _named(kinds: Kinds, end: str) -> Sequence[Row]:
    found = [kind for kind in kinds if captions.end_named(_caption(kind)) == end]
    explicit = [kind for kind in found if not captions.may_be_extreme(_caption(kind))]
    return [row for kind in explicit or found for row in kind]


def _enclosing_pairs(kinds: Kinds, columns: dict[int, Scores]) -> list[tuple[Sequence[Row], Sequence[Row]]]:
    """Rows below the scores, each with one above them; neighbours first. Or else rows close to one side."""
    distances = [_distances(kind[0], columns) for kind in kinds]
    below = [{at for at, distance in row.items() if distance <= 0} for row in distances]
    above = [{at for at, distance in row.items() if distance >= 0} for row in distances]
    found = {}
    for low, high in permutations(range(len(kinds)), 2):
        names = [_caption(kinds[low]), _caption(kinds[high])]
        is_series = len({re.sub(r"\d", "", name) for name in names}) < len(set(names))  # Bias 1 and Bias 2
        sides = (below[low], distances[low]), (above[high], distances[high])
        encloses = all(side and len(side) >= ON_THEIR_SIDE * len(given) for side, given in sides)
        if encloses and (not is_series or captions.names_limit(names[0])):
            found[low, high] = abs(low - high) == 1, len(below[low] & above[high])
    best = max(found.values(), default=None)
    pairs = [(kinds[low], kinds[high]) for (low, high), fit in found.items() if fit == best and any(fit)]
    return pairs or [
        (kind, ()) if sign < 0 else ((), kind)
        for kind, row in zip(kinds, distances, strict=True)
        for sign in (-1, 1)
        if len(row) > 1 and all(NEAREST <= sign * distance <= FARTHEST for distance in row.values())
    ]


def _distances(row: Row, columns: dict[int, Scores]) -> dict[int, float]:
    """How many standard deviations each cell is above its column's median. NaN where it cannot be read."""
    cells = _cells([row], columns)
    as_lows, as_highs = in_scores_units(cells, {}, columns), in_scores_units({}, cells, columns)
    ends = max(as_highs, as_lows, key=lambda read: len(read.units)).ends
    found = {}
    for at in cells:
        numbers = [number for end in ends.get(columns[at].name, ()) for number in end]
        found[at] = (numbers[0] - columns[at].median) / columns[at].deviation if numbers else nan
    return found
