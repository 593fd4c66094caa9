"""A few rows from each piece of a large table, joined into a small one that shows the columns' roles."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from polylogit.core.arrays import GAP, Indices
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
    column = replace(column, spellings=dict, cells=None, worded=None)
    if column.codes is None:
        return column
    used, codes = np.unique(np.append(column.codes, -1), return_inverse=True)
    return replace(column, words=[column.words[code] for code in used[1:].tolist()], codes=codes[:-1] - 1)


def joined(excerpts: Sequence[Sequence[Column]], names: Sequence[str], named: bool) -> Table:
    """These columns, matched by name. One that a piece lacks is gaps there."""
    by_name = [{canonical(column.name): column for column in excerpt} for excerpt in excerpts]
    gaps = [np.full(len(excerpt[0].numbers), GAP) for excerpt in excerpts]
    columns = [
        _stacked(
            [own.get(canonical(name)) or Column(name, none) for own, none in zip(by_name, gaps, strict=True)]
        )
        for name in names
    ]
    return Table([one.name for one in columns], sum(map(len, gaps)), columns.__getitem__, named, mixed=True)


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
