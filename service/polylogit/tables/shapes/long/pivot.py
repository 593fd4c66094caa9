"""From a row for each measurement to a row for each test of a part."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np
import polars as pl

from polylogit.core.arrays import Indices
from polylogit.errors import InvalidInput
from polylogit.tables.roles import names
from polylogit.tables.series import SeriesTable, column_names, table_of_series
from polylogit.tables.shapes.flags import failing, is_verdict
from polylogit.tables.shapes.long.cells import Cells, first_rows
from polylogit.tables.shapes.long.detection import Long, long_format_of
from polylogit.tables.shapes.long.limits import declared_by
from polylogit.tables.shapes.long.names import of_test_number
from polylogit.tables.table import canonical, check_width, listing

# Beyond this, a table in which nearly all cells would be gaps is refused.
SPARSE_CELLS = 10_000_000


def widened(table: SeriesTable, shape: str | None, expected: Sequence[str]) -> SeriesTable:
    """The table with a row for each part, whichever shape it has."""
    cells = Cells(table)
    found = long_format_of(cells, shape, expected)
    return table if found is None else _pivoted(cells, found, expected)


def _pivoted(cells: Cells, found: Long, expected: Sequence[str]) -> SeriesTable:
    table = cells.table
    tests, test_of = _tests(cells, found)
    starts, row_of = _numbered(_attempts(_parts(cells, found), test_of))
    check_width(len(tests))
    if len(tests) * len(starts) > max(SPARSE_CELLS, 20 * table.rows):
        raise InvalidInput(
            f'Nearly every part lacks nearly every "{table.names[found.test]}"; check that column.'
        )
    order = np.argsort(test_of.astype(np.uint16), kind="stable")
    rows_of = np.split(order, np.cumsum(np.bincount(test_of))[:-1])
    values = cells[found.value]

    declared, used = declared_by(cells, found, tests, test_of)
    used += [found.test, found.value]
    carried, verdicts, dropped = _of_parts(
        cells, found, [place for place in cells.places if place not in used], starts, row_of, test_of
    )
    own = [table.names[place] for place in carried]
    # A test that no part reached is a gap. The last of the expected names may be the label.
    present = set(map(canonical, [*own, *tests]))
    absent = [name for name in expected[:-1] if canonical(name) not in present]
    if set(map(canonical, tests)).isdisjoint(map(canonical, expected)):
        absent = []

    @cache
    def series(place: int) -> pl.Series:
        if place < len(own):
            return list(carried.values())[place]
        source = np.full(len(starts), np.nan)
        for rows in rows_of[place - len(own) :][:1]:
            source[row_of[rows]] = rows
        return values.gather(pl.Series(source, nan_to_null=True).cast(pl.Int64))

    numeric = (
        np.bincount(test_of, np.isfinite(table.column_at(found.value).numbers)) > np.bincount(test_of) / 2
    )
    warnings = [f"Left out {listing(dropped)}: one measurement of a part differs in that from the next."]
    origins = table.origins
    return table_of_series(
        [*own, *tests, *absent],
        len(starts),
        series,
        [table.notations[place] for place in carried]
        + [table.notations[found.value]] * len([*tests, *absent]),
        table.style,
        line=lambda row: table.line(int(starts[row])),
        origins=origins and (lambda: origins()[starts]),
        warnings=[*table.warnings, *(warnings if dropped else ())],
        from_file=table.from_file,
        index=None if table.index is None else table.index[starts],
        declared=replace(
            declared,
            tests={name: 0 for name, is_score in zip(tests, numeric, strict=True) if is_score},
            bookkeeping=frozenset(verdicts),
        ),
    )


def _numbered(groups: Indices) -> tuple[Indices, Indices]:
    """The first row of each group, and each row's group, counted from 0."""
    is_first = groups == np.arange(len(groups))
    return np.flatnonzero(is_first), (np.cumsum(is_first) - 1)[groups]


def _refuse_gap(cells: Cells, places: Sequence[int], what: str) -> None:
    gaps = np.all([cells[place].is_null().to_numpy() for place in places], axis=0)
    if gaps.any():
        raise InvalidInput(
            f'Row {cells.table.line(int(gaps.argmax())):,} has no "{cells.table.names[places[0]]}"; '
            f"name the {what} in each row."
        )


def _tests(cells: Cells, found: Long) -> tuple[list[str], Indices]:
    """The tests' names, and each row's test. A number or a pin tells apart the tests that share a name."""
    _refuse_gap(cells, [found.test], "test")
    more = [place for place in cells.named(of_test_number) if place != found.test]
    # A step's number is no part of its name if it differs between parts, and tells no two rows of one apart.
    more = [
        place
        for place in more
        if cells.count(*found.part, found.test, place) >= 1.01 * cells.count(*found.part, found.test)
    ]
    starts, group_of = _numbered(cells.groups(found.test, *more))
    check_width(len(starts))
    written = [
        cells[place].gather(starts).cast(pl.String).fill_null("").to_list() for place in (*more, found.test)
    ]
    counts = Counter(map(canonical, written[-1]))
    spelt = column_names(
        [" ".join(row) if counts[canonical(row[-1])] > 1 else row[-1] for row in zip(*written, strict=True)]
    )
    first: dict[str, int] = {}
    same = np.array([first.setdefault(canonical(name), place) for place, name in enumerate(spelt)])
    return [spelt[place] for place in first.values()], _numbered(same)[1][group_of]


def _parts(cells: Cells, found: Long) -> Indices:
    if found.part:
        _refuse_gap(cells, [max(found.part, key=cells.count)], "part")
    return cells.groups(*found.part)


def _attempts(parts: Indices, tests: Indices) -> Indices:
    """Groups of rows, each one test of a part. A retest starts where one of the part's tests comes again.

    In a table that is sorted by test, a test's second result belongs to the second attempt instead.
    """
    frame = pl.DataFrame({"part": parts, "test": tests}).with_row_index()
    if pl.Series(parts * (tests.max() + 1) + tests).n_unique() == len(parts):
        return parts
    frame = frame.with_columns(turn=pl.col("index").cum_count().over("part", "test"))
    frame = frame.with_columns(attempt=pl.col("turn").cum_max().over("part"))
    frame = frame.with_columns(clash=pl.len().over("part", "test", "attempt") > 1)
    frame = frame.with_columns(
        attempt=pl.when(pl.col("clash").any().over("part")).then("turn").otherwise("attempt")
    )
    return (
        frame.select(pl.col("index").first().over("part", "attempt")).to_series().to_numpy().astype(np.intp)
    )


def _of_parts(
    cells: Cells, found: Long, places: Sequence[int], starts: Indices, row_of: Indices, test_of: Indices
) -> tuple[dict[int, pl.Series], list[str], list[str]]:
    """The columns that describe parts; the names of the verdicts among them; and the columns left out."""
    carried, verdicts, dropped = {}, [], []
    first_of_test = first_rows(test_of)
    for place in places:
        column, name = cells[place], cells.table.names[place]
        filled = np.flatnonzero(column.is_not_null().to_numpy())
        given = _first_among(filled, starts, row_of)
        if place in found.part or column.gather(given[row_of[filled]]).eq(column.gather(filled)).all():
            carried[place] = column.gather(given)
        elif is_verdict(cells.samples[place]) or names.of_bin_code(name):
            failed = np.flatnonzero(failing(cells.table.column_at(place)))
            carried[place] = column.gather(_first_among(failed, given, row_of))
            verdicts.append(name)
        elif not cells.follows(place, first_of_test):
            dropped.append(f'"{name}"')
    return carried, verdicts, dropped


def _first_among(rows: Indices, otherwise: Indices, row_of: Indices) -> Indices:
    """Each part's first measurement among these rows."""
    first = np.full(len(otherwise), len(row_of))
    np.minimum.at(first, row_of[rows], rows)
    return np.where(first < len(row_of), first, otherwise)
