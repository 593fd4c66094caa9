"""The user's table as CSV again, with the decisions beside it."""

import io
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from polylogit.tables.series import SeriesTable, Style, numbers_or_text
from polylogit.tables.table import Column, Table, canonical
from polylogit.tables.tally import sample

_FORMULA = r"^\s*[=+@-]|^[\t\r]"
_HARMLESS = r"^\s*(?:-*|[+-][0-9.,'\s]*(?:[eE][+-]?[0-9]+)?%?)\s*$"


def decided_csv(table: Table, answers: Mapping[str, Any]) -> bytes:
    """The columns as they came, then the answers: each a Column, an array, or one text for all rows."""
    style = table.style if isinstance(table, SeriesTable) else Style()
    if isinstance(table, SeriesTable) and table.origins:
        files, lines = table.origins().get_columns()
        answers = {**answers, "file": _as_text(files), "row": lines}
    columns = [_as_it_came(table, place) for place in range(len(table.names))]
    columns += [_of_answer(answer, table.rows) for answer in answers.values()]
    headers = _as_text(pl.Series([*_renamed(table.names, list(answers)), *answers], dtype=pl.String))

    out = io.BytesIO()
    header = pl.DataFrame([headers.to_list()], orient="row")
    header.write_csv(out, include_header=False, separator=style.delimiter, include_bom=style.bom)
    pl.DataFrame({str(place): cells for place, cells in enumerate(columns)}).write_csv(
        out, include_header=False, separator=style.delimiter, decimal_comma=style.decimal == ","
    )
    return out.getvalue()


def _renamed(names: Sequence[str], answers: Sequence[str]) -> list[str]:
    """A column gives way to an answer of its name, so that an old decision is not taken for the new."""
    taken = {canonical(name) for name in (*names, *answers)}
    renamed = []
    for name in names:
        if canonical(name) in answers:
            while canonical(name) in taken:
                name = f"input_{name}"
            taken.add(canonical(name))
        renamed.append(name)
    return renamed


def _as_it_came(table: Table, place: int) -> pl.Series:
    if not isinstance(table, SeriesTable):
        return _of_column(table.column_at(place))
    cells = numbers_or_text(table.series(place))
    if cells.dtype != pl.String:
        return cells.fill_nan(None) if cells.dtype.is_float() else cells
    # Scores have been converted already, so it costs nothing to see that they hold no text.
    if sample(table, place).codes is None and table.column_at(place).codes is None:
        return cells
    return _as_text(cells)


def _as_text(cells: pl.Series) -> pl.Series:
    """With an apostrophe before each cell that a spreadsheet would run as a formula."""
    if str(cells.min()) >= "A":  # every sign that starts a formula sorts before the letters
        return cells
    formulas = cells.str.contains(_FORMULA) & ~cells.str.contains(_HARMLESS)
    return ("'" + cells).zip_with(formulas, cells) if formulas.any() else cells


def _of_answer(answer: Any, rows: int) -> pl.Series:
    if isinstance(answer, str):
        return pl.repeat(answer, rows, eager=True)
    if isinstance(answer, pl.Series):
        return answer
    if isinstance(answer, Column):
        return _words(answer)
    return pl.Series(answer, nan_to_null=True)


def _words(column: Column) -> pl.Series:
    codes = np.full(len(column.numbers), -1) if column.codes is None else column.codes
    return _as_text(pl.Series([*column.words, None], dtype=pl.String)).gather(codes)


def _of_column(column: Column) -> pl.Series:
    numbers = pl.Series(column.numbers, nan_to_null=True).cast(pl.String).str.strip_suffix(".0")
    return numbers if column.codes is None else _words(column).fill_null(numbers)
