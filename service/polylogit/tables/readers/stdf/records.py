"""The fields of a block's records, decoded by stdf-convert."""

from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import polars as pl
import pyarrow
import stdf_convert

from polylogit.core.arrays import UNREADABLE, Indices
from polylogit.tables.readers.stdf.framing import FIXED_END, FLAGS_END, HEADER, PTR, Block, damaged

_SITE = ["HEAD_NUM", "SITE_NUM"]
SETUP_FIELDS = ["TEST_NUM", "TEST_TXT", "OPT_FLAG", "LO_LIMIT", "HI_LIMIT", "UNITS"]
_PINS = ["RSLT_CNT", "RTN_INDX"]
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
    "PTR": SETUP_FIELDS,
    "MPR": [*SETUP_FIELDS, *_PINS, *_RUN, "RTN_RSLT"],
}


class Records(NamedTuple):
    """A frame for each kind of record, with its `byte_offset` in the file.

    A PTR or MPR has only its number, site, flags and results. For the rest, its `setup` is a key of `setups`:
    the offset of the first record that differs in nothing else.
    """

    frames: dict[str, pl.DataFrame]
    setups: dict[int, dict[str, Any]]


def records_of(block: Block) -> Records:
    """A test's PTRs are alike but for a few bytes. With those taken out, the library decodes just one."""
    runs = _take_runs(block)
    starts, bounds = block.bounds[:-1], pyarrow.py_buffer(block.bounds.astype(np.int32))
    records = pyarrow.Array.from_buffers(
        pyarrow.binary(), len(starts), [None, bounds, pyarrow.py_buffer(block.data)]
    )
    encoded = records.dictionary_encode()
    distinct = encoded.indices.to_numpy()
    firsts = starts[np.diff(np.maximum.accumulate(distinct), prepend=-1) > 0] + block.offset
    frames = {kind: _no_records(kind) for kind in _FIELDS}
    setups: dict[int, dict[str, Any]] = {}
    for kind, table in _decoded(block, encoded.dictionary).items():
        places = table["sequence_number"].to_numpy() - 1  # The FAR comes first.
        frame, found = _frame(table, kind, firsts[places])
        row_of = np.full(len(firsts), -1)
        row_of[places] = np.arange(len(places))
        rows = row_of[distinct]
        frames[kind] = frame[rows[rows >= 0]].hstack(
            [pl.Series("byte_offset", starts[rows >= 0] + block.offset)]
        )
        setups |= found
    frames["PTR"] = frames["PTR"].hstack(runs)
    return Records(frames, setups)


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


def _frame(
    table: pyarrow.Table, kind: str, offsets: Indices
) -> tuple[pl.DataFrame, dict[int, dict[str, Any]]]:
    """The library's table with its flags as numbers, and the setups that are taken out of it."""
    frame = pl.DataFrame(table.select(_FIELDS[kind]))
    if pl.Binary in frame.dtypes:
        frame = frame.with_columns(pl.col(pl.Binary).bin.reinterpret(dtype=pl.UInt8))
    if kind not in ("PTR", "MPR"):
        return frame, {}
    alike = SETUP_FIELDS + _PINS * (kind == "MPR")
    frame = frame.with_columns(setup=offsets).with_columns(pl.col("setup").first().over(alike))
    distinct = frame.filter(frame["setup"].to_numpy() == offsets)
    setups = dict(zip(distinct["setup"], distinct[alike].to_dicts(), strict=True))
    return frame.drop(set(alike) - {"TEST_NUM", "RSLT_CNT"}), setups


@cache
def _no_records(kind: str) -> pl.DataFrame:
    none = np.empty(0, np.intp)
    return _frame(stdf_convert.schema(kind).empty_table(), kind, none)[0].with_columns(byte_offset=none)
