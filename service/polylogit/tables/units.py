"""Numbers that are written with their unit, such as 40mA, 0.04 A or 12%."""

import re
from collections import Counter
from dataclasses import replace
from decimal import Decimal
from math import inf, isfinite

import numpy as np

from polylogit.core.arrays import UNREADABLE, Vector
from polylogit.errors import InvalidInput
from polylogit.tables.table import Column
from polylogit.tables.unit_names import parse_unit, same_kind, same_unit, stated_unit

# Could be one and a bit, or a thousand and more.
AMBIGUOUS = r"[+\-−]?[1-9][0-9]{0,2}[.,][0-9]{3}"
# A column is a measurement if this share of its numbers with a suffix are of one kind, such as currents.
ONE_KIND = 0.9
# So many of a column's words are enough to see that it holds serials or remarks.
GLANCE = 50

is_ambiguous = re.compile(AMBIGUOUS).fullmatch
_NUMBER = r"[+\-−]?(?:[0-9]{1,30}(?:[.,][0-9]{0,30})?|[.,][0-9]{1,30})(?:[eE][+-]?[0-9]{1,3})?"
_is_number = re.compile(_NUMBER).fullmatch
_with_suffix = re.compile(rf"({_NUMBER})\s?([^\d\s]{{1,7}})").fullmatch
# Bins, revisions and lots are written 3A or 12PA too, and in 4.7K or 900m the letter may be a prefix alone.
_may_be_no_unit = re.compile(r"[0-9]+(?!V)(?:[A-Z]+|[a-z])|.*[0-9][mKT]").fullmatch


def number_in(text: str) -> float | None:
    """A finite number with either decimal mark."""
    number = float(text.replace(",", ".").replace("−", "-")) if _is_number(text) else inf
    return number if isfinite(number) else None


def split_suffix(cell: str) -> tuple[str, str]:
    """A number and the letters after it, or else the whole cell and none."""
    match = None if cell[-1:].isdigit() else _with_suffix(cell)
    return (match[1], match[2]) if match else (cell, "")


def without_unit(cell: str) -> str:
    number, suffix = split_suffix(cell)
    return number if suffix and parse_unit(suffix) else cell


def with_unit(column: Column) -> Column:
    """A column whose cells are mostly numbers with a unit, as numbers in the commonest of those units."""
    unit = _commonest_unit(column)
    if unit is None or column.codes is None:
        return column
    numbers = _converted(column, unit)
    codes = np.where(np.isfinite(numbers), -1, column.codes)
    remaining = codes if (codes >= 0).any() else None
    return replace(column, numbers=numbers, codes=remaining, spellings=dict, unit=unit, worded=column)


def numbers_in(column: Column, feature: str, unit: str | None) -> Vector:
    """A feature's scores in the model's unit. If the model has none, a cell with one is unreadable."""
    if unit is None:
        return (column.worded or column).numbers
    if column.unit and same_unit(column.unit, unit):
        return column.numbers
    if column.unit and not (column.worded and same_kind(column.unit, unit)):
        raise InvalidInput(
            f'"{feature}" is in {column.unit}, but the model has it in {unit}; give it in {unit}.'
        )
    return _converted(column.worded or column, unit)


def _commonest_unit(column: Column) -> str | None:
    words = column.words
    if column.codes is None or all(without_unit(word) == word for word in words[:: len(words) // GLANCE + 1]):
        return None
    suffixes: Counter[str] = Counter()
    surely_units = set()
    for word, rows in zip(words, np.bincount(column.codes + 1)[1:].tolist(), strict=False):
        if match := _with_suffix(word):
            suffixes[match[2]] += rows
            if match[2] not in surely_units and not _may_be_no_unit(word):
                surely_units.add(match[2])
    unit = max(sorted(suffixes), key=suffixes.__getitem__)
    alike = {suffix for suffix in suffixes if same_kind(suffix, unit)}
    rows = sum(suffixes[suffix] for suffix in alike)
    mostly = rows >= ONE_KIND * suffixes.total() and rows >= np.count_nonzero(np.isfinite(column.numbers))
    return unit if mostly and parse_unit(unit) and alike & surely_units else None


def _converted(column: Column, unit: str) -> Vector:
    """Bare numbers are taken to be in `unit`, unless the cells beside them are in another."""
    wanted = stated_unit(unit)
    if column.codes is None or wanted is None:
        return column.numbers
    values, others = np.full(len(column.words), UNREADABLE), False
    for code, word in enumerate(column.words):
        if (match := _with_suffix(word)) and (given := parse_unit(match[2])):
            others |= given != wanted
            if given.base == wanted.base and (column.decimal in match[1] or not is_ambiguous(match[1])):
                number = Decimal(match[1].replace(",", ".").replace("−", "-"))
                values[code] = number.scaleb(given.power - wanted.power)  # exact, so 0.05 A meets 50 mA
    bare = np.where(others & (np.abs(column.numbers) > 0), UNREADABLE, column.numbers)
    return np.where(column.codes >= 0, values[column.codes], bare)
