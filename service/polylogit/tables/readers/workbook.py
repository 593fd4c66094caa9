"""One sheet of an xlsx workbook."""

import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from xml.etree.ElementTree import ParseError

import fastexcel
import numpy as np
import polars as pl

from polylogit.errors import Choice, InvalidInput, Question
from polylogit.schemas.options import FileOptions
from polylogit.tables.notation import Notation, looks_numeric, notations_of
from polylogit.tables.readers.grid import Form, Grid, blank_rows, sorted_rows, table_of_grid
from polylogit.tables.readers.header import HEAD_ROWS, heading_of
from polylogit.tables.readers.xlsx_archive import repacked
from polylogit.tables.series import Style, column_names
from polylogit.tables.table import Table, canonical, listing, narrow, positional_names

_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OSError, ParseError)


def read(path: Path, options: FileOptions, max_bytes: int, expected: Sequence[str]) -> Table:
    try:
        content, told = repacked(path, max_bytes)
        book = fastexcel.read_excel(content)
        sheet = _choose_sheet(book, options.sheet, expected)
        cells = _cells(book, sheet)
        typed = _typed_columns(book, sheet, cells)
    except InvalidInput:
        raise
    except (*_DAMAGE, fastexcel.FastExcelError):
        raise InvalidInput("The workbook is damaged or cut short; save it again as xlsx or CSV.") from None

    rows = _head(cells)
    heading = heading_of(rows, options.header, expected)
    body = cells[heading.start :]
    width = max([len(heading.names)] + [at + 1 for at in range(body.width) if body[:, at].count()])
    more = positional_names(width) if heading.header is None else column_names([""] * width)
    heading = replace(heading, names=heading.names + more[len(heading.names) :])

    # Only numbers that were typed as text have a notation to find.
    texts = [[] if typed[at] else [row[at] for row in rows[heading.start :]] for at in range(width)]
    found = notations_of(heading.names, texts, options.decimal, ".")
    notations = tuple(Notation() if typed[at] else found[at] for at in range(width))
    style = Style(bom=not "".join(heading.names).isascii())
    form = Form(heading, notations, style, range(1, len(rows) + 1))
    grid = Grid(body[:, :width], np.arange(body.height) + heading.start + 1)
    body_rows = sorted_rows(grid, form, expected)
    return table_of_grid(grid, form, body_rows, [*told, *body_rows.warnings])


def _choose_sheet(book: fastexcel.ExcelReader, wanted: str | None, expected: Sequence[str]) -> str:
    names = book.sheet_names
    if wanted is not None:
        likely = [name for name in names if canonical(name) == canonical(wanted)]
        problem = f'There is no sheet "{wanted[:40]}"'
    elif len(names) == 1:
        likely = names
    else:
        names = likely = _sheets_of_scores(book, expected) or names[:1]
        problem = "Several sheets hold tables"
    if len(likely) == 1:
        return likely[0]
    if not names:
        raise InvalidInput("The workbook has no sheets; save it again.")
    text = (
        f"{problem}. Say which to read, for example sheet={names[0]}; the choices are {listing(names, 20)}."
    )
    raise InvalidInput.asking(Question("sheet", text, tuple(map(Choice, names))))


def _sheets_of_scores(book: fastexcel.ExcelReader, expected: Sequence[str]) -> list[str]:
    """The visible sheets that name the expected columns, or else those with rows of numbers."""
    naming, numeric = [], []
    for name in book.sheet_names:
        sheet = book.load_sheet(name, header_row=None, n_rows=HEAD_ROWS, dtypes="string")
        rows = _head(sheet.to_polars()) if sheet.visible == "visible" else []
        if expected and any(set(map(canonical, expected)) <= set(map(canonical, row)) for row in rows):
            naming.append(name)
        if sum(any(map(looks_numeric, row)) for row in rows) > 1:
            numeric.append(name)
    return naming or numeric


def _head(cells: pl.DataFrame) -> list[list[str]]:
    blank = int(blank_rows(cells).argmin()) if cells.height else 0
    return [[narrow(cell or "").strip() for cell in row] for row in cells.head(blank + HEAD_ROWS).iter_rows()]


def _cells(book: fastexcel.ExcelReader, name: str) -> pl.DataFrame:
    """Every cell as text, from the sheet's first row."""
    texts, numbers = (
        book.load_sheet(name, header_row=None, skip_rows=0, dtypes=kind).to_polars()
        for kind in ("string", "float")
    )
    columns = []
    for text, number in zip(texts.iter_columns(), numbers.iter_columns(), strict=True):
        # As text, the reader rounds a number to nine places, which would turn picoamperes into 0.
        rounded = (text.cast(pl.Float64, strict=False) != number).fill_null(False)
        columns.append(number.cast(pl.String).zip_with(rounded, text))
    return pl.DataFrame(columns)


def _typed_columns(book: fastexcel.ExcelReader, name: str, cells: pl.DataFrame) -> list[bool]:
    """Which columns have real numbers, whose decimal mark is a point whatever the sheet shows."""
    if not any("," in cell and looks_numeric(cell) for row in _head(cells) for cell in row):
        return [True] * cells.width
    # Asked for booleans, the reader gives one for each number and none for text.
    numbers = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="boolean").to_polars()
    return [
        bool((number.is_not_null() & text.str.contains(".", literal=True)).any())
        for number, text in zip(numbers.iter_columns(), cells.iter_columns(), strict=True)
    ]
