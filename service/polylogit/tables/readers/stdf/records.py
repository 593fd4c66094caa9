"""An STDF file as blocks of decoded records.

stdf-convert decodes the fields. It refuses a file that was cut off, and makes up zeros for whatever a damaged
record lacks, up to 65,535 of them for a false count. So it is given only whole records that were checked.
"""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from struct import Struct
from tempfile import TemporaryDirectory
from typing import BinaryIO

import numpy as np
import polars as pl
import pyarrow
import stdf_convert

from polylogit.core.arrays import Indices
from polylogit.errors import InvalidInput, UnsupportedType

BLOCK_BYTES = 2**23
HEADER = 4

# REC_TYP and REC_SUB as one number.
_EMPTY, _FAR, _MRR, _PIR, _PRR, _PTR, _MPR = 0x0000, 0x000A, 0x0114, 0x050A, 0x0514, 0x0F0A, 0x0F0F
# The bytes of the fields that a record may not leave off.
_SHORTEST = {_PIR: 2, _PRR: 7, _PTR: 8, _MPR: 8}
# The type of a PIR, its head and site, and the header of a record that can follow it.
_AFTER_PIR_LENGTH = rb"\x05\x0a(?=....(?:\x05[\x0a\x14]|\x0f[\x0a\x0f\x14]|\x14\x0a|\x32[\x0a\x1e]))"

_SITE = ["HEAD_NUM", "SITE_NUM"]
_TEST = [*_SITE, "TEST_NUM", "TEST_TXT", "TEST_FLG", "PARM_FLG", "OPT_FLAG", "LO_LIMIT", "HI_LIMIT", "UNITS"]
_FIELDS = {
    "MIR": ["LOT_ID"],
    "WIR": ["HEAD_NUM", "WAFER_ID"],
    "WRR": ["HEAD_NUM", "WAFER_ID"],
    "PMR": ["PMR_INDX", "LOG_NAM", "PHY_NAM", "CHAN_NAM"],
    "PIR": _SITE,
    "PRR": [
        *_SITE,
        "PART_FLG",
        "PART_ID",
        "X_COORD",
        "Y_COORD",
        "HARD_BIN",
        "SOFT_BIN",
        "NUM_TEST",
        "TEST_T",
    ],
    "PTR": [*_TEST, "rec_len", "RESULT"],
    "MPR": [*_TEST, "RSLT_CNT", "RTN_RSLT", "RTN_INDX"],
}


@dataclass(frozen=True)
class Records:
    """A frame for each kind of record, with its `byte_offset` in the file.

    `closed` says that the last of them is the MRR, with which a tester ends its file.
    """

    frames: dict[str, pl.DataFrame]
    closed: bool


def damaged(offset: int, what: str) -> InvalidInput:
    return InvalidInput(
        f"The STDF file is damaged at byte {offset:,}: {what}; copy it from the tester again."
    )


def blocks_of(path: Path) -> Iterator[Records]:
    with path.open("rb") as file, TemporaryDirectory() as folder:
        far = file.read(HEADER + 2)
        order = _byte_order(far)
        size = file.seek(0, os.SEEK_END)
        written, offset = _before_last_zeros(file, size), 0
        while offset < written:
            file.seek(offset)
            data = file.read(min(BLOCK_BYTES, size - offset))
            bounds = _bounds(data, order, written - offset)
            _check_no_part_is_hidden(data, order, bounds, offset)
            is_last = offset + len(data) == size or offset + bounds[-1] >= written
            is_last &= bounds[-1] <= len(data) or offset + len(data) == size
            closed = (
                data[bounds[-2] + 2 : bounds[-2] + HEADER] == _MRR.to_bytes(2) if len(bounds) > 1 else False
            )
            if offset + bounds[-1] != size or not is_last:
                bounds = bounds[bounds <= min(len(data), written - offset)]
            _check_lengths(data, order, bounds, offset)
            # The library reads only from a file, and takes a suffix such as .gz at its word.
            block = Path(folder, "block.stdf")
            block.write_bytes(far + data[: bounds[-1]])
            yield Records(_decoded(block, offset - len(far)), closed)
            if is_last or len(bounds) == 1:
                return
            offset += int(bounds[-1])


def _byte_order(far: bytes) -> str:
    if len(far) < HEADER + 2:
        raise damaged(len(far), "it ends within its first record")
    cpu, version = far[HEADER:]
    if version != 4:
        raise UnsupportedType(f"The file is STDF V{version}; convert it to V4.")
    if cpu == 0:
        raise UnsupportedType(
            "The STDF file has the numbers of a VAX (CPU_TYPE 0); convert it on the tester."
        )
    return "<" if far[0] else ">"


def _before_last_zeros(file: BinaryIO, size: int) -> int:
    """A writer that lost power leaves zeros, which would complete its last record with false values."""
    while size:
        start = file.seek(max(0, size - 2**16))
        kept = len(file.read(size - start).rstrip(b"\0"))
        size = start + kept
        if kept:
            break
    return size


def _bounds(data: bytes, order: str, stop: int) -> Indices:
    """Where each record before `stop` starts, and where the last would end."""
    length_at = Struct(f"{order}H").unpack_from
    bounds, at, stop = [0], 0, min(stop, len(data) - HEADER + 1)
    while at < stop:
        at += HEADER + length_at(data, at)[0]
        bounds.append(at)
    return np.array(bounds)


def _check_no_part_is_hidden(data: bytes, order: str, bounds: Indices, offset: int) -> None:
    """A false length that passes over the start of a part would give one part's results to another."""
    pattern = re.compile(Struct(f"{order}H").pack(2) + _AFTER_PIR_LENGTH, re.DOTALL)
    found = np.array([match.start() for match in pattern.finditer(data, 0, bounds[-1] + 2 * HEADER)], np.intp)
    found = found[found < bounds[-1]]
    holders = bounds[np.searchsorted(bounds, found, "right") - 1]
    if (holders != found).any():
        raise damaged(offset + holders[holders != found][0], "a record runs on into the next part")


def _check_lengths(data: bytes, order: str, bounds: Indices, offset: int) -> None:
    codes, starts, lengths = np.frombuffer(data, np.uint8), bounds[:-1], np.diff(bounds) - HEADER

    def byte(at: Indices) -> Indices:
        return codes.take(at, mode="clip").astype(np.intp)

    def count(at: Indices) -> Indices:
        return byte(at + (order == "<")) << 8 | byte(at + (order == ">"))

    kinds = byte(starts + 2) << 8 | byte(starts + 3)
    wrong = (kinds == _EMPTY) | (np.isin(kinds, (_FAR, _PIR)) & (lengths > 2 + 2 * (kinds == _PIR)))
    for kind, shortest in _SHORTEST.items():
        wrong |= (kinds == kind) & (lengths < shortest)
    # Both kinds of test have 12 bytes, then an MPR's states and results, and then the test's text.
    tests = np.flatnonzero(np.isin(kinds, (_PTR, _MPR)) & (lengths > 8))
    body, length = starts[tests] + HEADER, lengths[tests]
    text, is_mpr = np.full(len(tests), 12), kinds[tests] == _MPR
    pins, results = count(body[is_mpr] + 8), count(body[is_mpr] + 10) * (length[is_mpr] > 10)
    text[is_mpr] += (pins + 1) // 2 + 4 * results - 2 * (length[is_mpr] == 10)
    wrong[tests] |= (text > length) | ((text < length) & (text + 1 + byte(body + text) > length))
    if wrong.any():
        raise damaged(offset + starts[wrong.argmax()], "a record's length does not fit its fields")


def _decoded(block: Path, offset: int) -> dict[str, pl.DataFrame]:
    try:
        tables = stdf_convert.tables(block, _FIELDS)
    except stdf_convert.StdfError:
        raise damaged(max(0, offset), "a record after it cannot be decoded") from None
    return {
        kind: _frame(tables[kind], kind, offset) if kind in tables else _no_records(kind) for kind in _FIELDS
    }


def _frame(table: pyarrow.Table, kind: str, offset: int) -> pl.DataFrame:
    return pl.DataFrame(table.select(["byte_offset", *_FIELDS[kind]])).with_columns(
        pl.col("byte_offset").cast(pl.Int64) + offset, pl.col(pl.Binary).bin.reinterpret(dtype=pl.UInt8)
    )


@cache
def _no_records(kind: str) -> pl.DataFrame:
    return _frame(stdf_convert.schema(kind).empty_table(), kind, 0)
