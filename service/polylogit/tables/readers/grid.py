"""From the text cells below a header to a table of parts: rows that are not parts are skipped, and told."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from polylogit.core.arrays import Indices, Mask
from polylogit.tables.notation import Notation
from polylogit.tables.readers.header import Heading
from polylogit.tables.readers.joins import repeated_headers
from polylogit.tables.series import Style, table_of_series
from polylogit.tables.table import Table, canonical, listing

# Limits above the parts, or totals below them, take no more rows than this.
MARGIN_ROWS = 20

_is_summary = re.compile(
    r"(?:(?:grand |sub)?totals?|sum(?:me)?|gesamt|mean|average|avg|median|min(?:imum)?|max(?:imum)?|count"
    r"|yield|st(?:d|d?\.? ?dev)|sigma|cpk?|[lu][st]l|nominal"
    r"|(?:(?:lo|low|lower|hi|high|upper)[ _]?)?(?:limit|spec)s?)"
    r"(?: ?\(.*\))?:?",
    re.I,
).fullmatch
_is_note = re.compile(
    r"[^\w]+|#\s.*|end|eof|.*[^\W\d]{2}:? [^\W\d]{2}.*|[^\W\d]+: .*|\d+ (?:rows|records)", re.I
).fullmatch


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


def parts_of(
    grid: Grid, form: Form, expected: Sequence[str], top: bool = True, bottom: bool = True
) -> tuple[Mask, list[str]]:
    """Which rows are parts, and a warning for each kind that is not. A grid may be a file's middle."""
    cells = grid.cells
    parts = ~blank_rows(cells)
    filled = range(len(parts)) if parts.all() else np.flatnonzero(parts)
    if expected and cells.width == 1 and len(filled):  # an empty line is how one column shows a gap
        parts[filled[0] : filled[-1]] = True
    skipped = {
        "empty": np.flatnonzero(~parts).tolist(),
        "the header again": repeated_headers(cells, grid.lines, form.heading),
    }
    margins = _margin(cells, filled[:MARGIN_ROWS], notes=False) if top else []
    # In a column of scores to judge, a lone "no contact" is a part and not a note.
    notes = canonical(form.heading.names[0]) not in map(canonical, expected)
    margins += _margin(cells, filled[::-1][:MARGIN_ROWS], notes) if bottom else []
    skipped["totals, limits or notes"] = sorted(set(margins))
    above = {"above the table": form.heading.titles, "of units": form.heading.units} if top else {}
    warnings = [
        f"Skipped {rows_named([form.lines[at] for at in rows])} {why}." for why, rows in above.items() if rows
    ]
    for why, rows in skipped.items():
        if rows:
            parts[rows] = False
            warnings.append(f"Skipped {rows_named(grid.lines[rows].tolist())} ({why}).")
    return parts, warnings


def table_of_grid(grid: Grid, form: Form, parts: Mask, warnings: Sequence[str]) -> Table:
    cells, lines = (grid.cells, grid.lines) if parts.all() else (grid.cells.filter(parts), grid.lines[parts])
    return table_of_series(
        form.heading.names,
        cells.height,
        cells.to_series,
        form.notations,
        form.style,
        named=form.heading.header is not None,
        line=lambda row: int(lines[row]),
        warnings=tuple(warnings),
    )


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


def _margin(cells: pl.DataFrame, rows: Indices | range, notes: bool) -> list[int]:
    """The leading run of these rows that are totals, limits or notes."""
    found = []
    for row in map(int, rows):
        filled = [(at, cell.strip()) for at, cell in enumerate(cells.row(row)) if cell and cell.strip()]
        place, text = filled[0] if filled else (0, "-")
        column = cells.to_series(place)
        if notes and len(filled) == 1 < cells.width and place == 0 and _is_note(text[:200]):
            if _is_note((column[0] or "")[:200].strip()):
                break  # parts are named like this here
        elif not _is_summary(text) or not _stands_out(column, row):
            break
        found.append(row)
    return found


def _stands_out(column: pl.Series, row: int) -> bool:
    """Whether a word such as "max" is alone in a column of numbers or serials, and so is not a category."""
    others = [cell for cell in column.slice(max(0, row - 50), 100) if cell and not _is_summary(cell.strip())]
    if (column == column[row]).sum() > 1 or not others:
        return False
    return "total" in column[row].lower() or any(char.isdigit() for cell in others for char in cell)
