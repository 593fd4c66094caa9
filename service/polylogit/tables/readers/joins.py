"""Exports that were joined into one file, each with its own header."""

from functools import cache

import polars as pl

from polylogit.core.arrays import Indices
from polylogit.errors import InvalidInput
from polylogit.tables.readers.header import Heading
from polylogit.tables.series import column_names
from polylogit.tables.table import FULL_WIDTH, canonical, listing

# What may stand around a name in a later header: padding, a byte-order mark, or numpy's comment sign.
_AROUND = " \t\ufeff#"


def repeated_headers(cells: pl.DataFrame, lines: Indices, heading: Heading) -> list[int]:
    """Rows that repeat the header. One with other columns is refused: its scores would change places."""
    named = {at: name for at, name in enumerate(heading.names) if not name.startswith("unnamed_")}
    if heading.header is None or all(name.isdecimal() for name in named.values()):
        return []
    rows = _starting_with_names(cells, named)
    if not len(rows) or all((cells[rows, at] == name).all(ignore_nulls=False) for at, name in named.items()):
        return rows.to_list()
    rows = _with_two_names(cells, rows, named)
    keys = [canonical(name.strip(_AROUND)) for name in named.values()]

    @cache
    def compare(row: tuple[str | None, ...]) -> tuple[bool, bool]:
        """Whether a row is a header, and whether it is this one. Its last columns may be absent."""
        texts = [(cell or "").strip(_AROUND) for cell in row]
        found = [text and canonical(name) for text, name in zip(texts, column_names(texts), strict=True)]
        same = all(text in ("", key) for text, key in zip(found, keys, strict=True))
        return len(set(found).intersection(keys)) > len(set(keys)) / 2, same

    headers = []
    for at, row in zip(rows, cells[rows, list(named)].iter_rows(), strict=True):
        is_header, same = compare(row)
        if is_header and not same:
            raise InvalidInput(
                f"Row {lines[at]} is a second header ({listing([cell.strip() for cell in row if cell])}) "
                f"that differs from the first ({listing(list(named.values()))}); "
                "give the joined exports the same columns in the same order, or keep them as separate files."
            )
        if is_header:
            headers.append(at)
    return headers


def _starting_with_names(cells: pl.DataFrame, named: dict[int, str]) -> pl.Series:
    """The rows worth a closer look, found without the cost of stripping a whole column."""
    names = list(named.values())
    first, last = cells.to_series(min(named)), cells.to_series(max(named))
    wide = names[0].translate({ord(plain): full for full, plain in FULL_WIDTH.items()})
    spellings = [wide, names[0].lower(), names[0].upper(), f"\ufeff{names[0]}", f"# {names[0]}"]
    found = first.is_in(names + spellings)
    if (ends_alike := last == names[-1]).any():
        found |= ends_alike & first.str.contains(names[0], literal=True)
    return found.arg_true()


def _with_two_names(cells: pl.DataFrame, rows: pl.Series, named: dict[int, str]) -> pl.Series:
    """One name is not enough: a first column named PASS has that name in most of its rows."""
    some = cells[rows, list(named)[:4]]
    lower = [name.strip(_AROUND).lower() for name in named.values()]
    is_name = pl.all().str.replace_many(FULL_WIDTH).str.strip_chars(_AROUND).str.to_lowercase().is_in(lower)
    return rows.filter(some.select(pl.sum_horizontal(is_name) >= min(2, some.width)).to_series())
