"""The roles that a column can have, and which one its name and its cells suggest."""

import re
from collections.abc import Sequence
from enum import StrEnum

import numpy as np

from polylogit.core.arrays import Vector
from polylogit.tables.roles import names
from polylogit.tables.roles.labels import Verdicts
from polylogit.tables.roles.patterns import (
    FEWEST_IN_A_BLOCK,
    NEARLY_ALL,
    counts_up,
    is_in_blocks,
    is_ordered,
    is_peaked,
    predicts,
)
from polylogit.tables.roles.profile import Profile, most
from polylogit.tables.roles.quantities import are_quantities, are_spread_like_scores
from polylogit.tables.table import Table


class Role(StrEnum):
    """For a column that is left out, the value is the reason on the model card."""

    SCORE = "score"
    CATEGORY = "category"
    LABEL = "label"
    GROUP = "group"
    WEIGHT = "sample_weight"
    IGNORED = "named in ignore"
    NOT_CHOSEN = "not in features"
    NOT_SELECTED = "left out by select"
    FORMER_LABEL = "the label of an earlier version"
    EMPTY = "empty"
    IDENTIFIER = "identifier"
    INDEX = "index"
    DATE = "date"
    FREE_TEXT = "free text"
    LOT = "lot, batch or wafer"
    BOOKKEEPING = "the tester's bookkeeping"
    ANSWER = "from the record"
    UNREAD = "numbers with units or separators"


FEATURES = (Role.SCORE, Role.CATEGORY)
# Each of these is given by the option of its own name.
DUTIES = (Role.GROUP, Role.WEIGHT, Role.LABEL)
# What an answer adds to a part's row. With an outcome beside them, the table is an export of the record.
ANSWERS = ("decision", "probability", "reason", "model")
OUTCOME = "outcome"
OWN = "tester "  # before a column's name, where a later verdict has that name too

# A pump's head is a score; a tester has only a few.
MOST_HEADS = 8
# In fewer rows, scores can step by 1 by chance.
FEWEST_COUNTED = 8
MANY_SERIALS = 100
# Fewer blocks of codes may well be products, each from a file of its own.
FEWEST_LOTS = 5
# Shorter numbers are as likely counts as serials or lots.
SMALLEST_CODE = 1000
LONG_SERIAL = 100_000
# Large scores hardly differ by this factor.
SERIALS_OF_MANY_LENGTHS = 10_000

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_is_date = re.compile(
    r"(?:[a-z]{3,9},? )?"
    r"(?:\d{1,4}([-/.])\d{1,2}\1\d{1,4}|\d{4}-w?\d\d|\d{8}t\d+z?|\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?"
    rf"|\d{{1,2}}\.?[- /]?{_MONTH}[- /,]*\d{{2,4}}|{_MONTH}[- ]\d{{1,4}}(?:st|nd|rd|th)?,?)"
    r"(?:[ t_,].*)?",
    re.IGNORECASE,
).fullmatch
_is_duration = re.compile(r"[\d:.,]+:[\d.,]+").fullmatch
# L17, 24A017 or 2024-118, but not 25C or 3.30.
_is_code = re.compile(r"[^\W\d].*\d\d.*|\d+[^\d.,]+\d\d.*").fullmatch


def is_export(columns: Table | Sequence[str]) -> bool:
    return all(name in columns for name in (*ANSWERS, OUTCOME))


def datalog_role(profile: Profile, table: Table) -> Role | None:
    """The role of a column that the file explains, or that has a name which testers use for their own."""
    name, declared = profile.name, table.declared
    duty = next((duty for duty, column in declared.duties.items() if column == name), None)
    if not profile.filled:
        return Role.EMPTY
    if name in declared.tests:
        return Role.SCORE
    is_head = names.of_head(name) and profile.distinct_values <= MOST_HEADS
    if duty in ("site", "head") or ((is_head or names.of_site(name)) and profile.is_whole):
        return Role.CATEGORY
    if duty in ("id", "lot", "wafer"):
        return Role.IDENTIFIER if duty == "id" else Role.LOT
    if duty or name in declared.bookkeeping or (profile.mixed and _is_bookkeeping(profile)):
        return Role.BOOKKEEPING
    return Role.SCORE if name in declared.limits and profile.is_numeric else None


def _is_bookkeeping(profile: Profile) -> bool:
    """A spectrum has bins too, but their scores are fractions or many."""
    name = profile.name
    if names.of_bin_code(name):
        return not profile.is_numeric or (profile.is_whole and not profile.is_mostly_distinct)
    return names.of_test_time(name) or (names.of_test_count(name) and profile.is_whole)


@np.errstate(all="ignore")
def detect_role(profile: Profile, verdicts: Verdicts) -> Role:
    """Only files and frames have lots, dates and identifiers among their numbers."""
    if profile.sample.unit and profile.is_numeric:
        return Role.SCORE
    is_lot = names.of_lot(profile.name) or names.of_wafer(profile.name)
    if profile.mixed and is_lot and (profile.is_whole or not profile.is_numeric):
        return Role.LOT
    if profile.is_index:
        return Role.INDEX
    if not profile.is_numeric:
        return _role_of_text(profile)
    if profile.mixed and len(profile.numbers) and _are_dates(profile.name, profile.numbers, profile.is_whole):
        return Role.DATE
    if not (profile.mixed and profile.is_whole):
        return Role.SCORE
    if _are_serials(profile, verdicts):
        return Role.IDENTIFIER
    return Role.LOT if _are_lot_numbers(profile, verdicts) else Role.SCORE


def _role_of_text(profile: Profile) -> Role:
    name, texts, distinct = profile.name, profile.texts, profile.is_mostly_distinct
    if profile.mixed and most([_is_date(text) for text in texts]):
        durations = all(map(_is_duration, texts)) and are_spread_like_scores(texts)
        return Role.UNREAD if durations else Role.DATE
    if profile.has_many_values and names.of_identifier(name):
        return Role.IDENTIFIER
    if profile.mixed and _are_lot_codes(profile):
        return Role.LOT
    if are_quantities(profile):
        return Role.UNREAD
    is_index = profile.mixed and names.of_index(name) and profile.leads
    if is_index or (profile.has_many_values and names.of_number(name)):
        return Role.IDENTIFIER
    if names.of_remark(name) and (distinct or profile.mixed):
        return Role.FREE_TEXT
    if distinct:
        return Role.FREE_TEXT if most([" " in text for text in texts]) else Role.IDENTIFIER
    return Role.CATEGORY


def _are_dates(name: str, numbers: Vector, whole: bool) -> bool:
    """YYYYMMDD, or a spreadsheet's days or a clock's seconds under a name that says so."""
    low, high = numbers.min(), numbers.max()
    if (low > 1000 and names.of_date(name)) or (low > 1e9 and names.of_time(name)):
        return True
    if not (whole and low >= 1970_01_01 and high <= 2100_01_01) or names.of_measurement(name):
        return False
    month, day = numbers // 100 % 100, numbers % 100
    return bool(((month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)).all())


def _are_serials(profile: Profile, verdicts: Verdicts) -> bool:
    """Being distinct is not enough, nor is a name that ends in "number": both fit many real measurements."""
    name, numbers, distinct = profile.name, profile.numbers, profile.distinct_numbers
    rounded = numbers.min() > 2**53  # so that many serials read as one
    many = rounded or distinct > min(len(numbers) / 2, MANY_SERIALS)
    if (names.of_index(name) and profile.leads) or (names.of_identifier(name) and many):
        # Id is also a drain current.
        return is_ordered(numbers) or not (is_peaked(numbers) and predicts(profile.column.numbers, verdicts))
    if distinct < FEWEST_COUNTED or (names.of_measurement(name) and not names.of_number(name)):
        return False
    numbered, unique = names.of_number(name), distinct >= NEARLY_ALL * len(numbers)
    if counts_up(profile.column.numbers):
        return unique or many or ((numbered or profile.leads) and not names.of_equipment(name))
    if not (numbered or (profile.leads and numbers.min() >= SMALLEST_CODE)):
        return False
    if is_ordered(numbers):
        return unique or (numbered and many)
    return unique and _are_shuffled_serials(profile) and not predicts(profile.column.numbers, verdicts)


def _are_shuffled_serials(profile: Profile) -> bool:
    """Short serials fill their range, or never repeat where measurements would by chance."""
    numbers, low, high = profile.numbers, profile.numbers.min(), profile.numbers.max()
    if low < SMALLEST_CODE:
        return bool(high - low < 2 * len(profile.column.numbers))
    if high > SERIALS_OF_MANY_LENGTHS * low:
        return True
    return (low >= LONG_SERIAL or profile.distinct_numbers >= 0.99 * len(numbers)) and not is_peaked(numbers)


def _are_lot_codes(profile: Profile) -> bool:
    """Codes that fill blocks of rows are lots under any name. So is repeated text under a name for a lot."""
    if not _may_be_lots(profile):
        return False
    stems = {text.rstrip("0123456789") for text in profile.texts}
    if names.may_be_lot(profile.name) or all(names.of_lot(stem) or names.may_be_lot(stem) for stem in stems):
        return not are_quantities(profile)
    return all(map(_is_code, profile.texts)) and is_in_blocks(profile.sample.distinct()[1], FEWEST_LOTS)


def _are_lot_numbers(profile: Profile, verdicts: Verdicts) -> bool:
    """As for codes, but numbers may be settings, which are round, or scores."""
    if not _may_be_lots(profile):
        return False
    numbers = profile.numbers
    coded = numbers.min() >= SMALLEST_CODE and bool((numbers % 10).any())
    if names.may_be_lot(profile.name):
        even = max(profile.values.values()) <= 1.5 * profile.filled / profile.distinct_values
        likely = is_in_blocks(numbers, 2) or ((coded or even) and not is_peaked(numbers))
    else:
        likely = coded and is_in_blocks(numbers, FEWEST_LOTS)
    return likely and not predicts(profile.column.numbers, verdicts)


def _may_be_lots(profile: Profile) -> bool:
    repeated = profile.filled >= FEWEST_IN_A_BLOCK * profile.distinct_values
    return repeated and not (names.of_measurement(profile.name) or names.of_equipment(profile.name))
