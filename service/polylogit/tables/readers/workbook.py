"""One sheet of an xlsx workbook."""

import io
import re
import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import fastexcel
import numpy as np
import polars as pl

from polylogit.errors import Choice, InvalidInput, Question, TooLarge, UnsupportedType
from polylogit.schemas.options import FileOptions
from polylogit.tables.notation import Notation, looks_numeric, notations_of
from polylogit.tables.readers.grid import Form, Grid, blank_rows, head_warnings, parts_of, table_of_grid
from polylogit.tables.readers.header import HEAD_ROWS, layout_of
from polylogit.tables.readers.text import KINDS
from polylogit.tables.series import Style, column_names
from polylogit.tables.table import Table, fold, listing, positional_names

# The reader lays out the whole rectangle of a sheet's cells, at this much for each.
CELL_BYTES = 32

_COLUMN = re.compile(rb"""\sr\s*=\s*["']([A-Za-z]{1,9})\d""")
_ROW = re.compile(rb"""\sr\s*=\s*["'][A-Za-z]*(\d{1,12})""")
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    RuntimeError,
    ValueError,
    OSError,
    fastexcel.FastExcelError,
)


def read_workbook(path: Path, options: FileOptions, max_bytes: int, expected: Sequence[str]) -> Table:
    try:
        book = fastexcel.read_excel(_unpacked(path, max_bytes))
        sheet = _choose_sheet(book, options.sheet, expected)
        cells = _cells(book, sheet)
        typed = _typed_columns(book, sheet, cells)
    except InvalidInput:
        raise
    except _DAMAGE:
        raise InvalidInput("The workbook is damaged or cut short; save it again as xlsx or CSV.") from None

    rows = _head(cells)
    layout = layout_of(rows, options.header, expected)
    body = cells[layout.start :]
    width = max([len(layout.names)] + [at + 1 for at in range(body.width) if body[:, at].count()])
    more = positional_names(width) if layout.header is None else column_names([""] * width)
    layout = replace(layout, names=layout.names + more[len(layout.names) :])

    # Only numbers that were typed as text have a notation to find.
    texts = [[] if typed[at] else [row[at] for row in rows[layout.start :]] for at in range(width)]
    found = notations_of(layout.names, texts, options.decimal, ".")
    notations = tuple(Notation() if typed[at] else found[at] for at in range(width))
    style = Style(bom=not "".join(layout.names).isascii())
    form = Form(layout, notations, style, head_warnings(layout, range(1, len(rows) + 1)))
    grid = Grid(body[:, :width], np.arange(body.height) + layout.start + 1)
    parts, warnings = parts_of(grid, form, expected)
    return table_of_grid(grid, form, parts, [*form.warnings, *warnings])


def _unpacked(path: Path, max_bytes: int) -> bytes:
    """The workbook with errors such as #DIV/0! as text, since the reader would make gaps of them."""
    out = io.BytesIO()
    with zipfile.ZipFile(path) as archive, zipfile.ZipFile(out, "w") as copy:
        if "xl/workbook.xml" not in archive.namelist():
            raise UnsupportedType(
                f"The file is an archive or a document of another kind; save the table as {KINDS}."
            )
        if sum(member.file_size for member in archive.infolist()) > max_bytes:
            raise TooLarge(
                f"The workbook unpacks to over {max_bytes:,} bytes; save the sheet as CSV or Parquet."
            )
        for name in dict.fromkeys(archive.namelist()):
            if b"sheetData" in (xml := _member(archive, name)):
                _check_extent(*_extent(xml), max_bytes)
                xml = xml.replace(b' t="e"', b' t="str"')
            copy.writestr(name, xml)
    return out.getvalue()


def _member(archive: zipfile.ZipFile, name: str) -> bytes:
    """No more than its declared size is unpacked, which zipfile sees to only for deflate and when asked."""
    member = archive.getinfo(name)
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise zipfile.BadZipFile
    with archive.open(member) as file:
        return file.read(member.file_size + 1)


def _check_extent(rows: int, columns: int, max_bytes: int) -> None:
    if rows * columns * CELL_BYTES > max_bytes:
        raise TooLarge(
            f"A sheet spans {rows:,} rows and {columns:,} columns, which unpack to over {max_bytes:,} bytes; "
            "delete any stray cell far from the table, or save the sheet as CSV."
        )


def _extent(xml: bytes) -> tuple[int, int]:
    """The last row and column of a sheet, from its cells: the size that it declares may be wrong."""
    rows = max(map(int, set(_ROW.findall(xml))), default=0)
    letters = max(set(_COLUMN.findall(xml)), key=lambda name: (len(name), name.upper()), default=b"")
    columns = sum((letter - ord("A") + 1) * 26**at for at, letter in enumerate(letters.upper()[::-1]))
    # Cells and rows need not say where they are.
    written = xml.split(b"</row>")
    return max(rows, len(written) - 1), max(columns, *(row.count(b"</c>") for row in written))


def _choose_sheet(book: fastexcel.ExcelReader, wanted: str | None, expected: Sequence[str]) -> str:
    names = book.sheet_names
    if wanted is not None:
        likely = [name for name in names if fold(name) == fold(wanted)]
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
        if expected and any(set(map(fold, expected)) <= set(map(fold, row)) for row in rows):
            naming.append(name)
        if sum(any(map(looks_numeric, row)) for row in rows) > 1:
            numeric.append(name)
    return naming or numeric


def _head(cells: pl.DataFrame) -> list[list[str]]:
    blank = int(blank_rows(cells).argmin()) if cells.height else 0
    return [[(cell or "").strip() for cell in row] for row in cells.head(blank + HEAD_ROWS).iter_rows()]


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
