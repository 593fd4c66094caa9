"""What a row's caption speaks of. Place and content find a row without these; a known word settles doubt."""

import re
from collections.abc import Sequence

from polylogit.tables.notation import MISSING, MISSING_NUMBER, looks_numeric
from polylogit.tables.units import split_suffix

_LIMIT = r"(?:lim(?:it)?|lmt|spec|bound|tol(?:erance)?)s?"
_LOW, _HIGH = r"lo|low|lower|min(?:imum)?", r"hi|high|upper|max(?:imum)?"


def _end(words: str, initials: str) -> re.Pattern[str]:
    """Such as Lower spec limit, LimitL, LowL or LSL, without the spaces."""
    side = f"(?:{words}|{initials})"
    return re.compile(rf"{side}(?:test)?{_LIMIT}(?:{_LIMIT})?|(?:test)?{_LIMIT}{side}|{side}[st]?l|{words}")


_ENDS = {"low": _end(_LOW, "l"), "high": _end(_HIGH, "[uh]")}

is_fault = re.compile(
    r"#.*[!?]|[+-]?inf(inity)?|ovld|ovf|o\.?l|over(load|flow|range)?|err|[<>].*\d", re.I
).fullmatch
is_unit = re.compile(
    r"[(\[].*[)\]]|units?:?|%|°.?|deg ?[cf]?|db[a-z]{0,2}|pp[mb]|rpm|sec|min|bar|psi|lsb|pcs|counts?"
    r"|[fpnuµμmckg]?(?:[vawsfhgmnjlkcω]|hz|ohms?|pa|nm)[²³23]?(?:/\w{1,4})?",
    re.I,
).fullmatch
is_note = re.compile(
    r"[^\w]+|#\s.*|end|eof|.*[^\W\d]{2}:? [^\W\d]{2}.*|[^\W\d]+: .*|\d+ (?:rows|records)", re.I
).fullmatch
# A declaration as ARFF and KEEL write them.
_is_declaration = re.compile(r"@[a-z]+(?:\s|$)", re.I).match
# In cells that are joined by NULs: real[-3,2], where the delimiter fell between the brackets.
_has_split_brackets = re.compile(r"[(\[{][^()\[\]{}\0]*\0[^()\[\]{}]*[)\]}]").search
_COMMENT_SIGNS = ("#", "%", "!", "//", "*")
_is_statistic = re.compile(
    r"(?:grand|sub)?totals?|sum(?:me)?|gesamt|mean|average|avg|median|count|yield|st(?:d|d?dev)|sigma|cpk?"
    r"|nominal|[lu]cl|(?:lower|upper)control(?:limit)?|(?:min|max)(?:imum)?(?:result|value|measured)"
).fullmatch


def _letters(caption: str) -> str:
    """Without spaces, signs, and a closing remark in brackets."""
    return re.sub(r"(?<=.)(?:\(.*\)|[\W_])", "", caption[:80].lower().lstrip("#*[ "))


def end_named(caption: str) -> str | None:
    """Which end of a limit, "low" or "high"."""
    return next((end for end, pattern in _ENDS.items() if pattern.fullmatch(_letters(caption))), None)


def may_be_extreme(caption: str) -> bool:
    """Min and Max alone are the limits in some files, and the extremes of the scores in others."""
    return _letters(caption) in ("min", "max", "minimum", "maximum")


def names_statistic(caption: str) -> bool:
    return bool(_is_statistic(_letters(caption)))


def names_numbers(caption: str) -> bool:
    """Such as Test# or Test No."""
    return caption.endswith("#") or _letters(caption).endswith(("no", "nr", "num", "number"))


def names_limit(caption: str) -> bool:
    return bool(re.fullmatch(rf"{_LIMIT}\d?", _letters(caption)))


def names_units(caption: str) -> bool:
    return _letters(caption) in ("unit", "units")


def is_known(caption: str) -> bool:
    return any(says(caption) for says in (end_named, names_statistic, names_limit, names_units))


def may_be_category(caption: str) -> bool:
    """Of the known words, those such as low, max or nominal also name a part's grade or a test's mode."""
    return bool(re.fullmatch(f"{_LOW}|{_HIGH}|nominal|mean|average|median|count", _letters(caption)))


def is_gap(cell: str) -> bool:
    return cell.lower() in MISSING + MISSING_NUMBER


def is_word(cell: str) -> bool:
    return not (looks_numeric(cell) or is_gap(cell) or is_fault(cell))


def is_name(word: str) -> bool:
    """Unlike a limit such as 50mA, or a condition such as IF=10mA."""
    return is_word(split_suffix(word.rpartition("=")[2])[0])


def is_running_text(row: Sequence[str], is_narrow: bool) -> bool:
    """Whether a row is a line of text that only happens to hold the delimiter."""
    text = "\0".join(row)
    if _is_declaration(row[0]) or _has_split_brackets(text):
        return True
    return is_narrow and (text.startswith(_COMMENT_SIGNS) or any(len(cell.split()) > 2 for cell in row))
