"""The files that folders and patterns stand for, and the columns that `key=value` folders give them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from glob import glob
from os import PathLike
from pathlib import Path
from urllib.parse import unquote

from polylogit.errors import InvalidInput
from polylogit.tables.series import SeriesTable
from polylogit.tables.table import Table

# How Hive, Spark and pyarrow name the folder of the rows that have no value.
_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"
# Such as .crc files, _SUCCESS, and the lock on an open workbook.
_HIDDEN = (".", "_", "~$")


def files_in(sources: Iterable[str | PathLike[str]]) -> list[Path]:
    """Each file once, in the order given, and by name within a folder or a pattern."""
    files = []
    for source in map(str, sources):
        matches = [source] if Path(source).exists() else sorted(glob(source, recursive=True))  # noqa: PTH207
        found = [file for match in matches for file in _files_under(Path(match))]
        if not found:
            raise InvalidInput(f"No file matches {source}.")
        files += [file.absolute() for file in found]
    return list(dict.fromkeys(files))


def _files_under(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    shown = [
        inner for inner in sorted(path.iterdir()) if "=" in inner.name or not inner.name.startswith(_HIDDEN)
    ]
    return [file for inner in shown for file in _files_under(inner)]


def folder_values(path: Path) -> dict[str, str | None]:
    """The values that the folders above a file give to all its rows."""
    pairs = [folder.partition("=") for folder in path.absolute().parent.parts]
    return {
        unquote(key): None if value == _NO_VALUE else unquote(value)
        for key, equals, value in pairs
        if key and equals
    }


def varying_values(files: Sequence[Path]) -> list[dict[str, str | None]]:
    """Each file's folder values, without those that all share: they tell where the data is kept, no more."""
    values = list(map(folder_values, files))
    shared = set.intersection(*(set(found.items()) for found in values))
    return [{key: value for key, value in found.items() if (key, value) not in shared} for found in values]


def with_values(table: Table, values: Mapping[str, str | None]) -> Table:
    """The table with a last column for each value that it has no column for."""
    for name, value in values.items():
        if name not in table and isinstance(table, SeriesTable):
            table = table.with_constant(name, value)
    return table


def read_with_values(read: Callable[[], Table], values: Mapping[str, str | None]) -> Table:
    return with_values(read(), values)
