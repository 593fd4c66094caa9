"""From the text cells below a header to a table of parts: rows that are not parts are skipped, and told."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
import polars as pl

from polylogit.core.arrays import Indices, Mask
from polylogit.tables.notation import Notation
from polylogit.tables.readers.header import Heading
from polylogit.tables.readers.joins import repeated_headers
from polylogit.tables.readers.margins.captions import (
    end_named,
    is_known,
    is_note,
    is_unit,
    is_word,
    may_be_extreme,
)
from polylogit.tables.readers.margins.limits import declared_by
from polylogit.tables.readers.margins.rows import (
    MARGIN_ROWS,
    TYPICAL_PARTS,
    Parts,
    Row,
    caption_of,
    places_of,
)
from polylogit.tables.series import Style, table_of_series
from polylogit.tables.table import Table, canonical, listing, narrow


@dataclass(frozen=True, slots=True)
class Form:
    """What a file's first rows settle for all of it, and those rows' numbers in the user's editor."""

    heading: Heading
    notations: tuple[Notation, ...]
    style: Style
    lines: Sequence[int]


@dataclass(frozen=True, slots=True)
class Grid:
    """Text cells, with each row's number in the user's editor."""

    cells: pl.DataFrame
    lines: Indices


def rows_named(lines: Sequence[int]) -> str:
    return f"row{'s' if len(lines) > 1 else ''} {listing([str(line) for line in lines], 5)}"


@dataclass(frozen=True, slots=True)
class Sorted:
    """Which rows are parts, a warning for each kind that is not, and the kinds that describe the columns."""

    parts: Mask
    warnings: list[str]
    margin: list[list[Row]]


def sorted_rows(
    grid: Grid, form: Form, expected: Sequence[str], top: bool = True, bottom: bool = True
) -> Sorted:
    """A grid may be a file's middle."""
    cells, heading = grid.cells, form.heading
    parts = ~blank_rows(cells)
    filled = range(len(parts)) if parts.all() else np.flatnonzero(parts)
    if expected and cells.width == 1 and len(filled):  # an empty line is how one column shows a gap
        parts[filled[0] : filled[-1]] = True
    headers = repeated_headers(cells, grid.lines, heading)
    again = {at: _repeats_of(at, cells, heading, headers) for at in heading.margin}
    first = _totals(cells, filled[:MARGIN_ROWS], notes=False) if top else []
    last = _footer(cells, filled[::-1], heading, expected) if bottom else []
    skipped = {
        "empty": np.flatnonzero(~parts).tolist(),
        "the header again": headers,
        "totals, limits or notes": sorted({*first, *last, *chain(*again.values())} - set(headers)),
    }
    above = {"above the table": heading.titles, _described(heading): list(heading.margin)} if top else {}
    warnings = [
        f"Skipped {rows_named([form.lines[at] for at in rows])} {why}." for why, rows in above.items() if rows
    ]
    for why, rows in skipped.items():
        if rows:
            parts[rows] = False
            warnings.append(f"Skipped {rows_named(grid.lines[rows].tolist())} ({why}).")
    margin = [[row, *_rows(cells, again[at])] for at, row in heading.margin.items()]
    # Below the parts, only a caption tells a limit from a statistic.
    ends = [(caption_of(row)[1], row) for row in _rows(cells, last)]
    margin += [[row] for caption, row in ends if end_named(caption) and not may_be_extreme(caption)]
    return Sorted(parts, warnings, margin)


def table_of_grid(grid: Grid, form: Form, rows: Sorted, warnings: Sequence[str]) -> Table:
    parts = rows.parts
    cells, lines = (grid.cells, grid.lines) if parts.all() else (grid.cells.filter(parts), grid.lines[parts])
    table = table_of_series(
        form.heading.names,
        cells.height,
        cells.to_series,
        form.notations,
        form.style,
        named=form.heading.header is not None,
        line=lambda row: int(lines[row]),
        warnings=tuple(warnings),
    )
    return replace(table, declared=declared_by(rows.margin, table))


def _rows(cells: pl.DataFrame, rows: Sequence[int] | Indices) -> list[Row]:
    some = cells[list(map(int, rows))].iter_rows() if len(rows) else ()
    return [[narrow(cell or "").strip() for cell in row] for row in some]


def _described(heading: Heading) -> str:
    has_numbers = any(
        cell[:1].isdigit() or cell[1:2].isdigit() for row in heading.margin.values() for cell in row
    )
    return "of limits, units or conditions" if has_numbers else "of units"


def _repeats_of(at: int, cells: pl.DataFrame, heading: Heading, headers: Sequence[int]) -> list[int]:
    """Where joined exports have a row of the margin again: by its caption, or as far from their headers."""
    place, caption = caption_of(heading.margin[at])
    if (
        caption
        and not any(heading.margin[at][:place])
        and place < cells.width
        and (is_known(caption) or not is_unit(caption))
    ):
        return (cells.to_series(place).str.strip_chars() == caption).arg_true().to_list()
    rows = [row for header in headers if 0 <= (row := header + at - (heading.header or 0)) < cells.height]
    shape = _shape(heading.margin[at])
    return [row for row, found in zip(rows, _rows(cells, rows), strict=True) if _shape(found) == shape]


def _shape(row: Row) -> dict[int, bool]:
    return {at: is_word(cell) for at, cell in enumerate(row) if cell}


def _footer(
    cells: pl.DataFrame, rows: Indices | range, heading: Heading, expected: Sequence[str]
) -> list[int]:
    """The totals, limits and notes among these rows, which lead up from the last."""
    # In a column of scores to judge, a lone "no contact" is a part and not a note.
    notes = canonical(heading.names[0]) not in map(canonical, expected)
    found = _totals(cells, rows[:MARGIN_ROWS], notes)
    rest = rows[len(found) : len(found) + 2 * TYPICAL_PARTS]
    texts = _rows(cells, rest)
    unlike = Parts(texts, places_of(heading.names, expected)).margin(texts)
    return found + list(map(int, rest[:unlike]))


def blank_rows(cells: pl.DataFrame) -> Mask:
    """Each column looks only at the rows that are blank so far, which after the first are few."""
    rows = None
    for column in cells.iter_columns():
        some = column if rows is None else column.gather(rows)
        found = np.flatnonzero((some < "!").fill_null(True).to_numpy())  # empty, or starts with a space
        if len(found):
            found = found[(some.gather(found).str.strip_chars() == "").fill_null(True).to_numpy()]
        rows = found if rows is None else rows[found]
        if not len(rows):
            break
    blank = np.zeros(cells.height, np.bool_)
    blank[slice(None) if rows is None else rows] = True
    return blank


def _totals(cells: pl.DataFrame, rows: Indices | range, notes: bool) -> list[int]:
    """The leading run of these rows that are totals, limits or notes."""
    found = []
    for row in map(int, rows):
        filled = [(at, cell.strip()) for at, cell in enumerate(cells.row(row)) if cell and cell.strip()]
        place, text = filled[0] if filled else (0, "-")
        column = cells.to_series(place)
        if notes and len(filled) == 1 < cells.width and place == 0 and is_note(text[:200]):
            if is_note((column[0] or "")[:200].strip()):
                break  # parts are named like this here
        elif not is_known(text) or not _stands_out(column, row):
            break
        found.append(row)
    return found


def _stands_out(column: pl.Series, row: int) -> bool:
    """Whether a word such as "max" is alone in a column of numbers or serials, and so is not a category."""
    others = [cell for cell in column.slice(max(0, row - 50), 100) if cell and not is_known(cell.strip())]
    if (column == column[row]).sum() > 1 or not others:
        return False
    return "total" in column[row].lower() or any(char.isdigit() for cell in others for char in cell)
