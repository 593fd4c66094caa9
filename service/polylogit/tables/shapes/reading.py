"""From the files that a user gives to their parts: as one table, or in pieces."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from pathlib import Path
from typing import NamedTuple, cast

from polylogit.errors import InvalidInput, TooLarge
from polylogit.schemas.options import FileOptions
from polylogit.tables.readers.files import format_of, pieces, read_table, unpacked_bytes
from polylogit.tables.readers.formats import FORMATS, KINDS
from polylogit.tables.roles.detection import is_export
from polylogit.tables.roles.identity import identity_of
from polylogit.tables.series import SeriesTable
from polylogit.tables.shapes.archives import Unpacker
from polylogit.tables.shapes.files import File, Values, folder_values, shared_folder
from polylogit.tables.shapes.headers import Header, file_warnings, joint_columns, naming
from polylogit.tables.shapes.long.pivot import widened
from polylogit.tables.shapes.stacking import stacked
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
    """Files that each hold a table. `expected` has the names that a model will look for.

    `scratch` gives a private folder, which lasts as long as the files do.
    """

    files: Sequence[TableFile]
    warnings: Sequence[str]
    options: FileOptions
    expected: Sequence[str]
    max_bytes: int
    scratch: Callable[[], Path] = Path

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
            return self._all_of(self.files[0])
        self.check_size()
        files, tables, room = [file.name for file in self.files], [], self.max_bytes
        for file in self.files:
            tables.append(self._with_values(file, self._reader(file, room)))
            room -= tables[-1].rows * len(tables[-1].names)  # A workbook's size shows only now.
        if len({frozenset(map(canonical, table.names)) for table in tables}) == 1:
            # Long tables of one kind are joined first, since a part may go on in the next file.
            table = self._wide("", self.joined(files, tables, ()))
            header_of(files[0], table, required)
            return table
        return self.joined(files, list(map(self._wide, files, tables)), required)

    def joined(
        self, files: Sequence[str], tables: Sequence[SeriesTable], required: Sequence[str]
    ) -> SeriesTable:
        tables = _with_shared_tags(tables)
        headers = [header_of(file, table, required) for file, table in zip(files, tables, strict=True)]
        names, left_out = joint_columns(
            headers, keep_all=bool(self.expected), label=getattr(self.options, "label", None)
        )
        told = file_warnings(files, [table.warnings for table in tables])
        return stacked(files, tables, names, [*self.warnings, *told, *left_out])

    def are_slow_to_read(self) -> bool:
        return not all(FORMATS[format_of(file.path)].quick for file in self.files)

    def are_long(self) -> bool:
        """Whether the first file has a row for each measurement."""
        return self._is_long(self.files[0], self._reads(self.files[0])[0])

    def pieces(self) -> list[Piece]:
        """A long table is one piece, since a part's measurements may be anywhere in it."""
        found = []
        for file in self.files:
            alone = TableFiles([file], (), self.options, self.expected, self.max_bytes)  # to be pickled
            reads = self._reads(file)
            if len(reads) == 1 or self._is_long(file, reads[0]):
                found.append(
                    Piece(file.name, partial(alone._all_of, file, reads[0] if len(reads) == 1 else None))
                )
            else:
                found += [Piece(file.name, partial(alone._with_values, file, read)) for read in reads]
        return found

    def _reads(self, file: TableFile) -> list[Callable[[], Table]]:
        with naming(file.name):
            return pieces(file.path, self.options, expected=self.expected, max_bytes=self.max_bytes)

    def _reader(self, file: TableFile, max_bytes: int) -> Callable[[], Table]:
        return partial(read_table, file.path, self.options, max_bytes=max_bytes, expected=self.expected)

    def _is_long(self, file: TableFile, read: Callable[[], Table]) -> bool:
        table = self._with_values(file, read)
        return self._wide(file.name, table) is not table

    def _all_of(self, file: TableFile, read: Callable[[], Table] | None = None) -> SeriesTable:
        return self._wide(file.name, self._with_values(file, read or self._reader(file, self.max_bytes)))

    def _wide(self, file: str, table: SeriesTable) -> SeriesTable:
        with naming(file):
            return widened(table, self.options.shape, self.expected)

    def _with_values(self, file: TableFile, read: Callable[[], Table]) -> SeriesTable:
        with naming(file.name):
            table = cast(SeriesTable, read())
        for name, value in file.values.items():
            if name not in table and (table.named or not self.expected):
                table = table.with_constant(name, value)
        return table


def header_of(file: str, table: Table, required: Sequence[str]) -> Header:
    lacking = [f'"{name}"' for name in required if table.named and name not in table]
    if lacking and file:
        raise InvalidInput(f"{file} has no column {listing(lacking)}; it has {listing(table.names)}.")
    return Header(file, table.names, table.named, table.declared)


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
            raise InvalidInput(f"No table was found, but {held}; give {KINDS}.")
        values = _columns_of_folders([name for _, name in tables], expected)
        files = [
            TableFile(path, "" if lone else name[start:] or f"file {place + 1}", own)
            for place, ((path, name), own) in enumerate(zip(tables, values, strict=True))
        ]
        warnings = (
            [f"Passed over what is hidden or holds no table: {listing(passed_over, 20)}."] if strays else []
        )
        yield TableFiles(files, warnings, options, expected, max_bytes, folder)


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


def _with_shared_tags(tables: Sequence[SeriesTable]) -> Sequence[SeriesTable]:
    """An export of the record calls its identifier, lot and the like what the files beside it do."""
    others = [table for table in tables if not is_export(table)]
    if not 0 < len(others) < len(tables):
        return tables
    tags = identity_of(others[0]).tags

    def renamed(export: SeriesTable) -> SeriesTable:
        free = {tag: name for tag, name in tags.items() if name not in export}
        return replace(export, names=[free.get(name, name) for name in export.names])

    return [renamed(table) if is_export(table) else table for table in tables]
