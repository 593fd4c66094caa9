"""Recognising a measurement in text that could not be read as numbers, so that it is asked about."""

import re

import numpy as np

from polylogit.core.arrays import Vector
from polylogit.tables.roles.patterns import counts_up, is_ordered, is_peaked
from polylogit.tables.roles.profile import Profile, most
from polylogit.tables.table import is_number

# Up to so many, 1st and 2nd, 1A and 1B, or FW 1.2 and FW 1.3 are the levels of a category.
FEW_LEVELS = 10

# A code may have a zero in front, or a letter; a quantity has neither.
_is_quantity = re.compile(
    r"\W{0,4}(?:(?:\d[\d\s,.']*)?[.,]\d.*"  # a fraction, whatever follows it
    r"|(?:0|[1-9]\d*)(?:\s?\D{1,12}|\s?(?:±|\+/?-|[×x*]\s?10|[eEdD][-+]).+)"  # a unit, tolerance or exponent
    r"|\d{1,3}(?:[\s'_]\d{3})+|\d{1,3}[RkKMmuµnpV]\d{1,2}|\d{1,2}/\d{1,2}|0[xX][\da-fA-F]+)"
    r"|[-+−<>≤≥~$€£¥]\s?\d+"
).fullmatch
_has_fraction = re.compile(r"(?<![\w.])\d*[.,]\d").search
_NUMBER = re.compile(r"0[xX][\da-fA-F]+|[-+−]?\d+(?:[.,]\d+)?")


def are_quantities(profile: Profile) -> bool:
    """Whether a column of text holds measurements: by their notation, or by how its numbers are spread."""
    # Among a few levels, such as firmware 1.2 and B, plain numbers show nothing.
    texts = [text for text in profile.texts if profile.has_many_values or not is_number(text)]
    numbers, fractions = _digits(texts), [_has_fraction(text) for text in texts]
    one_form = len({_NUMBER.sub("#", text) for text in texts}) == 1
    varied = len(np.unique(numbers)) > FEW_LEVELS
    if profile.distinct_values > 1 and most([_is_quantity(text) for text in texts]):
        return any(fractions) or ((one_form or varied) and not (varied and counts_up(numbers)))
    return one_form and varied and (most(fractions) or are_spread_like_scores(texts))


def are_spread_like_scores(texts: list[str]) -> bool:
    numbers = _digits(texts)
    return is_peaked(numbers) and not is_ordered(numbers)


def _digits(texts: list[str]) -> Vector:
    return np.array([float(re.sub(r"\D", "", text)[:30] or 0) for text in texts])
