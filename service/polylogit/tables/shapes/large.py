"""Files that are too large to read at once, as deciding, evaluating and joining need their pieces."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import accumulate

import numpy as np
import polars as pl

from polylogit.schemas.options import LabelOptions
from polylogit.tables.notation import Notation
from polylogit.tables.series import SeriesTable, table_of_series
from polylogit.tables.shapes.headers import file_warnings, joint_columns
from polylogit.tables.shapes.reading import Piece, TableFiles, header_of
from polylogit.tables.shapes.stacking import stacked
from polylogit.tables.shapes.verdicts import Join, join_of
from polylogit.tables.table import canonical, listing

# Among a column's first thousand cells, more different fractions than this make it a score.
MANY_FRACTIONS = 100


def in_turn(files: TableFiles, required: Sequence[str]) -> Iterator[SeriesTable]:
    """The pieces, one at a time, each with the columns and the style of the first."""
    first, style, warnings = None, None, list(files.warnings)
    for file, read in files.pieces():
        table = read()
        header = header_of(file, table, required)
        first, style = first or header, style or table.style
        names, _ = joint_columns([first, header], keep_all=True)
        if more := names[len(first.names) :]:
            warnings.append(f"{file}: {first.file} has no column {listing(more)}, so that is left out.")
        warnings += file_warnings([file], [table.warnings])
        if table.style.decimal != style.decimal:
            table = _narrowed(table, table.names, table.names)
        yield replace(stacked([file], [table], first.names, warnings), style=style)
        warnings = []


def narrowed(files: TableFiles, features: Sequence[str], needed: Sequence[str]) -> SeriesTable:
    """One table, in which only the `needed` scores are kept, and the features as numbers."""
    pieces = files.pieces()
    tables = [_narrowed(piece.read(), features, needed) for piece in pieces]
    return files.joined([piece.file for piece in pieces], tables, features)


def pieces_with_verdicts(
    files: TableFiles, later: SeriesTable, options: LabelOptions
) -> tuple[list[Piece], Join]:
    """The join is made once for all the parts, since a verdict may fit parts in several pieces."""
    pieces = files.pieces()
    tables = [_narrowed(piece.read(), (), later.names) for piece in pieces]
    join = join_of(files.joined([piece.file for piece in pieces], tables, ()), later, options)
    starts = accumulate((table.rows for table in tables), initial=0)
    return [
        Piece(file, partial(_with_verdicts, read, join.of_rows(start, table.rows)))
        for (file, read), start, table in zip(pieces, starts, tables, strict=False)
    ], join


def _with_verdicts(read: Callable[[], SeriesTable], join: Join) -> SeriesTable:
    return join.added_to(read())


def _narrowed(table: SeriesTable, features: Sequence[str], needed: Sequence[str]) -> SeriesTable:
    """A column that is no score stays: it may be the label, or tell the part."""
    scores, wanted = set(map(canonical, features)), set(map(canonical, needed))
    names, cells, notations = [], [], []
    for place, name in enumerate(table.names):
        column = table.convert(place)
        fractions = column.numbers[:1000][np.isfinite(column.numbers[:1000])] % 1
        is_score = name in table.declared.tests or len(np.unique(fractions)) > MANY_FRACTIONS
        if not is_score or canonical(name) in wanted or not table.named:
            as_numbers = (
                canonical(name) in scores
                and (is_score or fractions.any())
                and column.codes is None
                and not column.worded
            )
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
