"""Tables from pandas and polars data frames."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
import polars as pl

from polylogit.tables.series import SeriesTable, column_names, table_of_series
from polylogit.tables.table import positional_names
from polylogit.tables.values import SECOND, are_positions, name_of, text_of


def table_of_frame(frame: Any, expected: Sequence[str] = ()) -> SeriesTable:
    """A frame's columns. A pandas index is not one of them."""
    if isinstance(frame, pl.LazyFrame):
        frame = frame.collect()
    if not isinstance(frame, pl.DataFrame) and not hasattr(frame, "iloc"):
        frame = pl.DataFrame(frame)  # an Arrow table
    if isinstance(frame, pl.DataFrame):
        return table_of_series(column_names(frame.columns), frame.height, frame.to_series)
    labels = list(frame.columns)
    named = not are_positions(labels, expected)
    return table_of_series(
        column_names(list(map(name_of, labels))) if named else positional_names(len(labels)),
        len(frame),
        cache(lambda place: _from_pandas(frame.iloc[:, place])),
        named=named,
        index=frame.index,
        matrix=frame.to_numpy() if set(frame.dtypes) == {np.dtype(np.float64)} else None,
    )


def _from_pandas(cells: Any) -> pl.Series:
    """By way of numpy, since polars' own conversion needs pyarrow."""
    if isinstance(cells.dtype, np.dtype) and cells.dtype.kind in "fiubm" and cells.dtype.itemsize <= 8:
        values = cells.to_numpy()
        return pl.Series(values / SECOND if cells.dtype.kind == "m" else values)
    if cells.dtype.kind in "fiu":
        return pl.Series(cells.to_numpy(np.float64, na_value=np.nan))
    pairs = zip(cells.tolist(), cells.isna().tolist(), strict=True)
    texts = [None if gap else cell if type(cell) is str else text_of(cell) for cell, gap in pairs]
    try:
        return pl.Series(texts, dtype=pl.String)
    except UnicodeEncodeError:  # a lone surrogate
        return pl.Series([text and text_of(text) for text in texts], dtype=pl.String)
