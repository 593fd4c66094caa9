"""Parquet files, whole or in pieces. pyarrow decodes them, since polars can end the process on a bad page."""

import json
import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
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

_is_unnamed_index = re.compile(r"__index_level_\d+__|__null_dask_index__").fullmatch


def read(path: Path, options: FileOptions, max_bytes: int, expected: Sequence[str]) -> Table:
    with _opened(path) as file:
        # A run of one value takes a few bytes in the file, but eight for each row in memory.
        chunks = _chunks(file.metadata, range(file.metadata.num_columns))
        sizes = [max(chunk.total_uncompressed_size, 8 * chunk.num_values) for chunk in chunks]
        if max(sum(sizes), 8 * file.metadata.num_rows * file.metadata.num_columns) > max_bytes:
            raise TooLarge(
                f"The Parquet file unpacks to over {max_bytes:,} bytes; split it, or raise the limit."
            )
        table = _table(file.read(), 0, expected)
    if options.header is False:
        return replace(table, names=positional_names(len(table.names)), named=False)
    return table


def pieces(path: Path, options: FileOptions, rows_each: int) -> list[Callable[[], Table]]:
    """Pieces end where row groups do, so that none is unpacked twice; only a larger group is sliced."""
    with _opened(path) as file:
        sizes = [file.metadata.row_group(at).num_rows for at in range(file.num_row_groups)]
    starts = [0, *accumulate(sizes)]
    cuts = [0]
    for start, end in pairwise(starts):
        if end - cuts[-1] > rows_each:
            cuts += range(start if start > cuts[-1] else start + rows_each, end, rows_each)
    return [partial(_piece, path, starts, start, end) for start, end in pairwise([*cuts, starts[-1]])]


def _piece(path: Path, starts: Sequence[int], start: int, end: int) -> Table:
    """The rows from `start` to `end`, in a file whose row groups begin at `starts`."""
    groups = range(bisect_right(starts, start) - 1, bisect_left(starts, end))
    batches, row = [], starts[groups.start]
    with _opened(path) as file:
        for batch in file.iter_batches(max(1, end - start), list(groups)):
            if row + len(batch) > start:
                batches.append(batch[max(0, start - row) : end - row])
            row += len(batch)
            if row >= end:
                break
        return _table(pa.Table.from_batches(batches, file.schema_arrow), start)


def _table(columns: Any, start: int, expected: Sequence[str] = ()) -> Table:
    """Without a pandas index that has no name, unless a model has learnt from it."""
    pandas = json.loads((columns.schema.metadata or {}).get(b"pandas", b"{}"))
    index = [name for name in pandas.get("index_columns", ()) if name in columns.column_names]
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
            return pl.select(pl.when(pl.Series(cells.is_valid())).then(pl.lit("[…]"))).to_series()
        if pa.types.is_dictionary(cells.type) and cells.num_chunks:
            return pl.concat(
                pl.Series(chunk.dictionary).gather(pl.Series(chunk.indices)) for chunk in cells.chunks
            )
        if pa.types.is_decimal256(cells.type):  # polars has no such type
            cells = cells.cast(pa.string())
        return pl.Series(cells)


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    """Text is kept as a dictionary where the file has it so: a long cell may stand in a million rows."""
    with _decoding("The Parquet file"):
        metadata = pq.read_metadata(path)
        check_width(metadata.num_columns)
        places = [at for at, column in enumerate(metadata.schema) if column.physical_type == "BYTE_ARRAY"]
        texts = list(_chunks(metadata, places))
        deltas = {chunk.path_in_schema for chunk in texts if "DELTA" in "".join(chunk.encodings)}
        coded = {chunk.path_in_schema for chunk in texts if "DICTIONARY" in "".join(chunk.encodings)} - deltas
        with pq.ParquetFile(
            path, metadata=metadata, read_dictionary=list(coded), page_checksum_verification=True
        ) as file:
            yield file


def _chunks(metadata: Any, columns: Sequence[int]) -> Iterator[Any]:
    for group in map(metadata.row_group, range(metadata.num_row_groups)):
        yield from map(group.column, columns)


@contextmanager
def _decoding(what: str) -> Iterator[None]:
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
