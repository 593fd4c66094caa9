"""A few rows from each piece of a large table, joined into a small one that shows the columns' roles."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from polylogit.core.arrays import Indices
from polylogit.core.dataset import spread_rows
from polylogit.schemas.options import TrainOptions
from polylogit.tables.table import Column, Table, canonical
from polylogit.tables.units import with_unit

FEW_WORDS = 5000


def excerpt_of(table: Table, rows: int, options: TrainOptions) -> list[Column]:
    """A spread of rows, and those that a spread might miss: each column's extremes, and its levels."""
    categorical = set(map(canonical, options.categorical))
    coded = categorical | {canonical(options.label or "")}  # Their numbers are levels too.
    columns = [
        column.as_categories() if canonical(column.name) in categorical else column.worded or column
        for column in map(table.column_at, range(len(table.names)))
    ]
    if table.rows <= rows:
        return list(map(_compact, columns))
    rare = [_rare_rows(column, canonical(column.name) in coded) for column in columns]
    chosen = np.unique(np.concatenate([spread_rows(rows, table.rows), *rare]))
    return [_compact(column.take(chosen)) for column in columns]


def _rare_rows(column: Column, coded: bool) -> Indices:
    if coded or 0 < len(column.words) <= FEW_WORDS:
        levels = column.distinct()[1] if coded or column.codes is None else column.codes
        return np.unique(levels, return_index=True)[1][:FEW_WORDS]
    numbers = np.nan_to_num(column.numbers)
    return np.array([numbers.argmin(), numbers.argmax()])


def _compact(column: Column) -> Column:
    """Without unused words, and without `spellings`, which holds on to the whole piece."""
    if column.codes is None:
        return Column(column.name, column.numbers, unit=column.unit, decimal=column.decimal)
    used, codes = np.unique(np.append(column.codes, -1), return_inverse=True)
    words = [column.words[code] for code in used[1:].tolist()]
    return Column(
        column.name, column.numbers, words, codes[:-1] - 1, unit=column.unit, decimal=column.decimal
    )


def joined(excerpts: Sequence[Sequence[Column]], named: bool) -> Table:
    """The columns that every piece has, matched by name."""
    by_name = [{canonical(column.name): column for column in excerpt} for excerpt in excerpts]
    keys = [key for key in by_name[0] if all(key in columns for columns in by_name)]
    columns = [_stacked([piece[key] for piece in by_name]) for key in keys]
    partial = {key: column.name for piece in by_name for key, column in piece.items() if key not in keys}
    warnings = [f'"{name}" is left out, since only some of the files have it.' for name in partial.values()]
    rows = len(columns[0].numbers) if columns else 0
    names = [column.name for column in columns]
    return Table(names, rows, columns.__getitem__, named=named, mixed=True, warnings=warnings)


def _stacked(pieces: Sequence[Column]) -> Column:
    words: dict[str, int] = {}
    codes = []
    for piece in pieces:
        recode = np.array([*(words.setdefault(word, len(words)) for word in piece.words), -1])
        codes.append(np.full(len(piece.numbers), -1) if piece.codes is None else recode[piece.codes])
    numbers = np.concatenate([piece.numbers for piece in pieces])
    return with_unit(
        replace(
            pieces[0], numbers=numbers, words=tuple(words), codes=np.concatenate(codes) if words else None
        )
    )
