"""Python's data as a client sends it, so that the service reads just what the library would."""

import io
from typing import Any

import numpy as np
from pydantic_core import to_json

from polylogit.errors import InvalidInput
from polylogit.tables.cells import unwrapped
from polylogit.tables.table import Column
from polylogit.tables.values import aligned, column_of, index_of, is_gap, name_of

# The option that holds the values, the one that names a column, and that column. In "passed", 1 means accept.
_PER_ROW = (
    ("labels", "label", "passed"),
    ("sample_weight", "sample_weight", "(weight)"),
    ("group", "group", "(group)"),
)


def as_json(value: Any) -> bytes:
    """Infinity is sent as such: written as null, it would pass for a gap that may be filled."""
    if isinstance(value, dict) and isinstance(value.get("scores"), dict):
        value = _in_one_order(value)
    return to_json(value, fallback=_listed)


def _in_one_order(fields: dict[str, Any]) -> dict[str, Any]:
    """Columns that are pandas series, and what comes with each row, in the order of one index."""
    scores = fields["scores"]
    index = index_of(*scores.values())
    if index is None:
        return fields
    columns = {name_of(name): aligned(cells, index, name_of(name)) for name, cells in scores.items()}
    per_row = {name: aligned(fields[name], index, name) for name, _, _ in _PER_ROW if name in fields}
    return fields | per_row | {"scores": columns}


def _listed(value: Any) -> Any:
    if is_gap(value):
        return None
    value = value.tolist() if index_of(value) is not None else unwrapped(value)
    if isinstance(value, dict | list):
        return value
    listed = np.asarray(value).tolist()
    return str(value) if listed is value else listed


def as_parquet(frame: Any, options: dict[str, Any]) -> bytes:
    """A frame goes as a file, so that its columns get their roles. Values given apart join it as columns."""
    import polars as pl

    from polylogit.tables.frames import table_of_frame
    from polylogit.tables.series import numbers_or_text

    table = table_of_frame(frame)
    columns = {name: numbers_or_text(table.series(table.place(name))) for name in table.names}
    for given, option, name in _PER_ROW:
        if not isinstance(options.get(given, ""), str):
            column = column_of(given, aligned(options.pop(given), table.index, given))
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
