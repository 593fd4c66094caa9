"""Whatever a Python caller passes as scores. A request never comes this way, so it can never name a file."""

from collections.abc import Sequence
from glob import has_magic
from os import PathLike
from pathlib import Path
from typing import Any

from polylogit.schemas.options import FileOptions
from polylogit.settings import Settings, default_settings
from polylogit.tables.cells import is_data_frame, plain, table_of
from polylogit.tables.table import Table

LARGE_FILE_BYTES = 2**28


def table_from(
    source: Any, options: FileOptions, expected: Sequence[str] = (), settings: Settings | None = None
) -> Table:
    if isinstance(source, Table):
        return source
    if isinstance(source, str | PathLike):
        from polylogit.tables.readers.files import read_table

        return read_table(
            Path(source),
            options,
            max_bytes=(settings or default_settings()).max_upload_bytes,
            expected=expected,
        )
    if is_data_frame(source):
        from polylogit.tables.frames import table_of_frame

        return table_of_frame(source)
    return table_of(plain(source))


def in_pieces(source: Any, scheduler: str | None) -> bool:
    """Whether to read this piece by piece: a Dask frame, a pattern, several files, or a very large one."""
    if scheduler is not None or hasattr(source, "npartitions"):
        return True
    if isinstance(source, list) and source and isinstance(source[0], str | PathLike):
        return True
    if not isinstance(source, str | PathLike):
        return False
    if Path(source).is_file():
        return Path(source).stat().st_size > LARGE_FILE_BYTES
    return has_magic(str(source))
