"""Python's data as a client sends it, so that the service reads just what the library would."""

import io
from typing import Any

import numpy as np
from pydantic_core import to_json

from polylogit.errors import InvalidInput
from polylogit.tables.cells import column_of, is_gap, plain
from polylogit.tables.table import Column

# The option that holds the values, the one that names a column, and that column. In "passed", 1 means accept.
_PER_ROW = (
    ("labels", "label", "passed"),
    ("sample_weight", "sample_weight", "(weight)"),
    ("group", "group", "(group)"),
)


def as_json(value: Any) -> bytes:
    """Infinity is sent as such: written as null, it would pass for a gap that may be filled."""
    return to_json(value, fallback=_listed)


def _listed(value: Any) -> Any:
    if is_gap(value):
        return None
    value = plain(value)
    if isinstance(value, dict | list):
        return value
    listed = np.asarray(value).tolist()
    return str(value) if listed is value else listed


def as_parquet(frame: Any, options: dict[str, Any]) -> bytes:
    """A frame goes as a file, so that its columns get their roles. Values given apart join it as columns."""
    import polars as pl

    from polylogit.tables.frames import table_of_frame
    from polylogit.tables.series import plain as plain_series

    table = table_of_frame(frame)
    columns = {name: plain_series(table.series(table.place(name))) for name in table.names}
    for given, option, name in _PER_ROW:
        if not isinstance(options.get(given, ""), str):
            column = column_of(given, options.pop(given))
            if len(column.numbers) != table.rows or name in table:
                raise InvalidInput(
                    f'"{given}" needs one value for each row, and a frame without a column "{name}".'
                )
            if given == "group":  # lot 1.10 is not lot 1.1
                column = column.as_categories()
            columns[name], options[option] = pl.Series(_cells(column), strict=False), name
    if not table.named and len(columns) == len(table.names):
        options["header"] = False
    pl.DataFrame(columns).write_parquet(file := io.BytesIO())
    return file.getvalue()


def _cells(column: Column) -> Any:
    if not column.words:
        return column.numbers
    return [None if (cell := column.value(row)) is None else str(cell) for row in range(len(column.numbers))]
