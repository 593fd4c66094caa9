"""The files that paths, folders and patterns stand for, and the columns that `key=value` folders give."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from glob import glob
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import unquote

from polylogit.errors import InvalidInput
from polylogit.tables.readers.formats import SUFFIXES
from polylogit.tables.values import text_of

MOST_FILES = 10_000  # in one request, or in the archives of one command
# How Hive, Spark and pyarrow name the folder of the rows that have no value.
_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"
# What file managers, spreadsheets, Hadoop and Spark leave beside the data.
_is_litter = re.compile(
    r"__MACOSX|\._.*|\.DS_Store|Thumbs\.db|desktop\.ini|~\$.*|\.~lock.*|\..*\.crc|_SUCCESS|(_common)?_metadata"
).fullmatch
_ENDINGS = "|".join(map(re.escape, [*SUFFIXES, ".txt", ".gz", ".bz2", ".zip", ".tar", ".tgz"]))
_is_path = re.compile(rf"(?i)[^.](?:{_ENDINGS})$|/\*").search

Values = dict[str, str | None]


@dataclass(frozen=True, slots=True)
class File:
    """`name` is the file's place as its user knows it, such as lots.zip/site=3/a.csv.

    A file that is hidden has no `path`: it is only named in a warning.
    """

    path: Path | None
    name: str


@dataclass(frozen=True, slots=True)
class Uploaded:
    """A request's files, and the folder that holds them."""

    files: Sequence[File]
    folder: Path


@dataclass(frozen=True, slots=True)
class WithVerdicts:
    """Scores whose verdicts are in a second file or frame. These are no option, which a request could set."""

    scores: Any
    verdicts: Any


def with_verdicts(scores: Any, verdicts: Any) -> Any:
    return scores if verdicts is None else WithVerdicts(scores, verdicts)


def scores_of(source: Any) -> Any:
    return source.scores if isinstance(source, WithVerdicts) else source


def paths_of(source: Any) -> Sequence[str | os.PathLike[str]]:
    """The paths that a caller gave, if any. A list of text may also be one part's scores."""
    source = scores_of(source)
    if isinstance(source, str | os.PathLike):
        return [source]
    if not isinstance(source, list | tuple) or not source or not isinstance(source[0], str | os.PathLike):
        return []
    if not all(isinstance(path, str | os.PathLike) for path in source):
        return []
    if not all(isinstance(path, str) for path in source) or any(map(_is_path, source)):
        return source
    return source if all(path.lower().islower() and os.path.lexists(path) for path in source) else []


def files_in(source: Any) -> list[File]:
    """Each file once, in the order given, and by name within a folder or a pattern.

    The verdicts may lie in the same folder, and are not among them.
    """
    files: list[File] = []
    verdicts = paths_of(source.verdicts) if isinstance(source, WithVerdicts) else []
    seen = {file.path for file in files_in(verdicts) if file.path} if verdicts else set()
    for path in [os.fspath(path) for path in paths_of(source)]:
        matches = [path] if os.path.lexists(path) else sorted(glob(path, recursive=True))  # noqa: PTH207
        if not matches and not any(sign in path for sign in "*?["):
            raise InvalidInput(f'There is no file "{path}"; check its name and folder.')
        files += [file for match in matches for file in _files_under(Path(match), seen)]
        if not matches or not files:
            raise InvalidInput(
                f"No file matches {path}{', but that of the verdicts' if matches and verdicts else ''}."
            )
    return files


def _files_under(path: Path, seen: set[Path], hidden: bool = False) -> Iterator[File]:
    real = path.resolve()
    if real in seen:
        return
    seen.add(real)
    if hidden or not path.is_dir():
        yield File(None if hidden else real, text_of(Path(os.path.abspath(path)).as_posix()))  # noqa: PTH100
        return
    for inner in sorted(path.iterdir()):
        if not is_litter(inner.name):
            yield from _files_under(inner, seen, is_hidden(inner.name))


def is_litter(name: str) -> bool:
    return any(map(_is_litter, PurePosixPath(name).parts))


def is_hidden(name: str) -> bool:
    return any(
        part.startswith((".", "_")) and "=" not in part and part != ".." for part in PurePosixPath(name).parts
    )


def shared_folder(files: Sequence[File]) -> str:
    """The start that all the names share, up to a slash."""
    start = os.path.commonprefix([file.name for file in files])  # noqa: RUF071
    return start[: start.rfind("/") + 1]


def folder_values(name: str) -> Values:
    """The values that the folders above a file give to all its rows."""
    pairs = [folder.partition("=") for folder in name.split("/")[:-1]]
    return {
        unquote(key): None if value == _NO_VALUE else unquote(value)
        for key, equals, value in pairs
        if key and equals
    }
