"""Whatever is passed as scores. A request comes as `Uploaded` or as a table, so it can never name a file."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from polylogit.schemas.options import FileOptions
from polylogit.settings import Settings, default_settings
from polylogit.tables.cells import is_data_frame, table_of, unwrapped
from polylogit.tables.shapes.files import File, files_in, paths_of, shared_folder
from polylogit.tables.table import Table

if TYPE_CHECKING:
    from polylogit.tables.shapes.reading import TableFiles

LARGE_FILE_BYTES = 2**28


@dataclass(frozen=True)
class Uploaded:
    """A request's files, and the folder that holds them."""

    files: Sequence[File]
    folder: Path


def are_files(source: Any) -> bool:
    return isinstance(source, Uploaded) or bool(paths_of(source))


def opened(
    source: Any,
    options: FileOptions,
    expected: Sequence[str],
    settings: Settings | None,
    shared: bool = False,
) -> "AbstractContextManager[TableFiles]":
    """With `shared`, archives are unpacked beside the files, where a cluster's workers see them."""
    from polylogit.tables.shapes.reading import table_files

    max_bytes = (settings or default_settings()).max_upload_bytes
    if isinstance(source, Uploaded):
        return table_files(source.files, options, expected, max_bytes, source.folder)
    files = files_in(paths_of(source))
    return table_files(files, options, expected, max_bytes, Path(shared_folder(files)) if shared else None)


def are_large(source: Any, files: "TableFiles") -> bool:
    """Whether to read in pieces. The limit on size then holds only for a request."""
    if len(files.files) == 1:
        large = files.files[0].path.stat().st_size > LARGE_FILE_BYTES
    else:
        large = files.unpacked_bytes > min(LARGE_FILE_BYTES, files.max_bytes)
    if large and isinstance(source, Uploaded):
        files.check_size()
    return large


def table_from(
    source: Any,
    options: FileOptions,
    expected: Sequence[str] = (),
    settings: Settings | None = None,
    required: Sequence[str] = (),
    needed: Sequence[str] = (),
) -> Table:
    """All the parts as one table. Each of several files must have the `required` columns.

    If some are named as `needed`, large files are read in pieces, and their other scores are dropped.
    """
    if isinstance(source, Table):
        return source
    if are_files(source):
        with opened(source, options, expected, settings) as files:
            return (
                files.narrowed(required, needed)
                if needed and are_large(source, files)
                else files.whole(required)
            )
    if is_data_frame(source):
        from polylogit.tables.frames import table_of_frame

        return table_of_frame(source, expected)
    return table_of(unwrapped(source, expected), expected)


def tables_from(
    source: Any,
    options: FileOptions,
    expected: Sequence[str],
    settings: Settings | None,
    required: Sequence[str],
) -> Iterator[Table]:
    """The same; but large files come in pieces, each with the columns and the style of the first."""
    if not are_files(source):
        yield table_from(source, options, expected, settings)
        return
    with opened(source, options, expected, settings) as files:
        yield from files.in_turn(required) if are_large(source, files) else [files.whole(required)]


def in_pieces(source: Any, scheduler: str | None) -> bool:
    """Whether training may have to read in pieces. For files, that shows only once they are unpacked."""
    return scheduler is not None or hasattr(source, "npartitions") or are_files(source)
