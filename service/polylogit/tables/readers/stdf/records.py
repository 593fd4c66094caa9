"""The fields of a block's records, decoded by stdf-convert."""

from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
import pyarrow
import stdf_convert

from polylogit.core.arrays import UNREADABLE, Indices
from polylogit.tables.readers.stdf.framing import FIXED_END, FLAGS_END, HEADER, PTR, Block, damaged

_SITE = ["HEAD_NUM", "SITE_NUM"]
_SETUP = ["TEST_NUM", "TEST_TXT", "OPT_FLAG", "LO_LIMIT", "HI_LIMIT", "UNITS"]
_RUN = [*_SITE, "TEST_FLG", "PARM_FLG"]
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
    "PTR": _SETUP,
    "MPR": [*_SETUP, *_RUN, "RSLT_CNT", "RTN_INDX", "RTN_RSLT"],
}


def records_of(block: Block) -> dict[str, pl.DataFrame]:
    """A frame for each kind of record, with its `byte_offset` in the file.

    Records of tests also have `setup`: the offset of the first one that differs only in its site, flags and
    results. A test's PTRs are nearly all alike in that way, so these fields are taken out of the block, and
    the library decodes each distinct record once. That takes a fifth of the time.
    """
    runs = _take_runs(block)
    starts, bounds = block.bounds[:-1], pyarrow.py_buffer(block.bounds.astype(np.int32))
    records = pyarrow.Array.from_buffers(
        pyarrow.binary(), len(starts), [None, bounds, pyarrow.py_buffer(block.data)]
    )
    encoded = records.dictionary_encode()
    distinct = encoded.indices.to_numpy()
    tables = _decoded(block, encoded.dictionary)
    frames = {kind: _no_records(kind) for kind in _FIELDS}
    for kind, table in tables.items():
        row_of = np.full(len(encoded.dictionary), -1)
        row_of[table["sequence_number"].to_numpy() - 1] = np.arange(len(table))
        rows = row_of[distinct]
        frames[kind] = _frame(table, kind, rows[rows >= 0], starts[rows >= 0] + block.offset)
    frames["PTR"] = frames["PTR"].hstack(runs)
    return frames


def _take_runs(block: Block) -> pl.DataFrame:
    """Each PTR's site, flags and result, which become zeros in the block."""
    is_ptr = block.kinds == PTR
    bodies = block.bounds[:-1][is_ptr] + HEADER
    has_result = block.bounds[1:][is_ptr] - bodies >= FIXED_END
    fours, floats = block.numbers("<u4"), block.numbers("f4")
    flags_at, results_at = bodies + FLAGS_END - len(_RUN), bodies[has_result] + FLAGS_END
    flags = fours[flags_at].view(np.uint8).reshape(-1, len(_RUN))
    results = np.full(len(bodies), UNREADABLE, np.float32)
    results[has_result] = floats[results_at]
    fours[flags_at] = fours[results_at] = 0
    return pl.DataFrame({**dict(zip(_RUN, flags.T, strict=True)), "RESULT": results})


def _decoded(block: Block, records: pyarrow.BinaryArray) -> dict[str, pyarrow.Table]:
    with TemporaryDirectory() as folder:  # The library reads only from a file.
        path = Path(folder, "block.stdf")
        path.write_bytes(block.far + records.buffers()[2][: records.total_values_length].to_pybytes())
        try:
            return stdf_convert.tables(path, _FIELDS)
        except stdf_convert.StdfError:
            raise damaged(block.offset, "a record after it cannot be decoded") from None


def _frame(table: pyarrow.Table, kind: str, rows: Indices, offsets: Indices) -> pl.DataFrame:
    """These rows of the library's table, with its flags as numbers."""
    frame = pl.DataFrame(table.select(_FIELDS[kind]))
    if pl.Binary in frame.dtypes:
        frame = frame.with_columns(pl.col(pl.Binary).bin.reinterpret(dtype=pl.UInt8))
    if kind in ("PTR", "MPR"):
        # The distinct records are in the order in which they first came.
        firsts = offsets[np.diff(np.maximum.accumulate(rows), prepend=-1) > 0]
        alike = _SETUP if kind == "PTR" else [*_SETUP, "RSLT_CNT", "RTN_INDX"]
        frame = frame.with_columns(setup=firsts).with_columns(pl.col("setup").first().over(alike))
    return frame[rows].hstack([pl.Series("byte_offset", offsets)])


@cache
def _no_records(kind: str) -> pl.DataFrame:
    none = np.empty(0, np.intp)
    return _frame(stdf_convert.schema(kind).empty_table(), kind, none, none)
