"""From PTRs and MPRs, among which the sites interleave, to a column for each test and a row for each part."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
import pyarrow
from numpy.typing import NDArray

from polylogit.core.arrays import GAP, UNREADABLE, Indices, Mask
from polylogit.errors import TooLarge
from polylogit.tables.readers.stdf.framing import BLOCK_BYTES, damaged
from polylogit.tables.readers.stdf.program import Program, Setup
from polylogit.tables.readers.stdf.records import Records
from polylogit.tables.table import canonical
from polylogit.tables.tally import repeats

# The parts that are being tested at one time have fewer records than this.
MOST_WAITING = 2_000_000
# Gaps take no room in the file, so a small one could stand for a vast table.
SPARSE_CELLS = 50_000_000

# TEST_FLG: alarm, invalid, unreliable, timeout, aborted. PARM_FLG: scale error, drift, oscillation.
_TEST_INVALID, _PARM_INVALID, _NOT_EXECUTED = 0b101111, 0b111, 0b10000
_OFFSET_BITS = 40


@dataclass(frozen=True)
class Results:
    """`scores` is [columns, logged parts]. `logged` marks the parts that have any result."""

    scores: NDArray[np.float32]
    logged: Mask


class Collector:
    """Gives each result to the next PRR of its site, unless a PIR starts another part there first."""

    def __init__(self) -> None:
        self.program = Program()
        self.unowned = 0
        self._waiting = pl.DataFrame()
        self._setups: dict[int, dict[str, Any]] = {}
        self._executed: set[int] = set()

    @property
    def waiting(self) -> int:
        """How many records still wait for the end of their part."""
        return self._waiting.height

    def collect(self, records: Records) -> Results:
        """The results of the parts that end in this block."""
        frames, setups = records.frames, self._setups | records.setups
        self.program.add_pins(frames["PMR"])
        tests = pl.concat([self._waiting, frames["PTR"], frames["MPR"]], how="diagonal")
        if frames["MPR"].height:
            tests = tests.sort("byte_offset")
        rows, waits, runs = _owners(tests, frames["PIR"], frames["PRR"])
        self._waiting = tests.filter(waits)
        self._setups = {key: setups[key] for key in self._waiting["setup"].unique()}
        if self.waiting > MOST_WAITING:
            raise damaged(self._waiting["byte_offset"][0], "the results from here on belong to no part")
        numbers = tests["TEST_NUM"].to_numpy().astype(np.intp)
        executed = _executed(tests)
        self.unowned += int(np.count_nonzero(executed & (rows < 0) & ~waits))
        counted = ~self._only_defaults(numbers, executed, waits)
        turns = np.zeros(tests.height, np.intp)
        turns[counted] = repeats((runs << 32 | numbers)[counted])
        # Records that are set up alike are looked at once.
        keys = tests["setup"].to_numpy()
        alike, firsts = _factorized(turns << _OFFSET_BITS | keys)
        read = [
            self.program.setup_of(setups[key], turn)
            for key, turn in zip(keys[firsts].tolist(), turns[firsts].tolist(), strict=True)
        ]
        return self._results(tests, read, alike, np.where(counted, rows, -1), frames["PRR"].height)

    def _only_defaults(self, numbers: Indices, executed: Mask, waits: Mask) -> Mask:
        """The records that set a test up before it first runs. A later skipped one keeps its turn."""
        earlier = self._executed
        self._executed = earlier | set(pl.Series(numbers[executed & ~waits]).unique())
        if executed.all():
            return ~executed
        records = pl.DataFrame({"number": numbers, "executed": executed})
        has_run = pl.col("executed").cum_sum().over("number") > 0
        return ~records.select(has_run | pl.col("number").is_in(earlier)).to_series().to_numpy()

    def _results(
        self, tests: pl.DataFrame, setups: list[Setup], alike: Indices, rows: Indices, parts: int
    ) -> Results:
        """`alike` is each record's place among the setups. A slot is one result of one setup."""
        slots = [(name, setup) for setup in setups for name in setup.names]
        sizes = np.array([len(setup.names) for setup in setups], np.intp)
        first_slot, counts = np.cumsum(sizes) - sizes, sizes[alike]

        # From here on, arrays have an entry for each result.
        slot = np.repeat(first_slot[alike] - np.cumsum(counts) + counts, counts) + np.arange(counts.sum())
        owned = np.repeat(rows >= 0, counts)
        slot, row, values = slot[owned], np.repeat(rows, counts)[owned], _values(tests, counts)[owned]
        names: dict[str, int] = {}
        same_name = np.array([names.setdefault(canonical(name), len(names)) for name, _ in slots], np.intp)
        repeat = repeats(row * len(slots) + same_name[slot])
        ran = np.repeat(_executed(tests), counts)[owned]
        keys = (repeat * len(slots) + slot)[ran]
        kind, examples = _factorized(keys)
        columns = [
            self.program.column_of(slots[at][0], times, slots[at][1])
            for times, at in (divmod(one, len(slots)) for one in keys[examples].tolist())
        ]

        logged = np.bincount(row[ran], minlength=parts) > 0
        shape = len(self.program.names), int(np.count_nonzero(logged))
        check_cells(shape[0] * shape[1], BLOCK_BYTES)
        scores = np.full(shape, GAP, np.float32)
        scores[np.array(columns, np.intp)[kind], (np.cumsum(logged) - 1)[row[ran]]] = values[ran]
        return Results(scores, logged)


def check_cells(cells: int, size: int) -> None:
    if cells > SPARSE_CELLS + size:
        raise TooLarge("Nearly every result of this STDF file is absent; split it by test program.")


def _executed(tests: pl.DataFrame) -> Mask:
    return np.asarray(tests["TEST_FLG"].to_numpy() & _NOT_EXECUTED == 0)


def _by_site(records: pl.DataFrame) -> Indices:
    """Keys that sort records by head, site and place in the file."""
    head, site, offset = (
        records[name].to_numpy().astype(np.intp) for name in ("HEAD_NUM", "SITE_NUM", "byte_offset")
    )
    return (head << 8 | site) << _OFFSET_BITS | offset


def _owners(tests: pl.DataFrame, starts: pl.DataFrame, ends: pl.DataFrame) -> tuple[Indices, Mask, Indices]:
    """Each record's part among `ends` or -1, whether its part is yet to end, and its run of records."""
    keys, *bounds = map(_by_site, (tests, starts, ends))
    marks = np.concatenate([*bounds, [np.iinfo(np.int64).max]])
    order = np.argsort(marks)
    following = np.searchsorted(marks[order], keys)
    sites = keys >> _OFFSET_BITS
    waits = marks[order[following]] >> _OFFSET_BITS != sites
    rows = np.where(waits, -1, np.maximum(order[following] - starts.height, -1))
    return rows, waits, following + sites


def _factorized(keys: Indices) -> tuple[Indices, Indices]:
    """Each key's place among the distinct ones, which are in order of appearance, and where each first is."""
    codes = pyarrow.array(keys).dictionary_encode().indices.to_numpy()
    return codes, np.flatnonzero(np.diff(np.maximum.accumulate(codes), prepend=-1))


def _values(tests: pl.DataFrame, counts: Indices) -> NDArray[np.float32]:
    invalid = (pl.col("TEST_FLG") & _TEST_INVALID != 0) | (pl.col("PARM_FLG") & _PARM_INVALID != 0)
    values = np.repeat(tests["RESULT"].to_numpy(), counts)
    of_pins = np.repeat(tests["RSLT_CNT"].is_not_null().to_numpy(), counts)
    values[of_pins] = tests["RTN_RSLT"].explode(empty_as_null=False, keep_nulls=False).to_numpy()
    values[np.repeat(tests.select(invalid).to_series().to_numpy(), counts) | ~np.isfinite(values)] = (
        UNREADABLE
    )
    return values
