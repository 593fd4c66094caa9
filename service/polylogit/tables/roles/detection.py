"""The roles that a column can have, and which one its name and its cells suggest."""

import re
from enum import StrEnum

import numpy as np

from polylogit.core.arrays import Vector
from polylogit.tables.roles import names
from polylogit.tables.roles.profile import MANY_VALUES, Profile


class Role(StrEnum):
    """For a column that is left out, the value is the reason on the model card."""

    SCORE = "score"
    CATEGORY = "category"
    LABEL = "label"
    GROUP = "group"
    WEIGHT = "sample_weight"
    IGNORED = "named in ignore"
    NOT_CHOSEN = "not in features"
    FORMER_LABEL = "the label of an earlier version"
    EMPTY = "empty"
    IDENTIFIER = "identifier"
    INDEX = "index"
    DATE = "date"
    FREE_TEXT = "free text"
    LOT = "lot, batch or wafer; consider it as group"
    UNREAD = "numbers with units or separators"


FEATURES = (Role.SCORE, Role.CATEGORY)
# Each of these is given by the option of its own name.
DUTIES = (Role.GROUP, Role.WEIGHT, Role.LABEL)

# Retests repeat some serial numbers.
NEARLY_DISTINCT = 0.9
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
_is_quantity = re.compile(
    r"[-+−(<>~$€£ ]*"
    r"(?:\d[\d\s,.']*[.,]\d+(?:e[-+]?\d+)?\s?\D{0,6}|\d+(?:\s\D{1,6}|%)|\d{1,3}(?:[\s']\d{3})+)",
    re.IGNORECASE,
).fullmatch


def detect_role(profile: Profile) -> Role:
    """Only files and frames have lots, dates and identifiers among their numbers."""
    if np.isnan(profile.sample.numbers).all():
        return Role.EMPTY
    if profile.sample.unit and profile.is_numeric:
        return Role.SCORE
    if profile.mixed and names.of_lot(profile.name) and (profile.is_whole or not profile.is_numeric):
        return Role.LOT
    if profile.is_index:
        return Role.INDEX
    if not profile.is_numeric:
        return _role_of_text(profile)
    if profile.mixed and len(profile.numbers) and _are_dates(profile.name, profile.numbers, profile.is_whole):
        return Role.DATE
    return Role.IDENTIFIER if profile.mixed and profile.is_whole and _are_serials(profile) else Role.SCORE


def _role_of_text(profile: Profile) -> Role:
    name, values = profile.name, profile.values
    # A hundred of the values tell as much as all of them.
    some = [str(value)[:100] for value in list(values)[:: len(values) // 100 + 1]]
    distinct = len(values) > max(2, sum(values.values()) / 2)
    if profile.mixed and _most([_is_date(text) for text in some]):
        return Role.DATE
    if (distinct or len(values) > MANY_VALUES) and names.of_identifier(name):
        return Role.IDENTIFIER
    if (distinct or len(values) > MANY_VALUES) and _most([_is_quantity(text) for text in some]):
        return Role.UNREAD
    if names.of_remark(name) and (distinct or profile.mixed):
        return Role.FREE_TEXT
    if distinct:
        return Role.FREE_TEXT if _most([" " in text for text in some]) else Role.IDENTIFIER
    return Role.CATEGORY


def _most(findings: list[object]) -> bool:
    return sum(map(bool, findings)) > len(findings) / 2


def _are_dates(name: str, numbers: Vector, whole: bool) -> bool:
    """YYYYMMDD, or a spreadsheet's days or a clock's seconds under a name that says so."""
    low, high = numbers.min(), numbers.max()
    if (low > 1000 and names.of_date(name)) or (low > 1e9 and names.of_time(name)):
        return True
    if not (whole and low >= 1970_01_01 and high <= 2100_01_01) or names.of_measurement(name):
        return False
    month, day = numbers // 100 % 100, numbers % 100
    return bool(((month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)).all())


def _are_serials(profile: Profile) -> bool:
    """Being distinct is not enough: so are many real measurements."""
    numbers, distinct = profile.numbers, profile.distinct_numbers
    if names.of_identifier(profile.name) and distinct > min(len(numbers) / 2, 5 * MANY_VALUES):
        return True
    if distinct < max(FEWEST_COUNTED, NEARLY_DISTINCT * len(numbers)) or names.of_measurement(profile.name):
        return False
    if profile.place == 0 and numbers.min() >= LARGE_SERIAL:
        return True
    with np.errstate(all="ignore"):
        return bool(np.mean(np.abs(np.diff(profile.column.numbers)) == 1) >= NEARLY_DISTINCT)
