"""What a column is, judged from its name and a sample of its cells."""

import re
from collections.abc import Callable
from enum import StrEnum

import numpy as np

from polylogit.core.arrays import Vector
from polylogit.tables.roles import names
from polylogit.tables.table import Column, Table
from polylogit.tables.tally import sample, tally


class Kind(StrEnum):
    """For a column that is left out, the value is the reason on the model card."""

    SCORE = "score"
    CATEGORY = "category"
    EMPTY = "empty"
    IDENTIFIER = "identifier"
    DATE = "date"
    FREE_TEXT = "free text"
    LOT = "lot, batch or wafer; consider it as group"
    DRESSED = "numbers with units or separators"


NUMERIC_SHARE = 0.8
# Retests repeat some serial numbers.
NEARLY_DISTINCT = 0.9
# More values than this are not a handful of machines or settings.
MANY_VALUES = 20
# In fewer rows, scores can step by 1 by chance.
FEWEST_COUNTED = 8
LARGE_SERIAL = 100_000

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_is_date = re.compile(
    r"(?:[a-z]{3,9},? )?"
    r"(?:\d{1,4}([-/.])\d{1,2}\1\d{1,4}|\d{4}-w?\d\d|\d{8}t\d+z?|\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?"
    rf"|\d{{1,2}}\.?[- /]?{_MONTH}[- /,]*\d{{2,4}}|{_MONTH}[- ]\d{{1,4}}(?:st|nd|rd|th)?,?)"
    r"(?:[ t_,].*)?",
    re.IGNORECASE,
).fullmatch
_is_dressed = re.compile(
    r"[-+−(<>~$€£ ]*"
    r"(?:\d[\d\s,.']*[.,]\d+(?:e[-+]?\d+)?\s?\D{0,6}|\d+(?:\s\D{1,6}|%)|\d{1,3}(?:[\s']\d{3})+)",
    re.IGNORECASE,
).fullmatch


def kind_of(table: Table, place: int) -> Kind:
    """A column's kind. Only files and frames have lots, dates and identifiers among their numbers."""
    column = sample(table, place)
    if np.isnan(column.numbers).all():
        column = table.column_at(place)
        if np.isnan(column.numbers).all():
            return Kind.EMPTY
    name, numeric = table.names[place], is_numeric(column)
    numbers = column.numbers[np.isfinite(column.numbers)]
    whole = numeric and len(numbers) > 0 and bool((numbers == np.rint(numbers)).all())
    if table.mixed and names.of_lot(name) and (whole or not numeric):
        return Kind.LOT
    if not numeric:
        return _kind_of_text(name, column, table.mixed)
    if table.mixed and len(numbers) and _are_dates(name, numbers, whole):
        return Kind.DATE
    return Kind.IDENTIFIER if table.mixed and whole and _are_serials(table, place, numbers) else Kind.SCORE


def is_numeric(column: Column) -> bool:
    """Whether a column is scores, whatever dirty cells or overload codes it holds."""
    if column.codes is None:
        return True
    words = column.codes[column.codes >= 0]
    numbers = column.numbers[np.isfinite(column.numbers)]
    if len(numbers) >= NUMERIC_SHARE * (len(numbers) + len(words)) or len(words) == 1 < len(numbers):
        return True
    return len(np.unique(words)) <= 3 and len(np.unique(numbers)) > MANY_VALUES


def _kind_of_text(name: str, column: Column, mixed: bool) -> Kind:
    counts = tally(column)
    filled = sum(counts.values())

    def mostly(test: Callable[[str], object]) -> bool:
        # A hundred of the values tell as much as all of them.
        some = [str(value)[:100] for value in list(counts)[:: len(counts) // 100 + 1]]
        return sum(bool(test(value)) for value in some) > len(some) / 2

    distinct = len(counts) > max(2, filled / 2)
    if mixed and mostly(_is_date):
        return Kind.DATE
    if (distinct or len(counts) > MANY_VALUES) and names.of_identifier(name):
        return Kind.IDENTIFIER
    if (distinct or len(counts) > MANY_VALUES) and mostly(_is_dressed):
        return Kind.DRESSED
    if distinct or (mixed and names.of_remark(name)):
        return (
            Kind.FREE_TEXT if names.of_remark(name) or mostly(lambda text: " " in text) else Kind.IDENTIFIER
        )
    return Kind.CATEGORY


def _are_dates(name: str, numbers: Vector, whole: bool) -> bool:
    """YYYYMMDD, or a spreadsheet's days or a clock's seconds under a name that says so."""
    low, high = numbers.min(), numbers.max()
    if (low > 1000 and names.of_date(name)) or (low > 1e9 and names.of_time(name)):
        return True
    if not (whole and low >= 1970_01_01 and high <= 2100_01_01) or names.of_measurement(name):
        return False
    month, day = numbers // 100 % 100, numbers % 100
    return bool(((month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)).all())


def _are_serials(table: Table, place: int, numbers: Vector) -> bool:
    """Being distinct is not enough: so are many real measurements."""
    name, distinct = table.names[place], len(np.unique(numbers))
    if names.of_identifier(name) and distinct > min(len(numbers) / 2, 5 * MANY_VALUES):
        return True
    if distinct < max(FEWEST_COUNTED, NEARLY_DISTINCT * len(numbers)) or names.of_measurement(name):
        return False
    if place == 0 and numbers.min() >= LARGE_SERIAL:
        return True
    cells = table.column_at(place).numbers
    with np.errstate(all="ignore"):
        return bool(np.mean(np.abs(np.diff(cells)) == 1) >= NEARLY_DISTINCT)
