"""Tables whose columns are polars series, which keep the cells as they came."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any
from unicodedata import normalize

import numpy as np
import polars as pl

from polylogit.core.arrays import GAP, UNREADABLE, Vector
from polylogit.tables.notation import MISSING, MISSING_NUMBER, Notation
from polylogit.tables.table import CODE, FULL_WIDTH, Column, Table, narrow
from polylogit.tables.units import AMBIGUOUS, with_unit

PADDING = " \t\r\n\0\u00a0\u200b\u202f\u3000\ufeff"


@dataclass(frozen=True, slots=True)
class Style:
    """How to write a CSV file so that it opens where the user's own file did."""

    delimiter: str = ","
    decimal: str = "."
    bom: bool = False


@dataclass(frozen=True, kw_only=True)
class SeriesTable(Table):
    """A table of a file or a frame. `series` gives a column's cells as they came, in its `notations`.

    `origins` gives each row's `file`, and its `row` in that file, where there are several files.
    """

    series: Callable[[int], pl.Series]
    notations: Sequence[Notation]
    style: Style
    origins: Callable[[], pl.DataFrame] | None = None

    def with_column(self, name: str, cells: pl.Series) -> "SeriesTable":
        """The table with one more column."""
        extra, last = table_of_series([name], self.rows, lambda _: cells), len(self.names)
        return replace(
            self,
            names=[*self.names, name],
            convert=lambda place: self.convert(place) if place < last else extra.convert(0),
            series=lambda place: self.series(place) if place < last else cells,
            notations=[*self.notations, Notation()],
            excerpt=None,
            matrix=None,
        )

    def with_constant(self, name: str, cell: str | None) -> "SeriesTable":
        return self.with_column(name, pl.repeat(cell, self.rows, dtype=pl.String, eager=True))


def table_of_series(
    names: Sequence[str],
    rows: int,
    series: Callable[[int], pl.Series],
    notations: Sequence[Notation] = (),
    style: Style | None = None,
    **fields: Any,
) -> SeriesTable:
    """A table that converts a series only when it is asked for. `fields` are those of `Table`."""
    notations = notations or [Notation()] * len(names)

    def read(place: int, cells: pl.Series) -> Column:
        notation = notations[place]
        column = _column_of(names[place], cells, notation)
        written = cells if cells.dtype in (pl.String, pl.Categorical) or cells.dtype.is_integer() else None
        spellings = partial(_spellings, cells, notation)
        return with_unit(replace(column, spellings=spellings, cells=written, decimal=notation.decimal))

    return SeriesTable(
        names,
        rows,
        lambda place: read(place, series(place)),
        excerpt=lambda place, some: read(place, series(place).gather(some)),
        mixed=True,
        series=series,
        notations=notations,
        style=style or Style(),
        **fields,
    )


def column_names(headers: Sequence[str]) -> list[str]:
    """Names without padding, and one for each column that has none."""
    return [
        normalize("NFC", " ".join(narrow(header).strip(PADDING).splitlines())) or f"unnamed_{place + 1}"
        for place, header in enumerate(headers)
    ]


def numbers_or_text(cells: pl.Series) -> pl.Series:
    """A series of any type as numbers or text."""
    if cells.dtype.is_numeric() or cells.dtype == pl.String:
        return cells
    if cells.dtype == pl.Duration:
        return cells.dt.total_seconds(fractional=True)
    if cells.dtype == pl.Binary:  # how Impala and older writers of Parquet store text
        with suppress(pl.exceptions.PolarsError):
            return cells.cast(pl.String)
    if cells.dtype.is_nested() or cells.dtype in (pl.Binary, pl.Object):
        return pl.select(pl.when(cells.is_not_null()).then(pl.lit("[…]"))).to_series()
    try:
        return cells.cast(pl.String)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
        # Such as a date past the calendar's end.
        return cells.to_physical().cast(pl.String)


def _column_of(name: str, cells: pl.Series, notation: Notation) -> Column:
    cells = numbers_or_text(cells)
    if cells.dtype != pl.String:
        return Column(name, cells.cast(pl.Float64).to_numpy())
    numbers = _simple_numbers(cells, notation)
    others = ~np.isfinite(numbers)
    if np.count_nonzero(others) == cells.null_count():
        return Column(name, numbers)

    # The rest is read once for each distinct text, since labels and categories have only a few.
    rest = (cells if others.all() else cells.filter(others)).fill_null("")
    distinct = rest.unique().sort()
    index = rest.cast(pl.Enum(distinct)).to_physical().to_numpy().astype(np.intp)
    values, words, codes = _read_texts(distinct, notation, among_numbers=len(rest) < len(cells))
    if len(rest) == len(cells):
        return Column(name, values[index], words, codes[index] if words else None)
    numbers[others] = values[index]
    all_codes = np.full(len(cells), -1, np.int32)
    all_codes[others] = codes[index]
    return Column(name, numbers, words, all_codes if words else None)


def _spellings(cells: pl.Series, notation: Notation) -> dict[int, str]:
    if cells.dtype.is_numeric() and not cells.dtype.is_integer():
        return {}
    texts = with_point(_bare(numbers_or_text(cells).cast(pl.String)), notation)
    rows = texts.str.contains(f"^{CODE}$").arg_true()
    return dict(zip(rows.to_list(), texts.gather(rows).to_list(), strict=True))


def _bare(texts: pl.Series) -> pl.Series:
    """Without padding, and with full-width characters in their plain forms."""
    if texts.str.contains("[\uff01-\uff5e\u3000]").any():
        texts = texts.str.replace_many(FULL_WIDTH)
    return texts.str.strip_chars(PADDING)


def with_point(texts: pl.Series, notation: Notation) -> pl.Series:
    return texts.str.replace_many({",": ".", ".": ","}) if notation.decimal == "," else texts


def _simple_numbers(cells: pl.Series, notation: Notation) -> Vector:
    """The cells that are simply numbers, at the parser's own speed; NaN or infinite elsewhere."""
    if any(cell and cell != cell.strip() for cell in cells.head(10)):
        cells = cells.str.strip_chars()
    return with_point(cells, notation).cast(pl.Float64, strict=False).to_numpy(writable=True)


def _read_texts(texts: pl.Series, notation: Notation, among_numbers: bool) -> tuple[Vector, list[str], Any]:
    """Each text's number, the words among the texts, and each text's index among those words."""
    texts = _bare(texts).str.normalize("NFC")
    numbers = _dressed_numbers(texts, notation)
    lower = texts.str.to_lowercase()
    numeric = np.isfinite(numbers)
    worded = ~numeric & ~lower.is_in(MISSING).to_numpy()
    if (among_numbers or numeric.any()) and lower.filter(worded).is_in(MISSING_NUMBER).all():
        worded[:] = False
    spelt = lower.zip_with(lower.is_in(["true", "false"]), texts).filter(worded)
    codes = np.where(worded, np.cumsum(worded) - 1, -1).astype(np.int32)
    return np.where(numeric, numbers, np.where(worded, UNREADABLE, GAP)), spelt.to_list(), codes


def _dressed_numbers(texts: pl.Series, notation: Notation) -> Vector:
    """Numbers with a typographic minus or with grouped thousands."""
    texts = with_point(texts.str.replace("−", "-", literal=True), notation)
    grouped = texts.str.contains(r"^[+-]?[1-9][0-9]{0,2}(?:[,'’\s][0-9]{3})+(?:\.[0-9]*)?$")
    if not notation.grouped:
        grouped &= ~texts.str.contains(f"^{AMBIGUOUS}$")
    texts = texts.str.replace_all(r"[,'’\s]", "").zip_with(grouped, texts)
    if notation.decimal == ",":  # 1.5 among decimal commas can mean only one thing
        clear = ~texts.str.contains(f"^{AMBIGUOUS}$")
        texts = texts.str.replace(",", ".", literal=True).zip_with(clear, texts)
    return texts.cast(pl.Float64, strict=False).to_numpy()
