"""Splitting delimited text into rows of cells, without losing a row or shifting a cell."""

import csv
import io
import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from polylogit.core.arrays import Indices
from polylogit.errors import InvalidInput, TooLarge
from polylogit.tables.readers.grid import Grid
from polylogit.tables.table import plural

QUOTE, LF = ord('"'), ord("\n")
# Short rows are padded to the header's width; past this many cells, that is no longer a table.
MOST_PADDING = 10_000_000


def split_rows(
    text: str, delimiter: str, first_line: int, strict: bool = True
) -> Iterator[tuple[int, list[str]]]:
    """Each row with its first line. Slow, but it takes padding and inch marks, and can name a bad row."""
    if delimiter == " ":
        text = re.sub(r"(?m)^(?: *# | +)|(?<! ) +$", "", text.replace("\t", " "))
    elif '" ' in text:
        text = re.sub(rf'(?m)" +(?={re.escape(delimiter)}|$)', '"', text)
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=strict)
    line = first_line
    try:
        for cells in reader:
            yield line, cells
            line = first_line + reader.line_num
    except csv.Error as error:
        if "field limit" not in str(error):
            raise _stray_quote(line) from None
        runs_on = first_line + reader.line_num > line + 1
        raise InvalidInput(
            f"Row {line} has a cell of over {csv.field_size_limit():,} characters; shorten it"
            + (', or close the quote (") that it opens.' if runs_on else ".")
        ) from None


def grid_of(data: bytes, line: int, skip: int, delimiter: str, width: int) -> tuple[Grid, Indices | None]:
    """The rows of UTF-8 text that starts at `line`, after `skip` lines; and their widths, if those differ."""
    if data.startswith(b"x^"):  # polars would take this for the mark of zlib, and try to unpack it
        data, line, skip = b"\n" + data, line - 1, skip + 1
    start, first_line = 0, line + skip
    for _ in range(skip):
        start = data.find(b"\n", start) + 1 or len(data)
    codes = np.frombuffer(data, np.uint8)[start:]
    count = data.count(b"\n", start, -1) + (start < len(data))
    if count * width > len(data) + MOST_PADDING:
        raise TooLarge(f"Most rows have far fewer than the header's {width:,} cells; export the file again.")
    schema = {str(place): pl.String for place in range(width)}
    padded_quotes = b'"' in data and data.find(f'{delimiter} "'.encode(), start) >= 0
    if delimiter == " " or padded_quotes or not count:
        return _slowly(data[start:], delimiter, schema, first_line)
    try:
        cells = pl.read_csv(
            data,
            skip_lines=skip,
            has_header=False,
            separator=delimiter,
            schema=schema,
            missing_columns="insert",
        )
    except pl.exceptions.PolarsError:
        return _slowly(data[start:], delimiter, schema, first_line)
    if cells.height == count and not cells.to_series(width - 1).has_nulls():
        return Grid(cells, np.arange(first_line, first_line + count)), None
    lines, widths = _shape(codes, delimiter)
    if len(lines) != cells.height or (widths > width).any():
        return _slowly(data[start:], delimiter, schema, first_line)
    grid = Grid(cells, lines + first_line)
    if cells.height < count:
        _check_no_rows_are_swallowed(grid, delimiter)
    return grid, widths


def unquoted(places: Indices, codes: NDArray[Any], quotes_before: int = 0) -> NDArray[np.bool_]:
    """Which of these places in a text lie outside quotes."""
    quotes = np.searchsorted(np.flatnonzero(codes == QUOTE), places) + quotes_before
    return np.asarray(quotes % 2 == 0)


def _shape(codes: NDArray[np.uint8], delimiter: str) -> tuple[Indices, Indices]:
    """Each row's first line, counted from 0, and its number of cells."""
    breaks = np.flatnonzero(codes == LF)
    if codes[-1] != LF:
        breaks = np.append(breaks, len(codes))
    ends = np.flatnonzero(unquoted(breaks, codes))
    marks = np.flatnonzero(codes == ord(delimiter))
    before = np.searchsorted(marks[unquoted(marks, codes)], breaks[ends])
    return np.append(0, ends + 1)[:-1], np.diff(before, prepend=0) + 1


def _slowly(data: bytes, delimiter: str, schema: dict[str, Any], first_line: int) -> tuple[Grid, Indices]:
    width = len(schema)
    lines, widths, rows = [], [], []
    for line, cells in split_rows(data.decode(), delimiter, first_line):
        if len(cells) > width and any(map(str.strip, cells)):
            raise too_many_cells(line, len(cells), width)
        lines.append(line)
        widths.append(len(cells))
        rows.append([cell or None for cell in cells[:width]] + [None] * (width - len(cells)))
    grid = Grid(pl.DataFrame(rows, schema, orient="row"), np.array(lines, np.intp))
    _check_no_rows_are_swallowed(grid, delimiter)
    return grid, np.array(widths, np.intp)


def _check_no_rows_are_swallowed(grid: Grid, delimiter: str) -> None:
    """Two stray quotes, such as ditto marks, make one valid cell of all the rows between them."""
    mark = f"\\x{ord(delimiter):02x}"
    cell = pl.all()
    swallowed = (
        cell.str.contains("\n", literal=True)
        & (cell.str.count_matches(mark) >= grid.cells.width - 1)
        & cell.str.contains(rf"{mark}[+-]?[0-9.]+(?:{mark}|\n)|\n[+-]?[0-9.]+{mark}")
    )
    rows = grid.cells.select(pl.any_horizontal(swallowed)).to_series().arg_true()
    if len(rows) and delimiter != " ":
        raise _stray_quote(int(grid.lines[rows[0]]))


def too_many_cells(line: int, cells: int, width: int) -> InvalidInput:
    return InvalidInput(
        f"Row {line} has {cells:,} cells where the table has {plural(width, 'column')}; "
        "name every column, put quotes around a cell that holds the delimiter, or give the right delimiter."
    )


def _stray_quote(line: int) -> InvalidInput:
    return InvalidInput(
        f'Row {line} opens a quote (") that does not close at the end of its cell; close or remove it.'
    )
