"""The tables of several files as one, with their columns matched by name."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from itertools import accumulate, islice
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from polylogit.errors import InvalidInput, PolylogitError
from polylogit.tables.declared import Declared, merged
from polylogit.tables.notation import Notation
from polylogit.tables.roles import names as speaks
from polylogit.tables.series import SeriesTable, Style, numbers_or_text, table_of_series
from polylogit.tables.table import canonical, check_width, listing, plural

MOST_WARNINGS = 10

Key = tuple[str, int]  # a name, and how many columns before it have that name


class Header(NamedTuple):
    """What one file, or a piece of it, says of its columns."""

    file: str
    names: Sequence[str]
    named: bool
    declared: Declared


class Line(int):
    """A row's number, which names its file wherever a message shows it."""

    file: str

    def __format__(self, spec: str) -> str:
        return f"{int(self):{spec}} of {self.file}"


@contextmanager
def naming(file: str) -> Iterator[None]:
    """Errors start with the file's name, if it has one."""
    try:
        yield
    except PolylogitError as error:
        if not file:
            raise
        raise type(error)(f"{file}: {error.detail}", error.questions) from None


def file_warnings(files: Sequence[str], warnings: Sequence[Sequence[str]]) -> list[str]:
    """Each warning once, with the files that gave it."""
    givers: dict[str, dict[str, None]] = {}
    for file, given in zip(files, warnings, strict=True):
        for warning in given:
            givers.setdefault(warning, {})[file] = None
    told = [
        f"{listing(list(names), 3)}: {warning}" if any(names) else warning
        for warning, names in islice(givers.items(), MOST_WARNINGS)
    ]
    if len(givers) > len(told):
        told.append(f"The files gave {plural(len(givers) - len(told), 'more warning')}.")
    return told


def keys_of(names: Sequence[str]) -> list[Key]:
    seen: Counter[str] = Counter()
    keys = []
    for name in map(canonical, names):
        keys.append((name, seen[name]))
        seen[name] += 1
    return keys


def joint_columns(headers: Sequence[Header], keep_all: bool) -> tuple[list[str], list[str]]:
    """The joint table's columns, and warnings of those that some files lack.

    Such a column is left out, unless a datalog declares it: the files without it then have gaps.
    """
    _check_units(headers)
    keys = cache(lambda names: dict(zip(keys_of(names), names, strict=True)))
    columns = [keys(tuple(header.names)) for header in headers]
    spelt: dict[Key, str] = {}
    for header, own in zip(headers, columns, strict=True):
        _check_alike(headers[0], header, len(own.keys() & columns[0].keys()))
        spelt |= {key: name for key, name in own.items() if key not in spelt}
    check_width(len(spelt))
    declared = {name for header in headers for name in _declared_names(header.declared)}
    names, warnings = [], []
    for key, name in spelt.items():
        lacking = list(
            dict.fromkeys(one.file for one, own in zip(headers, columns, strict=True) if key not in own)
        )
        if not lacking or keep_all or name in declared:
            names.append(name)
        elif speaks.of_verdict(name):
            names.append(name)
            warnings.append(f'There is no column "{name}" in {listing(lacking, 3)}.')
        else:
            warnings.append(
                f'"{name}" is left out, since only some of the files have it: not {listing(lacking, 3)}.'
            )
    return names, file_warnings([""], [warnings])


def _declared_names(declared: Declared) -> Collection[str]:
    return {*declared.tests, *declared.limits, *declared.duties.values()}


def _check_alike(first: Header, other: Header, shared: int) -> None:
    """Without names, only files of one width can be matched."""
    widths = len(first.names), len(other.names)
    if (shared > min(widths) / 2) if first.named and other.named else (shared == max(widths)):
        return
    raise InvalidInput(
        f"{other.file} has other columns ({listing(other.names)}) than {first.file} "
        f"({listing(first.names)}); give only files of one test program, each with its header."
    )


def _check_units(headers: Sequence[Header]) -> None:
    first: dict[str, tuple[str, str]] = {}
    for header in headers:
        for name, unit in header.declared.units.items():
            known, file = first.setdefault(canonical(name), (unit, header.file))
            if known != unit:
                raise InvalidInput(
                    f'"{name}" is in {known} in {file}, but in {unit} in {header.file}; '
                    "give all its scores in one unit."
                )


def respelt(declared: Declared, names: Sequence[str]) -> Declared:
    """With each column's name in the letter case that the joint table has."""
    spelling = {canonical(name): name for name in names}

    def spelt(name: str) -> str:
        return spelling.get(canonical(name), name)

    keyed: dict[str, Any] = {
        field: {spelt(name): value for name, value in getattr(declared, field).items()}
        for field in ("limits", "unread_limits", "units", "tests")
    }
    return replace(
        declared,
        varying_limits=frozenset(map(spelt, declared.varying_limits)),
        bookkeeping=frozenset(map(spelt, declared.bookkeeping)),
        duties={duty: spelt(name) for duty, name in declared.duties.items()},
        **keyed,
    )


def stacked(
    files: Sequence[str], tables: Sequence[SeriesTable], names: Sequence[str], warnings: Sequence[str]
) -> SeriesTable:
    """These columns of the tables, one table after another. A column that a table lacks is gaps there."""
    places = cache(lambda own: {key: place for place, key in enumerate(keys_of(own))})
    found, keys = [places(tuple(table.names)) for table in tables], keys_of(names)
    starts = [0, *accumulate(table.rows for table in tables)]
    written = [
        {table.notations[own[key]] for table, own in zip(tables, found, strict=True) if key in own}
        for key in keys
    ]

    @cache
    def series(place: int) -> pl.Series:
        parts = [
            _cells(table, own.get(keys[place]), plain=len(written[place]) > 1)
            for table, own in zip(tables, found, strict=True)
        ]
        kinds = {part.dtype for part in parts} - {pl.Null}
        kind = (
            next(iter(kinds))
            if len(kinds) == 1
            else pl.Float64
            if all(kind.is_numeric() for kind in kinds)
            else pl.String
        )
        return pl.concat([part if part.dtype == kind else part.cast(kind) for part in parts], rechunk=True)

    def line(row: int) -> int:
        at = bisect_right(starts, row) - 1
        number = Line(tables[at].line(row - starts[at]))
        number.file = files[at]
        return number if number.file else int(number)

    def origins() -> tuple[pl.Series, pl.Series]:
        lines = [number for table in tables for number in map(table.line, range(table.rows))]
        file = pl.Series(files).gather(np.repeat(np.arange(len(files)), np.diff(starts)))
        return file, pl.Series(lines, dtype=pl.Int64)

    styles = {replace(table.style, bom=any(one.style.bom for one in tables)) for table in tables}
    return table_of_series(
        names,
        starts[-1],
        series,
        [next(iter(ways)) if len(ways) == 1 else Notation() for ways in written],
        styles.pop() if len(styles) == 1 else Style(),
        named=tables[0].named,
        line=line,
        origins=origins if any(files) else None,
        warnings=warnings,
        from_file=True,
        index_columns=tables[0].index_columns,
        declared=merged([respelt(table.declared, names) for table in tables], np.diff(starts).tolist()),
    )


def _cells(table: SeriesTable, place: int | None, plain: bool) -> pl.Series:
    """Where files write a column's numbers in different ways, they are all made `plain`."""
    if place is None:
        return pl.repeat(None, table.rows, eager=True)
    cells = numbers_or_text(table.series(place))
    if not plain or cells.dtype != pl.String:
        return cells
    notation = table.notations[place]
    marks = {",": ".", ".": ","} if notation.decimal == "," else {}
    numeric = pl.Series(np.isfinite(table.convert(place).numbers))
    texts = cells.str.replace_many(marks) if marks else cells
    return (texts.str.replace_all(",", "") if notation.grouped else texts).zip_with(numeric, cells)
