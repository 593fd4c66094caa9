"""An STDF file as blocks of whole records, whose lengths have been checked.

The library that decodes them refuses a file that was cut off, and makes up zeros for whatever a damaged
record lacks, up to 65,535 of them for a false count. So it is given only what has passed here.
"""

import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from struct import Struct
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from polylogit.core.arrays import Indices
from polylogit.errors import InvalidInput, UnsupportedType

BLOCK_BYTES = 2**23
HEADER = 4
# Both kinds of test record start with 8 bytes of number, site and flags, then 4 of a result or of two counts.
FLAGS_END, FIXED_END = 8, 12

# REC_TYP and REC_SUB as one number.
FAR, MRR, PIR, PRR, PTR, MPR = 0x000A, 0x0114, 0x050A, 0x0514, 0x0F0A, 0x0F0F
# The fewest and most bytes after the header. No record is of type 0, subtype 0.
_LENGTHS = {0: (1, 0), FAR: (2, 2), PIR: (2, 4), PRR: (7, 785), PTR: (8, 2**16), MPR: (8, 2**16)}
# What can follow a PIR: the above, or an FTR, BPS, GDR or DTR.
_AFTER_PIR = (PIR, PRR, PTR, MPR, 0x0F14, 0x140A, 0x320A, 0x321E)


@dataclass(frozen=True)
class Block:
    """`data` starts at `offset` in the file. `bounds` has each record's start in it, and the last one's end.

    `far` is the file's first record. `closed` says that the MRR, with which a tester ends its file, is last.
    """

    data: bytearray
    offset: int
    bounds: Indices
    far: bytes
    closed: bool = False

    @property
    def order(self) -> str:
        return "<" if self.far[0] else ">"

    def numbers(self, kind: str) -> NDArray[Any]:
        """A view with the number that starts at each byte, in the file's byte order unless `kind` has one."""
        dtype = np.dtype(kind if kind[0] in "<>" else self.order + kind)
        return np.ndarray(max(0, len(self.data) - dtype.itemsize + 1), dtype, self.data, strides=(1,))

    @property
    def kinds(self) -> NDArray[np.uint16]:
        return self.numbers(">u2")[self.bounds[:-1] + 2].astype(np.uint16)


def damaged(offset: int, what: str) -> InvalidInput:
    return InvalidInput(
        f"The STDF file is damaged at byte {offset:,}: {what}; copy it from the tester again."
    )


def blocks_of(path: Path) -> Iterator[Block]:
    with path.open("rb") as file:
        far = _checked_far(file.read(HEADER + 2))
        size = file.seek(0, os.SEEK_END)
        written, offset = _before_last_zeros(file, size), 0
        while offset < written:
            file.seek(offset)
            data = bytearray(min(BLOCK_BYTES, size - offset))
            file.readinto(data)
            block = Block(data, offset, np.zeros(1, np.intp), far)
            ptrs, pirs = _lookalikes(data)
            block = replace(block, bounds=_bounds(block, ptrs, written - offset))
            _check_no_part_is_hidden(block, pirs)
            # Zeros may end the file's last record, but only if they end exactly where it does.
            end = len(data) if offset + block.bounds[-1] == size else written - offset
            whole = block.bounds[block.bounds <= min(end, len(data))]
            closed = block.kinds[-1:].tolist() == [MRR]
            block = replace(block, bounds=whole, closed=closed)
            _check_lengths(block)
            yield block
            if offset + len(data) == size or len(whole) == 1:
                return
            offset += int(whole[-1])


def _checked_far(far: bytes) -> bytes:
    if len(far) < HEADER + 2:
        raise damaged(len(far), "it ends within its first record")
    cpu, version = far[HEADER:]
    if version != 4:
        raise UnsupportedType(f"The file is STDF V{version}; convert it to V4.")
    if cpu == 0:
        raise UnsupportedType(
            "The STDF file has the numbers of a VAX (CPU_TYPE 0); convert it on the tester."
        )
    return far


def _before_last_zeros(file: BinaryIO, size: int) -> int:
    """A writer that lost power leaves zeros, which would complete its last record with false values."""
    while size:
        start = file.seek(max(0, size - 2**16))
        kept = len(file.read(size - start).rstrip(b"\0"))
        size = start + kept
        if kept:
            break
    return size


def _lookalikes(data: bytearray) -> tuple[Indices, Indices]:
    """Wherever the bytes could be the header of a PTR, and of a PIR. The two have one subtype."""
    codes = np.frombuffer(data, np.uint8)
    starts = np.flatnonzero(codes[3:] == PTR & 0xFF)
    types = codes[starts + 2]
    return starts[types == PTR >> 8], starts[types == PIR >> 8]


def _bounds(block: Block, ptrs: Indices, stop: int) -> Indices:
    """Follows the lengths up to `stop`. The last record may end beyond the block.

    Nearly all records are PTRs, so the walk passes in one step over each run of their lookalikes in which
    every one ends where the next starts.
    """
    data, stop = block.data, min(stop, len(block.data) - HEADER + 1)
    likely = ptrs[ptrs < stop]
    ends = likely + HEADER + block.numbers("u2")[likely]
    lasts = np.flatnonzero(ends != np.append(likely[1:], -1))
    firsts = np.append(0, lasts + 1)[:-1]
    run_ends = dict(zip(likely[firsts].tolist(), ends[lasts].tolist(), strict=True))

    length_at = Struct(f"{block.order}H").unpack_from
    steps, at = [], 0
    while at < stop:
        steps.append(at)
        at = run_ends.get(at) or at + HEADER + length_at(data, at)[0]
    walked = np.array([*steps, at])
    passed = np.repeat(np.isin(likely[firsts], walked), lasts - firsts + 1)
    passed[firsts] = False
    return np.sort(np.concatenate([walked, likely[passed]]), kind="stable")


def _check_no_part_is_hidden(block: Block, pirs: Indices) -> None:
    """A false length that passes over the start of a part would give one part's results to another."""
    bounds = block.bounds
    found = pirs[pirs < min(bounds[-1], len(block.data) - 2 * HEADER - 1)]
    follower = block.numbers(">u2")[found + HEADER + 4]
    found = found[(block.numbers("u2")[found] == 2) & np.isin(follower, _AFTER_PIR)]
    holders = bounds[np.searchsorted(bounds, found, "right") - 1]
    if (holders != found).any():
        raise damaged(block.offset + holders[holders != found][0], "a record runs on into the next part")


def _check_lengths(block: Block) -> None:
    starts, lengths, kinds = block.bounds[:-1], np.diff(block.bounds) - HEADER, block.kinds
    wrong = np.zeros(len(starts), np.bool_)
    for kind, (fewest, most) in _LENGTHS.items():
        wrong |= (kinds == kind) & ((lengths < fewest) | (lengths > most))
    # A test's text follows the fixed fields, and an MPR's states and results.
    text = np.full(len(starts), FIXED_END)
    mprs = np.flatnonzero((kinds == MPR) & (lengths >= FIXED_END))
    pins, results = (block.numbers("u2")[starts[mprs] + HEADER + FLAGS_END + at].astype(int) for at in (0, 2))
    text[mprs] += (pins + 1) // 2 + 4 * results
    letters = np.frombuffer(block.data, np.uint8).take(starts + HEADER + text, mode="clip")
    overruns = (text > lengths) | ((text < lengths) & (text + letters >= lengths))
    wrong |= ((kinds == PTR) | (kinds == MPR)) & (lengths > FLAGS_END) & overruns
    if wrong.any():
        raise damaged(block.offset + starts[wrong.argmax()], "a record's length does not fit its fields")
