"""From a row for each measurement to a row for each test of a part."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np
import polars as pl

from polylogit.core.arrays import Indices, Mask
from polylogit.errors import InvalidInput
from polylogit.tables.roles import names
from polylogit.tables.roles.profile import NUMERIC_SHARE
from polylogit.tables.series import SeriesTable, column_names, table_of_series
from polylogit.tables.shapes.flags import failing, is_verdict
from polylogit.tables.shapes.long.cells import Cells, Groups
from polylogit.tables.shapes.long.detection import Long, long_format_of
from polylogit.tables.shapes.long.limits import declared_by
from polylogit.tables.shapes.long.names import of_test_number
from polylogit.tables.table import canonical, check_width, listing
from polylogit.tables.tally import repeats

# Beyond this, a table in which nearly all cells would be gaps is refused.
SPARSE_CELLS = 10_000_000


def widened(table: SeriesTable, shape: str | None, expected: Sequence[str]) -> SeriesTable:
    """The table with a row for each part, whichever shape it has."""
    cells = Cells(table)
    found = long_format_of(cells, shape, expected)
    return table if found is None else _pivoted(cells, found, expected)


def _pivoted(cells: Cells, found: Long, expected: Sequence[str]) -> SeriesTable:
    table = cells.table
    tests, by_test = _tests(cells, found)
    by_part = _attempts(cells, found, by_test)
    (starts, row_of), test_of = by_part, by_test.of_row
    if len(tests) * len(starts) > max(SPARSE_CELLS, 20 * table.rows):
        raise InvalidInput(
            f'Nearly every part lacks nearly every "{table.names[found.test]}"; check that column.'
        )
    order = np.argsort(test_of.astype(np.uint16), kind="stable")
    rows_of = np.split(order, np.cumsum(np.bincount(test_of))[:-1])
    values = cells[found.value]

    declared, used = declared_by(cells, found, tests, by_test)
    used += [found.test, found.value]
    others = [place for place in cells.places if place not in used]
    carried, verdicts, dropped = _of_parts(cells, found, others, by_part, by_test)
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

    numbers = table.column_at(found.value).numbers
    filled = np.maximum(1, np.bincount(test_of, ~np.isnan(numbers)))
    numeric = np.bincount(test_of, np.isfinite(numbers)) >= NUMERIC_SHARE * filled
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


def _refuse_gap(cells: Cells, place: int, what: str) -> None:
    if cells[place].has_nulls():
        line = cells.table.line(cells[place].is_null().arg_true()[0])
        raise InvalidInput(f'Row {line:,} has no "{cells.table.names[place]}"; name the {what} in each row.')


def _tests(cells: Cells, found: Long) -> tuple[list[str], Groups]:
    """The tests' names, and each row's test. A number or a pin tells apart the tests that share a name."""
    _refuse_gap(cells, found.test, "test")
    more = [place for place in cells.named(of_test_number) if place != found.test]
    # A step's number is no part of its name if it differs between parts, and tells no two rows of one apart.
    more = [
        place
        for place in more
        if cells.count(*found.part, found.test, place) >= 1.01 * cells.count(*found.part, found.test)
    ]
    starts, group_of = cells.groups(found.test, *more)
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
    return [spelt[place] for place in first.values()], Groups.of(same[group_of])


def _attempts(cells: Cells, found: Long, tests: Groups) -> Groups:
    """Groups of rows, each one test of a part. A retest starts where one of the part's tests comes again.

    In a table that is sorted by test, a test's second result belongs to the second attempt instead.
    """
    if found.part:
        _refuse_gap(cells, max(found.part, key=cells.count), "part")
    parts = cells.groups(*found.part)
    pairs = parts & tests
    if len(pairs.starts) == cells.table.rows:
        return parts
    turns = repeats(pairs.of_row)
    frame = pl.DataFrame({"part": parts.of_row, "turn": turns})
    attempts = frame.select(pl.col("turn").cum_max().over("part")).to_series().to_numpy()
    once = pairs & Groups.of(attempts)
    clashes = np.bincount(parts.of_row) > np.bincount(parts.of_row[once.starts])
    return parts & Groups.of(np.where(clashes[parts.of_row], turns, attempts))


def _of_parts(
    cells: Cells, found: Long, places: Sequence[int], parts: Groups, tests: Groups
) -> tuple[dict[int, pl.Series], list[str], list[str]]:
    """The columns that describe parts; the names of the verdicts among them; and the columns left out."""
    carried, verdicts, dropped = {}, [], []
    starts, row_of = parts
    for place in places:
        column, name = cells[place], cells.table.names[place]
        given = (
            _first_among(column.is_not_null().to_numpy(), starts, row_of) if column.has_nulls() else starts
        )
        if place in found.part or column.gather(given).gather(row_of).eq(column).all():
            carried[place] = column.gather(given)
        elif is_verdict(cells.profiles[place].sample) or names.of_bin_code(name):
            carried[place] = column.gather(_first_among(failing(cells.table.column_at(place)), given, row_of))
            verdicts.append(name)
        elif not cells.follows(place, tests):
            dropped.append(f'"{name}"')
    return carried, verdicts, dropped


def _first_among(among: Mask, otherwise: Indices, row_of: Indices) -> Indices:
    """Each part's first measurement among these rows."""
    first, rows = np.full(len(otherwise), len(row_of)), np.flatnonzero(among)
    np.minimum.at(first, row_of[rows], rows)
    return np.where(first < len(row_of), first, otherwise)
