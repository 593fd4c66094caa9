"""Whatever is passed as scores. A request comes as `Uploaded` or as a table, so it can never name a file."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from polylogit.errors import InvalidInput
from polylogit.schemas.options import FileOptions, LabelOptions
from polylogit.settings import Settings, default_settings
from polylogit.tables.cells import is_data_frame, table_of, unwrapped
from polylogit.tables.shapes.files import Uploaded, WithVerdicts, files_in, paths_of, scores_of, shared_folder
from polylogit.tables.table import Table

if TYPE_CHECKING:
    from polylogit.tables.series import SeriesTable
    from polylogit.tables.shapes.reading import Piece, TableFiles

LARGE_FILE_BYTES = 2**28


def are_files(source: Any) -> bool:
    return isinstance(scores_of(source), Uploaded) or bool(paths_of(source))


def opened(
    source: Any,
    options: FileOptions,
    expected: Sequence[str],
    settings: Settings | None,
    shared: bool = False,
) -> "AbstractContextManager[TableFiles]":
    """With `shared`, archives are unpacked beside the files, where a cluster's workers see them."""
    from polylogit.tables.shapes.reading import table_files

    max_bytes, scores = (settings or default_settings()).max_upload_bytes, scores_of(source)
    if isinstance(scores, Uploaded):
        return table_files(scores.files, options, expected, max_bytes, scores.folder)
    files = files_in(source)
    return table_files(files, options, expected, max_bytes, Path(shared_folder(files)) if shared else None)


def are_large(source: Any, files: "TableFiles") -> bool:
    """Whether to read in pieces. The limit on size then holds only for a request."""
    if len(files.files) == 1:
        large = files.files[0].path.stat().st_size > LARGE_FILE_BYTES
    else:
        large = files.unpacked_bytes > min(LARGE_FILE_BYTES, files.max_bytes)
    if large and isinstance(scores_of(source), Uploaded):
        files.check_size()
    return large and (files.unpacked_bytes > files.max_bytes or not files.are_long())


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
    scores = scores_of(source)
    if are_files(source):
        from polylogit.tables.shapes.large import narrowed

        with opened(source, options, expected, settings) as files:
            large = needed and are_large(source, files)
            table = narrowed(files, required, needed) if large else files.whole(required)
    elif is_data_frame(scores):
        from polylogit.tables.frames import table_of_frame
        from polylogit.tables.shapes.long.pivot import widened

        table = widened(table_of_frame(scores, expected), options.shape, expected)
    elif scores is source:
        return table_of(unwrapped(source, expected), expected)
    else:
        raise InvalidInput('With "verdicts", give the scores as files or as a data frame.')
    return with_any_verdicts(table, source, options, settings)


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
    from polylogit.tables.shapes.large import in_turn

    with opened(source, options, expected, settings) as files:
        yield from in_turn(files, required) if are_large(source, files) else [files.whole(required)]


def with_any_verdicts(
    table: "SeriesTable", source: Any, options: FileOptions, settings: Settings | None
) -> "SeriesTable":
    if not isinstance(source, WithVerdicts):
        return table
    from polylogit.tables.shapes.verdicts import join_of

    assert isinstance(options, LabelOptions)
    return join_of(table, _verdicts(source, options, settings), options).added_to(table)


def pieces_of(
    files: "TableFiles", source: Any, options: LabelOptions, settings: Settings
) -> "tuple[list[Piece], list[str]]":
    """The pieces with any verdicts, and the warnings that belong to no one piece."""
    if not isinstance(source, WithVerdicts):
        return files.pieces(), list(files.warnings)
    from polylogit.tables.shapes.large import pieces_with_verdicts

    pieces, join = pieces_with_verdicts(files, _verdicts(source, options, settings), options)
    return pieces, [*files.warnings, *join.warnings]


def _verdicts(source: WithVerdicts, options: LabelOptions, settings: Settings | None) -> "SeriesTable":
    """Something is always expected, since an STDF file then keeps the parts that have no results."""
    from polylogit.tables.shapes.headers import naming

    if not (are_files(source.verdicts) or is_data_frame(source.verdicts)):
        raise InvalidInput('"verdicts" must be a file or a data frame; values for each row go in "labels".')
    own = FileOptions(decimal=options.decimal, sheet=options.sheet)
    with naming("The verdicts"):
        return cast("SeriesTable", table_from(source.verdicts, own, [options.label or "verdict"], settings))


def in_pieces(source: Any, scheduler: str | None) -> bool:
    """Whether training may have to read in pieces. For files, that shows only once they are unpacked."""
    return scheduler is not None or hasattr(source, "npartitions") or are_files(source)
