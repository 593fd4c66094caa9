"""Counting a column's values, in full or on a spread of its rows."""

import numpy as np

from polylogit.core.arrays import Indices
from polylogit.core.dataset import spread_rows
from polylogit.tables.table import Column, Table, Value, fold, listing, plural, tidy

Tally = dict[Value, int]

# Enough to tell scores from text and identifiers. Whatever turns on rare values is counted in full.
SAMPLE_ROWS = 2000


def tally(column: Column) -> Tally:
    """The rows that hold each value, numbers first. Words that differ only in letter case are one value."""
    numbers = column.numbers
    counts: Tally = {}
    if column.codes is None:
        zeros, ones = int(np.count_nonzero(numbers == 0)), int(np.count_nonzero(numbers == 1))
        if zeros + ones == len(numbers):  # the usual labels, without a sort
            return {value: rows for value, rows in ((0, zeros), (1, ones)) if rows}
    values, rows = np.unique(numbers[np.isfinite(numbers)], return_counts=True)
    counts.update(zip(map(tidy, values.tolist()), rows.tolist(), strict=True))
    if column.codes is not None:
        rows = np.bincount(column.codes[column.codes >= 0])
        used = np.flatnonzero(rows).tolist()
        spellings: dict[str, str] = {}
        for word, count in sorted((column.words[code], int(rows[code])) for code in used):
            spelling = spellings.setdefault(fold(word), word)
            counts[spelling] = counts.get(spelling, 0) + count
    return counts


def commonest(counts: Tally) -> list[Value]:
    return sorted(counts, key=counts.__getitem__, reverse=True)


def counted(counts: Tally) -> str:
    """The values and their rows, for a message."""
    return listing([f"{shown(value)} ({rows_text(counts[value])})" for value in commonest(counts)], 10)


def shown(value: Value) -> str:
    return f'"{value[:40]}"' if isinstance(value, str) else str(value)


def rows_text(rows: int) -> str:
    return plural(rows, "row")


def sample_rows(table: Table) -> Indices:
    if table.rows <= SAMPLE_ROWS:
        return np.arange(table.rows)
    return np.unique(spread_rows(SAMPLE_ROWS, table.rows))


def sample(table: Table, place: int) -> Column:
    """A column at the same spread of rows each time; all of it, if it is short."""
    if table.rows <= SAMPLE_ROWS:
        return table.column_at(place)
    rows = sample_rows(table)
    return table.excerpt(place, rows) if table.excerpt else table.column_at(place).take(rows)
