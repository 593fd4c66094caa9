"""The tables of several files as one."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import accumulate

import numpy as np
import polars as pl

from polylogit.tables.declared import merged
from polylogit.tables.notation import Notation
from polylogit.tables.series import SeriesTable, Style, numbers_or_text, table_of_series, with_point
from polylogit.tables.shapes.headers import keys_of, respelt


class Line(int):
    """A row's number, which names its file wherever a message shows it."""

    file: str

    def __format__(self, spec: str) -> str:
        return f"{int(self):{spec}} of {self.file}"


def stacked(
    files: Sequence[str], tables: Sequence[SeriesTable], names: Sequence[str], warnings: Sequence[str]
) -> SeriesTable:
    """These columns of the tables, one table after another. A column that a table lacks is gaps there."""
    places = cache(lambda own: {key: place for place, key in enumerate(keys_of(own))})
    found, keys = [places(tuple(table.names)) for table in tables], keys_of(names)
    starts = [0, *accumulate(table.rows for table in tables)]
    written = [
        {table.notations[own[key]] for table, own in zip(tables, found, strict=True) if key in own}
        for key in keys
    ]

    @cache
    def series(place: int) -> pl.Series:
        parts = [
            _cells(table, own.get(keys[place]), plain=len(written[place]) > 1)
            for table, own in zip(tables, found, strict=True)
        ]
        return (
            pl.concat([part.to_frame("cells") for part in parts], how="vertical_relaxed")
            .to_series()
            .rechunk()
        )

    def line(row: int) -> int:
        at = bisect_right(starts, row) - 1
        number = Line(tables[at].line(row - starts[at]))
        number.file = files[at]
        return number if number.file else int(number)

    def origins() -> pl.DataFrame:
        lines = [number for table in tables for number in map(table.line, range(table.rows))]
        file = pl.Series(files).gather(np.repeat(np.arange(len(files)), np.diff(starts)))
        return pl.DataFrame({"file": file, "row": pl.Series(lines, dtype=pl.Int64)})

    styles = {replace(table.style, bom=any(one.style.bom for one in tables)) for table in tables}
    return table_of_series(
        names,
        starts[-1],
        series,
        [next(iter(ways)) if len(ways) == 1 else Notation() for ways in written],
        styles.pop() if len(styles) == 1 else Style(),
        named=tables[0].named,
        line=line,
        origins=origins if any(files) else None,
        warnings=warnings,
        from_file=True,
        index_columns=tables[0].index_columns,
        declared=merged([respelt(table.declared, names) for table in tables], np.diff(starts).tolist()),
    )


def _cells(table: SeriesTable, place: int | None, plain: bool) -> pl.Series:
    """Where files write a column's numbers in different ways, they are all made `plain`."""
    if place is None:
        return pl.repeat(None, table.rows, eager=True)
    cells = numbers_or_text(table.series(place))
    if not plain or cells.dtype != pl.String:
        return cells
    notation = table.notations[place]
    numeric = pl.Series(np.isfinite(table.convert(place).numbers))
    texts = with_point(cells, notation)
    return (texts.str.replace_all(",", "") if notation.grouped else texts).zip_with(numeric, cells)
