"""Parquet files, whole or in pieces. pyarrow decodes them, since polars can end the process on a bad page."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache, partial
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from polylogit.errors import InvalidInput, TooLarge, UnsupportedType
from polylogit.schemas.options import FileOptions
from polylogit.tables.series import column_names, table_of_series
from polylogit.tables.table import Table, check_width, positional_names

PIECE_CELLS = 2**25
NESTED = "[…]"

_is_unnamed_index = re.compile(r"__index_level_\d+__|__null_dask_index__").fullmatch


def read(path: Path, options: FileOptions, max_bytes: int, expected: Sequence[str]) -> Table:
    if unpacked_bytes(path) > max_bytes:
        raise TooLarge(f"The Parquet file unpacks to over {max_bytes:,} bytes; split it, or raise the limit.")
    with _decoding():
        table = _table(_decoded(path, pq.ParquetFile.read), 0, expected)
    if options.header is False:
        return replace(table, names=positional_names(len(table.names)), named=False)
    return table


def unpacked_bytes(path: Path) -> int:
    """A run of one value takes a few bytes in the file, but eight for each in memory."""
    with _decoding():
        groups = _row_groups(_metadata(path))
        return sum(max(group.total_byte_size, 8 * group.num_rows * group.num_columns, 0) for group in groups)


def pieces(
    path: Path, options: FileOptions, rows_each: int, expected: Sequence[str] = ()
) -> list[Callable[[], Table]]:
    """Pieces end where row groups do, so that none is unpacked twice; only a larger group is sliced."""
    with _decoding():
        metadata = _metadata(path)
        starts = [0, *accumulate(group.num_rows for group in _row_groups(metadata))]
    rows_each = min(rows_each, PIECE_CELLS // max(1, metadata.num_columns))
    cuts = [0]
    for start, end in pairwise(starts):
        if end - cuts[-1] > rows_each:
            cuts += range(start if start > cuts[-1] else start + rows_each, end, rows_each)
    return [
        partial(_piece, path, starts, start, end, expected) for start, end in pairwise([*cuts, starts[-1]])
    ]


def _piece(path: Path, starts: Sequence[int], start: int, end: int, expected: Sequence[str]) -> Table:
    """The rows from `start` to `end`, in a file whose row groups begin at `starts`."""
    groups = range(bisect_right(starts, start) - 1, bisect_left(starts, end))

    def rows_of(file: Any, columns: list[str] | None) -> Any:
        batches, row = [], starts[groups.start]
        for batch in file.iter_batches(max(1, end - start), list(groups), columns):
            if row + len(batch) > start:
                batches.append(batch[max(0, start - row) : end - row])
            row += len(batch)
            if row >= end:
                break
        return pa.Table.from_batches(batches) if batches else file.read_row_groups([], columns)

    with _decoding():
        return _table(_decoded(path, rows_of), start, expected)


def _table(columns: Any, start: int, expected: Sequence[str]) -> Table:
    """Without a pandas index that has no name, unless a model has learnt from it."""
    index = []
    with suppress(ValueError, TypeError, KeyError):  # Only pandas' own files say which columns those are.
        index = [
            name for name in columns.schema.pandas_metadata["index_columns"] if name in columns.column_names
        ]
    columns = columns.drop_columns(
        [name for name in index if _is_unnamed_index(name) and name not in expected]
    )
    names = column_names(columns.column_names)
    return table_of_series(
        names,
        columns.num_rows,
        cache(lambda place: _series(columns.column(place), names[place])),
        line=lambda row: start + row + 1,
        index_columns=column_names([name for name in index if name in columns.column_names]),
    )


def _series(cells: Any, name: str) -> pl.Series:
    with _decoding(f'Column "{name}" of the Parquet file'):
        cells.validate(full=True)
        if isinstance(cells.type, pa.BaseExtensionType):
            cells = cells.cast(cells.type.storage_type)
        if pa.types.is_nested(cells.type):
            return pl.select(pl.when(pl.Series(cells.is_valid())).then(pl.lit(NESTED))).to_series()
        if pa.types.is_dictionary(cells.type) and cells.num_chunks:
            return pl.concat(
                pl.Series(chunk.dictionary).gather(pl.Series(chunk.indices)) for chunk in cells.chunks
            )
        if pa.types.is_decimal256(cells.type):  # polars has no such type
            cells = cells.cast(pa.string())
        return pl.Series(cells)


def _decoded(path: Path, fetch: Callable[[Any, list[str] | None], Any]) -> Any:
    """With text as a dictionary, since one long cell may stand in a million rows.

    Lists are not decoded. They hold no score, and only the footer's entry for the column tells their size;
    pyarrow ends the process if it is asked for one that is damaged.
    """
    metadata = _metadata(path)
    texts = [at for at, column in enumerate(metadata.schema) if column.physical_type == "BYTE_ARRAY"]
    paths = [column.path.split(".") for column in metadata.schema if column.max_repetition_level]
    lists = {".".join(steps[: depth + 1]) for steps in paths for depth in range(len(steps))}

    def decoded(**options: Any) -> Any:
        with pq.ParquetFile(path, metadata=metadata, page_checksum_verification=True, **options) as file:
            names = file.schema_arrow.names
            table = fetch(
                file, [name for name in dict.fromkeys(names) if name not in lists] if lists else None
            )
        for place, name in enumerate(names):
            if name in lists:
                table = table.add_column(place, name, pa.repeat(NESTED, table.num_rows))
        return table

    try:
        return decoded(read_dictionary=texts)
    except OSError as error:
        if "Not yet implemented" not in str(error):
            raise
    return decoded()  # pyarrow cannot make a dictionary of delta-encoded text.


def _metadata(path: Path) -> Any:
    metadata = pq.read_metadata(path)
    check_width(metadata.num_columns)
    return metadata


def _row_groups(metadata: Any) -> Iterator[Any]:
    return map(metadata.row_group, range(metadata.num_row_groups))


@contextmanager
def _decoding(what: str = "The Parquet file") -> Iterator[None]:
    try:
        yield
    except InvalidInput:
        raise
    except (NotImplementedError, pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise UnsupportedType(
            f"{what} cannot be decoded ({_cause(error)}); save it in another way."
        ) from None
    except (pa.ArrowException, OSError, ValueError) as error:
        raise InvalidInput(
            f"{what} is damaged, encrypted or cut short ({_cause(error)}); write it again."
        ) from None


def _cause(error: BaseException) -> str:
    """The library's own words, without the file's path."""
    return str(error).partition("\n")[0].rpartition("': ")[2][:200].rstrip(". ")
