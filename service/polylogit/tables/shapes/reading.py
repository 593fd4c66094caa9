"""From the files that a user gives to their parts: as one table, or in pieces."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from pathlib import Path
from typing import NamedTuple, cast

import numpy as np
import polars as pl

from polylogit.errors import InvalidInput, TooLarge
from polylogit.schemas.options import FileOptions
from polylogit.tables.notation import Notation
from polylogit.tables.readers.files import pieces, read_table, unpacked_bytes
from polylogit.tables.series import SeriesTable, table_of_series
from polylogit.tables.shapes.archives import Unpacker
from polylogit.tables.shapes.files import File, Values, folder_values, shared_folder
from polylogit.tables.shapes.stacking import Header, file_warnings, joint_columns, naming, stacked
from polylogit.tables.shapes.strays import is_stray
from polylogit.tables.table import Table, canonical, listing


class TableFile(NamedTuple):
    """`name` is empty for a lone file, which messages need not name. `values` are those of its folders."""

    path: Path
    name: str
    values: Values


class Piece(NamedTuple):
    """A picklable reader of some of a file's parts."""

    file: str
    read: Callable[[], SeriesTable]


@dataclass(frozen=True)
class TableFiles:
    """Files that each hold a table. `expected` has the names that a model will look for."""

    files: Sequence[TableFile]
    warnings: Sequence[str]
    options: FileOptions
    expected: Sequence[str]
    max_bytes: int

    @cached_property
    def unpacked_bytes(self) -> int:
        sizes = []
        for file in self.files:
            with naming(file.name):
                sizes.append(unpacked_bytes(file.path))
        return sum(sizes)

    def check_size(self) -> None:
        if self.unpacked_bytes > self.max_bytes:
            raise TooLarge(
                f"The data unpacks to over {self.max_bytes:,} bytes; "
                "split it, or raise POLYLOGIT_MAX_UPLOAD_BYTES."
            )

    def whole(self, required: Sequence[str] = ()) -> SeriesTable:
        """All the parts as one table. Each of several files must have the `required` columns."""
        if len(self.files) == 1 and not self.files[0].name:
            return self._shaped(self.files[0], self._reader(self.files[0], self.max_bytes))
        self.check_size()
        tables, room = [], self.max_bytes
        for file in self.files:
            tables.append(self._shaped(file, self._reader(file, room)))
            room -= tables[-1].rows * len(tables[-1].names)  # A workbook's size shows only now.
        return self._joined([file.name for file in self.files], tables, required)

    def narrowed(self, required: Sequence[str], needed: Sequence[str]) -> SeriesTable:
        """The same from pieces, of which only the `needed` scores are kept, as numbers."""
        pieces = self.pieces()
        tables = [_narrowed(piece.read(), required, needed) for piece in pieces]
        return self._joined([piece.file for piece in pieces], tables, required)

    def _joined(
        self, files: Sequence[str], tables: Sequence[SeriesTable], required: Sequence[str]
    ) -> SeriesTable:
        headers = [_header(file, table, required) for file, table in zip(files, tables, strict=True)]
        names, left_out = joint_columns(headers, keep_all=bool(self.expected))
        told = file_warnings(files, [table.warnings for table in tables])
        return stacked(files, tables, names, [*self.warnings, *told, *left_out])

    def in_turn(self, required: Sequence[str]) -> Iterator[SeriesTable]:
        """The pieces, one at a time, each with the columns and the style of the first."""
        first, style, warnings = None, None, list(self.warnings)
        for file, read in self.pieces():
            table = read()
            header = _header(file, table, required)
            first, style = first or header, style or table.style
            names, _ = joint_columns([first, header], keep_all=True)
            if more := names[len(first.names) :]:
                warnings.append(f"{file}: {first.file} has no column {listing(more)}, so that is left out.")
            warnings += file_warnings([file], [table.warnings])
            yield replace(stacked([file], [table], first.names, warnings), style=style)
            warnings = []

    def pieces(self) -> list[Piece]:
        found = []
        for file in self.files:
            with naming(file.name):
                reads = pieces(file.path, self.options, expected=self.expected)
            alone = replace(self, files=[file])  # A piece is pickled, and need not carry all the names.
            found += [Piece(file.name, partial(alone._shaped, file, read)) for read in reads]
        return found

    def _reader(self, file: TableFile, max_bytes: int) -> Callable[[], Table]:
        return partial(read_table, file.path, self.options, max_bytes=max_bytes, expected=self.expected)

    def _shaped(self, file: TableFile, read: Callable[[], Table]) -> SeriesTable:
        with naming(file.name):
            table = cast(SeriesTable, read())
        for name, value in file.values.items():
            if name not in table and (table.named or not self.expected):
                table = table.with_constant(name, value)
        return table


def _header(file: str, table: Table, required: Sequence[str]) -> Header:
    lacking = [f'"{name}"' for name in required if table.named and name not in table]
    if lacking and file:
        raise InvalidInput(f"{file} has no column {listing(lacking)}; it has {listing(table.names)}.")
    return Header(file, table.names, table.named, table.declared)


def _narrowed(table: SeriesTable, features: Sequence[str], needed: Sequence[str]) -> SeriesTable:
    """A column that is not needed stays unless it holds fractions: it may be the label, or name the part."""
    features, needed = list(map(canonical, features)), list(map(canonical, needed))
    names, cells, notations = [], [], []
    for place, name in enumerate(table.names):
        column = table.convert(place)
        measured = (
            column.codes is None and not column.worded and len(np.unique(column.numbers[:1000] % 1)) > 100
        )
        if not measured or canonical(name) in needed or not table.named:
            as_numbers = measured and canonical(name) in features
            names.append(name)
            cells.append(pl.Series(column.numbers) if as_numbers else table.series(place))
            notations.append(Notation() if as_numbers else table.notations[place])
    lines = np.fromiter(map(table.line, range(table.rows)), np.intp, table.rows)
    return table_of_series(
        names,
        table.rows,
        cells.__getitem__,
        notations,
        named=table.named,
        line=lines.item,
        warnings=table.warnings,
        declared=table.declared,
    )


@contextmanager
def table_files(
    given: Sequence[File], options: FileOptions, expected: Sequence[str], max_bytes: int, scratch: Path | None
) -> Iterator[TableFiles]:
    """Archives stay unpacked meanwhile, under `scratch` or else the system's temporary folder."""
    with ExitStack() as stack:
        folder = cache(
            lambda: Path(stack.enter_context(tempfile.TemporaryDirectory(prefix=".polylogit-", dir=scratch)))
        )
        unpacker, start = Unpacker(folder, max_bytes), len(shared_folder(given))
        found = [inner for file in given for inner in unpacker.files_of(file)]
        lone = (
            len(given) == 1 and [file.name for file in found] == [given[0].name] and found[0].path is not None
        )
        strays = {} if lone else dict.fromkeys(filter(is_stray, found))
        passed_over = [file.name[start:] or "a file" for file in strays]
        tables = [(file.path, file.name) for file in found if file.path and file not in strays]
        if not tables:
            held = f"only {listing(passed_over)}" if strays else "nothing"
            raise InvalidInput(f"No table was found, but {held}; give CSV, xlsx, Parquet or STDF files.")
        values = _columns_of_folders([name for _, name in tables], expected)
        files = [
            TableFile(path, "" if lone else name[start:] or f"file {place + 1}", own)
            for place, ((path, name), own) in enumerate(zip(tables, values, strict=True))
        ]
        warnings = (
            [f"Passed over what is hidden or holds no table: {listing(passed_over, 20)}."] if strays else []
        )
        yield TableFiles(files, warnings, options, expected, max_bytes)


def _columns_of_folders(names: Sequence[str], expected: Sequence[str]) -> list[Values]:
    """A value that all files share tells only where the data is kept, unless a model looks for it."""
    values, wanted = list(map(folder_values, names)), set(map(canonical, expected))
    shared = set.intersection(*(set(found.items()) for found in values))
    keys = dict.fromkeys(
        key
        for found in values
        for key in found
        if (key, found[key]) not in shared or canonical(key) in wanted
    )
    return [{key: found.get(key) for key in keys} for found in values]
