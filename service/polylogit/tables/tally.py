"""Counting a column's values, in full or on a spread of its rows."""

import numpy as np

from polylogit.core.arrays import Indices
from polylogit.core.dataset import spread_rows
from polylogit.tables.table import Column, Table, Value, listing, plural

Tally = dict[Value, int]

# Enough to tell scores from text and identifiers. Whatever turns on rare values is counted in full.
SAMPLE_ROWS = 2000


def tally(column: Column) -> Tally:
    """The rows that hold each value, numbers first. Words that differ only in letter case are one value."""
    if column.codes is None:
        zeros, ones = int(np.count_nonzero(column.numbers == 0)), int(np.count_nonzero(column.numbers == 1))
        if zeros + ones == len(column.numbers):  # the usual labels, without a sort
            return {value: rows for value, rows in ((0, zeros), (1, ones)) if rows}
    values, index = column.distinct()
    counts = zip(values, np.bincount(index + 1)[1:].tolist(), strict=True)
    return {value: rows for value, rows in counts if value not in (np.inf, -np.inf)}


def repeats(keys: Indices) -> Indices:
    """How often each key has come before."""
    order = np.argsort(keys, kind="stable")
    places, is_first = np.arange(len(keys)), np.diff(keys[order], prepend=-1) != 0
    before = np.empty(len(keys), np.intp)
    before[order] = places - np.maximum.accumulate(places * is_first)
    return before


def commonest(counts: Tally) -> list[Value]:
    return sorted(counts, key=counts.__getitem__, reverse=True)


def counted(counts: Tally) -> str:
    """The values and their rows, for a message."""
    return listing([f"{shown(value)} ({rows_text(counts[value])})" for value in commonest(counts)], 10)


def shown(value: Value) -> str:
    return f'"{value[:40]}"' if isinstance(value, str) else str(value)


def rows_text(rows: int) -> str:
    return plural(rows, "row")


def sample_rows(rows: int) -> Indices:
    return np.arange(rows) if rows <= SAMPLE_ROWS else np.unique(spread_rows(SAMPLE_ROWS, rows))


def sample(table: Table, place: int) -> Column:
    """A column at the same spread of rows each time; all of it, if it is short."""
    return (
        table.column_at(place)
        if table.rows <= SAMPLE_ROWS
        else table.column_in(place, sample_rows(table.rows))
    )
