"""An STDF file as a table, whole or in pieces."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from polylogit.core.arrays import GAP, Mask
from polylogit.errors import InvalidInput
from polylogit.schemas.options import FileOptions
from polylogit.tables.declared import Declared
from polylogit.tables.readers.stdf.framing import blocks_of
from polylogit.tables.readers.stdf.parts import BOOKKEEPING, DUTIES, parts_of
from polylogit.tables.readers.stdf.records import records_of
from polylogit.tables.readers.stdf.results import Collector, Results, check_cells
from polylogit.tables.series import table_of_series
from polylogit.tables.table import Column, Table, canonical, plural

# A file up to this size is one piece, and is read again for each pass. A larger one is read once, and its
# results are held in single precision, which takes a fraction of the file's size and of the time.
ONE_PIECE_BYTES = 2**26
PIECE_CELLS = 2**21


@dataclass(frozen=True)
class Datalog:
    """The parts of a file or of a piece, after `before` others. `blocks` hold their results, in order."""

    parts: pl.DataFrame
    failed: Mask
    blocks: Sequence[Results]
    tests: Sequence[str]
    declared: Declared
    warnings: Sequence[str]
    before: int = 0


def read(path: Path, options: FileOptions, max_bytes: int, expected: Sequence[str]) -> Table:
    return _table(_datalog_of(path), expected)


def pieces(
    path: Path, options: FileOptions, rows_each: int, expected: Sequence[str] = ()
) -> list[Callable[[], Table]]:
    size = path.stat().st_size
    if size <= ONE_PIECE_BYTES:
        return [partial(read, path, options, size, expected)]
    whole = _datalog_of(path)
    rows_each = max(1, min(rows_each, PIECE_CELLS // len(whole.tests or "1")))
    before = np.cumsum([0, *(len(block.logged) for block in whole.blocks)]).tolist()
    cuts = np.unique(np.array(before[:-1]) // rows_each, return_index=True)[1].tolist()
    found: list[Callable[[], Table]] = []
    for first, last in pairwise([*cuts, len(whole.blocks)]):
        rows = slice(before[first], before[last])
        piece = replace(
            whole,
            parts=whole.parts[rows],
            failed=whole.failed[rows],
            blocks=whole.blocks[first:last],
            warnings=() if first else whole.warnings,
            before=rows.start,
        )
        found.append(partial(_table, piece, expected))
    return found


def _datalog_of(path: Path) -> Datalog:
    collector, blocks, closed, parts_read = Collector(), [], False, 0
    kept: dict[str, list[pl.DataFrame]] = {kind: [] for kind in ("MIR", "WIR", "WRR", "PRR")}
    for block in blocks_of(path):
        records = records_of(block)
        blocks.append(collector.collect(records))
        closed, parts_read = block.closed, parts_read + records.frames["PRR"].height
        check_cells(parts_read * len(collector.program.names), path.stat().st_size)
        for kind, frames in kept.items():
            frames.append(records.frames[kind])
    if not parts_read:
        raise InvalidInput("The STDF file has no finished part (PRR); give one in which parts were tested.")
    if not collector.program.names:
        raise InvalidInput(
            "The STDF file has no parametric results (PTR or MPR); have the tester log them for each part."
        )
    warnings = []
    if not closed:
        warnings.append(
            f"The STDF file is cut off after {plural(parts_read, 'part')}; one that was still being tested "
            "is left out."
        )
    if unowned := collector.unowned + collector.waiting * closed:
        warnings.append(f"Skipped {plural(unowned, 'test record')} outside any finished part.")
    parts, failed = parts_of({kind: pl.concat(frames) for kind, frames in kept.items()})
    program = collector.program
    return Datalog(parts, failed.to_numpy(), blocks, program.names, program.declared(), warnings)


def _table(datalog: Datalog, expected: Sequence[str]) -> Table:
    """Parts without results teach nothing. But a model that expects columns owes each part an answer."""
    logged = np.concatenate([block.logged for block in datalog.blocks])
    passed = datalog.parts["verdict"].eq_missing("pass").to_numpy()
    rows = np.arange(len(logged)) if expected else np.flatnonzero(logged)
    parts = datalog.parts if expected else datalog.parts.filter(logged)
    scores = np.full((len(datalog.tests), len(rows)), GAP, np.float32)
    places, start = np.flatnonzero(logged[rows]), 0
    for block in datalog.blocks:
        tests, count = block.scores.shape
        scores[:tests, places[start : start + count]] = block.scores
        start += count
    ran = np.count_nonzero(~np.isnan(scores) & passed[rows], axis=1).tolist()
    unlogged = {"accept": int(np.sum(~logged & passed)), "reject": int(np.sum(~logged & ~passed))}
    declared = replace(
        datalog.declared,
        duties={duty: name for duty, name in DUTIES.items() if name in parts},
        bookkeeping=frozenset(BOOKKEEPING).intersection(parts.columns),
        tests=dict(zip(datalog.tests, ran, strict=True)),
        passing=int(np.count_nonzero(logged & passed)),
        failed=datalog.failed[rows],
        without_results={} if expected or logged.all() else unlogged,
    )
    names = [*parts.columns, *datalog.tests]
    names += _unrun_tests(names, expected)

    def results(place: int) -> NDArray[np.float32]:
        test = place - parts.width
        return scores[test] if test < len(scores) else np.full(len(rows), GAP, np.float32)

    def convert(place: int) -> Column:
        if place < parts.width:
            return table.convert(place)
        return Column(names[place], results(place).astype(np.float64))

    table = table_of_series(
        names,
        len(rows),
        lambda place: parts.to_series(place) if place < parts.width else pl.Series(results(place)),
        line=lambda row: datalog.before + int(rows[row]) + 1,
        warnings=datalog.warnings,
        declared=declared,
    )
    return replace(table, convert=convert)


def _unrun_tests(names: Sequence[str], expected: Sequence[str]) -> list[str]:
    """A test that no part ran leaves no record. A file with none of a model's tests is of another program."""
    present = set(map(canonical, names))
    tests = [name for name in expected if name.partition(" ")[0].isdecimal()]
    unrun = [name for name in tests if canonical(name) not in present]
    return unrun if len(unrun) < len(tests) else []
