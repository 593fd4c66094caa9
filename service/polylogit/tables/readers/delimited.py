"""CSV and its kin, whole or in pieces."""

import codecs
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice, pairwise
from pathlib import Path

import numpy as np
import polars as pl

from polylogit.core.arrays import Indices, Mask
from polylogit.errors import Choice, InvalidInput, Question
from polylogit.schemas.options import FileOptions
from polylogit.tables.notation import notations_of
from polylogit.tables.readers.grid import (
    Form,
    Grid,
    blank_rows,
    rows_named,
    sorted_rows,
    table_of_grid,
)
from polylogit.tables.readers.header import HEAD_ROWS, heading_of
from polylogit.tables.readers.margins.rows import MARGIN_ROWS
from polylogit.tables.readers.splitting import LF, QUOTE, grid_of, split_rows, too_many_cells, unquoted
from polylogit.tables.readers.text import as_utf8, check_is_table, delimiter_of, encoding_of
from polylogit.tables.readers.truncation import marked_if_cut
from polylogit.tables.series import Style
from polylogit.tables.table import Table, canonical, check_width, narrow, plural

HEAD_BYTES = 2**20
BLOCK_BYTES = 2**22
PIECE_CELLS = 10_000_000
# No cell is this long, so a quote that stays open for longer is a stray, such as an inch mark.
LONGEST_QUOTE = 2**20

# The decimal mark that goes with a delimiter.
_USUAL_DECIMAL = {",": ".", ";": ","}
_is_one_number = re.compile(r"[+\-−]?[0-9]+,[0-9]+(?:[eE][+-]?[0-9]+)?").fullmatch
_NUMBER = r"^\s*[+\-−]?[.,]?\d[\d.,eE+-]*\s*$"
_is_remark = re.compile(r"comment|note|remark", re.I).search
_BOMS = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
_CODE_UNITS = {"utf-16-le": "<u2", "utf-16-be": ">u2"}


@dataclass(frozen=True, slots=True)
class Dialect:
    """How a text file is written. `width` counts the empty cell after a closing delimiter too."""

    delimiter: str
    width: int
    first_line: int
    form: Form


def read(path: Path, options: FileOptions, max_bytes: int, expected: Sequence[str]) -> Table:
    raw = path.read_bytes()
    encoding = encoding_of(raw, options.encoding)
    data = as_utf8(raw, encoding)
    dialect = _dialect_of(data, options, expected, bom=encoding != "utf-8" or raw.startswith(codecs.BOM_UTF8))
    return _table(data, dialect, 1, expected, bottom=True)


def _dialect_of(data: bytes, options: FileOptions, expected: Sequence[str], bom: bool) -> Dialect:
    head = data[:HEAD_BYTES]
    if len(data) > HEAD_BYTES:
        head = head[: head.rfind(b"\n") + 1] or head
    text = head.decode(errors="ignore")
    check_is_table(text)
    delimiter = delimiter_of(text, options.delimiter)
    found = list(islice(split_rows(text, delimiter, 1, strict=False), HEAD_ROWS))
    check_width(max((len(cells) for _, cells in found), default=0))
    lines = [line for line, _ in found] + [text.count("\n") + 2]
    rows = [[narrow(cell).strip() for cell in cells] for _, cells in found]
    heading = heading_of(rows, options.header, expected)
    # A model of several features cannot be meant for one column.
    may_be_one_column = heading.header is None and len(heading.names) == 2 and len(expected) < 2
    if may_be_one_column and delimiter == "," and options.delimiter is None:
        first, last = lines[heading.start], lines[len(rows) - 1]
        if _has_decimal_commas(text.split("\n", last)[first - 1 : last], options.decimal):
            return _dialect_of(data, options.model_copy(update={"delimiter": ";"}), expected, bom)

    parts = [row for row in rows[heading.start :] if any(row)]
    usual = Counter(map(len, parts)).most_common(1)[0][0] if parts else 0
    width = max(usual, len(heading.names), 0 if heading.header is None else len(rows[heading.header]))
    if delimiter == " ":  # Between spaces, an empty cell leaves no trace, and all after it would shift.
        margin = {at: row if len(row) == width else row[:1] for at, row in heading.margin.items()}
        heading = replace(heading, margin=margin)
    columns = [[row[at] for row in parts if at < len(row)] for at in range(len(heading.names))]
    notations = notations_of(heading.names, columns, options.decimal, _USUAL_DECIMAL.get(delimiter))
    decimal = "," if any(notation.decimal == "," for notation in notations) else "."
    written = {".": ",", ",": ";"}[decimal] if delimiter == " " else delimiter
    form = Form(heading, notations, Style(written, decimal, bom), lines)
    return Dialect(delimiter, width, lines[heading.start], form)


def _has_decimal_commas(lines: Sequence[str], decimal: str | None) -> bool:
    """Whether rows such as 1,5 are one number each, and not two. Beside only 0 and 1, those are labels."""
    pairs = [line.strip() for line in lines if "," in line]
    if not pairs or not all(map(_is_one_number, pairs)):
        return False
    if decimal is None and {pair.partition(",")[2] for pair in pairs} != {"0", "1"}:
        text = (
            f"A row such as {pairs[0][:40]} could be one score or two. "
            'Say which is the decimal mark, with decimal="," for one or decimal="." for two.'
        )
        raise InvalidInput.asking(Question("decimal", text, (Choice("."), Choice(","))))
    return decimal == ","


def _table(data: bytes, dialect: Dialect, line: int, expected: Sequence[str], bottom: bool) -> Table:
    """The parts in a stretch of text that starts at this line of its file."""
    form, tail = dialect.form, data[-1000:]
    blank = tail[len(tail.rstrip(b" \n")) :].partition(b"\n")[2]
    if bottom and blank:  # Blank lines that end a file are no rows, unlike a row of delimiters.
        data = data[: -len(blank)]
    grid, widths = grid_of(data, line, max(0, dialect.first_line - line), dialect.delimiter, dialect.width)
    rows = sorted_rows(grid, form, expected, line == 1, bottom)
    parts, warnings = rows.parts, list(rows.warnings)
    columns = len(form.heading.names)
    if columns < dialect.width and (spilt := parts & ~blank_rows(grid.cells[:, columns:])).any():
        raise too_many_cells(int(grid.lines[spilt.argmax()]), dialect.width, columns)
    if widths is not None:
        warnings += _short_rows(grid, parts, widths, dialect, expected)
    if bottom and not data.endswith((b"\n", b'"', b" ", b"\t")) and parts[-1:].any():
        grid, told = marked_if_cut(
            grid, parts, data.endswith(dialect.delimiter.encode()), form.heading.names, expected
        )
        warnings += told
    return table_of_grid(grid, form, rows, warnings)


def _short_rows(
    grid: Grid, parts: Mask, widths: Indices, dialect: Dialect, expected: Sequence[str]
) -> list[str]:
    """A tester may end a row at its first failure, but a cell lost in the middle shifts all after it."""
    names = dialect.form.heading.names
    short = parts & (widths < len(names)) & (len(names) > 1)
    if not short.any():
        return []
    wanted = set(map(canonical, expected))
    last_wanted = max((at for at, name in enumerate(names) if canonical(name) in wanted), default=len(names))
    risky = short & (widths > 1) if dialect.delimiter == " " else short & (widths > last_wanted)
    if risky.any() and dialect.delimiter != " " and _lack_only_remarks(grid, parts, widths, risky, names):
        return []
    if risky.any():
        row = risky.argmax()
        raise InvalidInput(
            f"Row {grid.lines[row]} has {plural(widths[row], 'cell')} where the table has "
            f"{len(names):,} columns, so its scores may be in the wrong ones; "
            "give it a cell for each column, such as NA."
        )
    return [f"Too few cells in {rows_named(grid.lines[short].tolist())}; the last columns are read as gaps."]


def _lack_only_remarks(grid: Grid, parts: Mask, widths: Indices, short: Mask, names: Sequence[str]) -> bool:
    """Whether short rows lack only columns of text, so that no other number can have moved into a score."""
    narrowest = int(widths[short].min())
    cells = grid.cells[:, narrowest - 1 : len(names)].filter(parts)
    last, *lacking = cells.select(pl.all().str.contains(_NUMBER)).iter_columns()
    are_text = all(
        (numbers.count() or _is_remark(name)) and not numbers.any()
        for name, numbers in zip(names[narrowest:], lacking, strict=True)
    )
    return are_text and (last.filter(short[parts]).all() or not last.any())


def pieces(
    path: Path, options: FileOptions, rows_each: int, expected: Sequence[str] = ()
) -> list[Callable[[], Table]]:
    with path.open("rb") as file:
        start = file.read(4)
    # A piece has no byte-order mark of its own, so it must be told the order.
    encoding = options.encoding and encoding_of(b"", options.encoding)
    if encoding in (None, "utf-16"):
        encoding = _BOMS.get(start[:2], encoding and "utf-16-le")
    unit = np.dtype(_CODE_UNITS.get(encoding or "", "u1"))
    head_end, _ = next(_cuts(path, unit, 2 * HEAD_ROWS))
    head = _stretch(path, 0, head_end, encoding)
    dialect = _dialect_of(head, options, expected, bom=False)
    rows_each = min(rows_each, max(1000, PIECE_CELLS // dialect.width))

    # The first piece holds all that is above the parts, and the last all that is below them.
    *inner, (size, last_line) = _cuts(path, unit, rows_each)
    inner = [cut for cut in inner if dialect.first_line + MARGIN_ROWS <= cut[1] <= last_line - MARGIN_ROWS]
    return [
        partial(_piece, path, begin, end, encoding, dialect, line, expected, end == size)
        for (begin, line), (end, _) in pairwise([(0, 1), *inner, (size, last_line)])
    ]


def _piece(
    path: Path,
    begin: int,
    end: int,
    encoding: str | None,
    dialect: Dialect,
    line: int,
    expected: Sequence[str],
    bottom: bool,
) -> Table:
    return _table(_stretch(path, begin, end, encoding), dialect, line, expected, bottom)


def _stretch(path: Path, begin: int, end: int, encoding: str | None) -> bytes:
    with path.open("rb") as file:
        file.seek(begin)
        raw = file.read(end - begin)
    return as_utf8(raw, encoding_of(raw, encoding))


def _cuts(path: Path, unit: np.dtype[np.generic], rows_each: int) -> Iterator[tuple[int, int]]:
    """The byte and the line at which every so many rows start, and last those of the file's end."""
    offset = lines = rows = quotes = 0
    with path.open("rb") as file:
        while block := file.read(BLOCK_BYTES):
            codes = np.frombuffer(block, unit, len(block) // unit.itemsize)
            following = np.frombuffer(file.peek(2)[: unit.itemsize].ljust(unit.itemsize, b"\0"), unit)
            feeds = np.append(codes, following) == LF
            breaks = np.flatnonzero(feeds[:-1] | ((codes == ord("\r")) & ~feeds[1:]))
            ends = np.flatnonzero(unquoted(breaks, codes, quotes))
            if not len(ends) and len(codes) > LONGEST_QUOTE and len(breaks):
                quotes += 1
                ends = np.flatnonzero(unquoted(breaks, codes, quotes))
            for end in ends[rows_each - 1 - rows % rows_each :: rows_each].tolist():
                yield offset + (int(breaks[end]) + 1) * unit.itemsize, lines + end + 2
            offset, lines, rows = offset + len(block), lines + len(breaks), rows + len(ends)
            quotes += int(np.count_nonzero(codes == QUOTE))
    yield offset, lines + 1
