"""Matching the columns of several files by name, and naming the files in messages."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from itertools import islice
from typing import Any, NamedTuple

from polylogit.errors import InvalidInput, PolylogitError
from polylogit.tables.declared import Declared, common_units
from polylogit.tables.roles import names as speaks
from polylogit.tables.roles.detection import ANSWERS, OUTCOME, is_export
from polylogit.tables.table import canonical, check_width, listing, plural

MOST_WARNINGS = 10
# The record's export has these columns whether or not the line does, and under names of its own.
_OF_TAGS = (
    speaks.of_identifier,
    speaks.of_lot,
    speaks.of_site,
    speaks.of_die_x,
    speaks.of_die_y,
    "time".__eq__,
)

Key = tuple[str, int]  # a name, and how many columns before it have that name


class Header(NamedTuple):
    """What one file, or a piece of it, says of its columns."""

    file: str
    names: Sequence[str]
    named: bool
    declared: Declared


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


def joint_columns(
    headers: Sequence[Header], keep_all: bool, label: str | None = None
) -> tuple[list[str], list[str]]:
    """The joint table's columns, and warnings of those that some files lack.

    Such a column is left out, unless a datalog declares it: the files without it then have gaps.
    """
    keys = cache(lambda names: dict(zip(keys_of(names), names, strict=True)))
    columns = [keys(tuple(header.names)) for header in headers]
    spelt: dict[Key, str] = {}
    for header, own in zip(headers, columns, strict=True):
        _check_alike(headers[0], header, len(own.keys() & columns[0].keys()))
        spelt |= {key: name for key, name in own.items() if key not in spelt}
    check_width(len(spelt))
    common_units(
        (spelt.get((canonical(name), 0), name), unit, one.file)
        for one in headers
        for name, unit in one.declared.units.items()
    )
    declared = {name for header in headers for name in _declared_names(header.declared)}
    exports = {header.file for header in headers if is_export(header.names)}
    declared |= {*ANSWERS, OUTCOME} if exports else set()
    names, warnings = [], []
    for key, name in spelt.items():
        lacking = list({one.file: None for one, own in zip(headers, columns, strict=True) if key not in own})
        if not lacking or keep_all or name in declared:
            names.append(name)
        elif speaks.of_verdict(name) or speaks.of_bin(name) or key[0] == canonical(label or ""):
            names.append(name)
            if not exports.issuperset(lacking):
                warnings.append(f'There is no column "{name}" in {listing(lacking, 3)}.')
        elif not (exports and any(fits(name) for fits in _OF_TAGS)):
            warnings.append(
                f'"{name}" is left out, since only some of the files have it: not {listing(lacking, 3)}.'
            )
    return names, file_warnings([""], [warnings])


def _declared_names(declared: Declared) -> Collection[str]:
    return {*declared.tests, *declared.limits, *declared.duties.values()}


def _check_alike(first: Header, other: Header, shared: int) -> None:
    """Without names, only files of one width can be matched."""
    if shared and (is_export(first.names) or is_export(other.names)):
        return
    widths = len(first.names), len(other.names)
    if (shared > min(widths) / 2) if first.named and other.named else (shared == max(widths)):
        return
    raise InvalidInput(
        f"{other.file} has other columns ({listing(other.names)}) than {first.file} "
        f"({listing(first.names)}); give only files of one test program, each with its header."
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
