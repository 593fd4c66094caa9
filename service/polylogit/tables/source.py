"""Whatever a Python caller passes as scores. A request never comes this way, so it can never name a file."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from polylogit.schemas.options import FileOptions
from polylogit.settings import Settings, default_settings
from polylogit.tables.cells import is_data_frame, table_of, unwrapped
from polylogit.tables.table import Table

LARGE_FILE_BYTES = 2**28


def table_from(
    source: Any, options: FileOptions, expected: Sequence[str] = (), settings: Settings | None = None
) -> Table:
    if isinstance(source, Table):
        return source
    if isinstance(source, str | PathLike):
        from polylogit.tables.readers.files import read_table
        from polylogit.tables.readers.folders import folder_values, with_values

        path, max_bytes = Path(source), (settings or default_settings()).max_upload_bytes
        table = read_table(path, options, max_bytes=max_bytes, expected=expected)
        wanted = {key: value for key, value in folder_values(path).items() if key in expected and table.named}
        return with_values(table, wanted)
    if is_data_frame(source):
        from polylogit.tables.frames import table_of_frame

        return table_of_frame(source, expected)
    return table_of(unwrapped(source, expected), expected)


def in_pieces(source: Any, scheduler: str | None) -> bool:
    """Whether to read in pieces: a Dask frame, a folder, a pattern, several files or a huge one."""
    if scheduler is not None or hasattr(source, "npartitions"):
        return True
    if isinstance(source, list) and source and isinstance(source[0], str | PathLike):
        return True
    if not isinstance(source, str | PathLike):
        return False
    if Path(source).is_file():
        return Path(source).stat().st_size > LARGE_FILE_BYTES
    return Path(source).is_dir() or any(sign in str(source) for sign in "*?[")
