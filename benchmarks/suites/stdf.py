"""From an STDF file to a table with every column converted, against pystdf's bare parse."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.errors import BenchmarkError
from benchmarks.results import US, Row, compare
from benchmarks.run import Run
from benchmarks.timing import clock
from polylogit.schemas.options import FileOptions
from polylogit.tables.source import table_from
from polylogit.tables.table import Table
from scripts.stdf_writer import lot

PEER = "pystdf"
TESTS = [(f"generated test {number}", 1.0, 2.0, "V") for number in range(75)]


def measure(run: Run) -> Iterator[Row]:
    for parts in (900,) if run.quick else (900, 4500):
        path = run.folder / f"{parts}.stdf"
        path.write_bytes(b"".join(lot(parts, TESTS, run.seed)))
        _same_results(_read(path), run.peer.call("peers.stdf_parsing:results", path))
        theirs, _ = run.peer.prepare("peers.stdf_parsing:parsing", path)
        seconds = run.alternate({US: partial(clock, partial(_read, path)), PEER: theirs})
        yield compare(
            f"STDF to a table, {parts:,} parts of {len(TESTS)} tests", seconds, target=20, charted=True
        )


def _read(path: Path) -> Table:
    table = table_from(path, FileOptions())
    for place in range(len(table.names)):
        table.column_at(place)
    return table


def _same_results(table: Table, parts: list[dict[int, float]]) -> None:
    for name in table.declared.tests:
        theirs = [part.get(int(name.split()[0]), np.nan) for part in parts]
        if not np.array_equal(table.column(name).numbers, theirs, equal_nan=True):
            raise BenchmarkError(f'{PEER} reads other results for "{name}".')
