"""Parquet files, whole or in pieces."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import pairwise
from pathlib import Path

import polars as pl

from polylogit.errors import InvalidInput, TooLarge
from polylogit.tables.readers.parquet_footer import RowGroup, row_groups
from polylogit.tables.series import column_names, table_of_series
from polylogit.tables.table import Table, check_width


def read_parquet(path: Path, max_bytes: int) -> Table:
    groups = _row_groups(path)
    if sum(group.unpacked_bytes for group in groups) > max_bytes:
        raise TooLarge(f"The Parquet file unpacks to over {max_bytes:,} bytes; split it, or raise the limit.")
    return _piece(path, 0, sum(group.rows for group in groups))


def parquet_pieces(path: Path, rows_each: int) -> list[Callable[[], Table]]:
    """Pieces end where row groups do, so that none is unpacked twice; only a larger group is sliced."""
    cuts, row = [0], 0
    for group in _row_groups(path):
        if row + group.rows - cuts[-1] > rows_each:
            cuts += range(row if row > cuts[-1] else row + rows_each, row + group.rows, rows_each)
        row += group.rows
    return [partial(_piece, path, start, end) for start, end in pairwise([*cuts, row])]


def _row_groups(path: Path) -> list[RowGroup]:
    with _intact():
        groups = row_groups(path)
    check_width(max((group.columns for group in groups), default=0))
    return groups


def _piece(path: Path, start: int, end: int) -> Table:
    with _intact():
        frame = pl.scan_parquet(path, glob=False, hive_partitioning=False).slice(start, end - start).collect()
    return table_of_series(
        column_names(frame.columns), frame.height, frame.to_series, line=lambda row: start + row + 1
    )


@contextmanager
def _intact() -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError, ValueError):
        raise InvalidInput("The Parquet file is damaged, encrypted or cut short; write it again.") from None
