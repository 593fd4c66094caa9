"""The sizes that polars does not show, from a Parquet file's footer in Thrift's compact form."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

# Thrift's types, and the fields of parquet.thrift that are needed here.
_TRUE, _FALSE, _BYTE, _I16, _I32, _I64, _DOUBLE, _BINARY, _LIST, _SET, _, _STRUCT = range(1, 13)
_ROW_GROUPS, _COLUMNS, _ROWS, _META_DATA, _VALUES, _UNCOMPRESSED_SIZE = 4, 1, 3, 3, 5, 6


@dataclass(frozen=True, slots=True)
class RowGroup:
    rows: int
    columns: int
    unpacked_bytes: int


def row_groups(path: Path) -> list[RowGroup]:
    """Raises ValueError or OSError if the footer is damaged."""
    with path.open("rb") as file:
        file.seek(-8, os.SEEK_END)
        length = int.from_bytes(file.read(4), "little")
        file.seek(-8 - length, os.SEEK_END)
        footer = iter(file.read(length))
    try:
        return [_row_group(group) for group in _struct(footer)[_ROW_GROUPS]]
    except (StopIteration, LookupError, TypeError, RecursionError) as error:
        raise ValueError("damaged footer") from error


def _row_group(group: dict[int, Any]) -> RowGroup:
    chunks = [column[_META_DATA] for column in group[_COLUMNS]]
    if group[_ROWS] < 0:
        raise ValueError("negative row count")
    # A run of one value takes a few bytes in the file, but eight for each row in memory.
    size = sum(max(chunk[_UNCOMPRESSED_SIZE], 8 * chunk[_VALUES], 8 * group[_ROWS]) for chunk in chunks)
    return RowGroup(group[_ROWS], len(chunks), size)


def _struct(data: Iterator[int]) -> dict[int, Any]:
    fields, field = {}, 0
    while head := next(data):
        step, kind = divmod(head, 16)
        field = field + step if step else _value(data, _I16)
        fields[field] = kind == _TRUE if kind in (_TRUE, _FALSE) else _value(data, kind)
    return fields


def _value(data: Iterator[int], kind: int) -> Any:
    if kind in (_TRUE, _FALSE, _BYTE):
        return next(data)
    if kind in (_I16, _I32, _I64):
        zigzag = _varint(data)
        return (zigzag >> 1) ^ -(zigzag & 1)
    if kind in (_DOUBLE, _BINARY):
        return bytes(islice(data, 8 if kind == _DOUBLE else _varint(data)))
    if kind in (_LIST, _SET):
        length, item = divmod(next(data), 16)
        return [_value(data, item) for _ in range(_varint(data) if length == 15 else length)]
    if kind == _STRUCT:
        return _struct(data)
    raise ValueError(f"unknown type {kind}")


def _varint(data: Iterator[int]) -> int:
    number = 0
    for shift in range(0, 70, 7):
        byte = next(data)
        number |= (byte & 127) << shift
        if byte < 128:
            return number
    raise ValueError("overlong number")
