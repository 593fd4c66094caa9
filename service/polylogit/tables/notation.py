"""How a file writes its numbers: the decimal mark, and whether thousands are grouped."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from polylogit.errors import Choice, InvalidInput, Question
from polylogit.tables.units import is_ambiguous, without_unit

# Spellings of a gap, in lower case.
_MISSING_WORDS = ("na", "n/a", "n.a.", "#n/a", "<na>", "nan", "-nan", "null", "\\n")
MISSING = ("", "-", "--", "–", "—", "?", ".", *_MISSING_WORDS)
# These could name a category, so they are gaps only among numbers.
MISSING_NUMBER = ("none", "nil", "missing")

_decimal_mark = re.compile(r"[+\-−]?(?:\d*|\d{1,3}(?:[.,'\s]\d{3})+)([.,])\d+(?:[eE][+-]?\d+)?").fullmatch
looks_numeric = re.compile(
    r"'?[+\-−]?(?:\d+(?:[.,'\s]\d{3})*(?:[.,]\d*)?|[.,]\d+)(?:[eE][+-]?\d+)?'?"
).fullmatch


@dataclass(frozen=True, slots=True)
class Notation:
    """How a column writes its numbers. With `grouped`, 1,234 (or 1.234 among decimal commas) is thousands."""

    decimal: str = "."
    grouped: bool = False


def notations_of(
    names: Sequence[str], columns: Sequence[Sequence[str]], decimal: str | None, usual: str | None
) -> tuple[Notation, ...]:
    """Each column's notation, from its first cells.

    A column with no clear number follows the rest of the file. `usual` is the mark that the kind of file
    suggests, which settles it only if the file has no clear number at all.
    """
    columns = [list(map(without_unit, cells)) for cells in columns]
    marks = [[mark for cell in cells if (mark := _clear_mark(cell))] for cells in columns]
    unclear = [[cell for cell in cells if is_ambiguous(cell)] for cells in columns]
    overall = decimal or _commonest([mark for found in marks for mark in found])
    overall = overall or _only_reading(names, columns, unclear, usual)
    notations = []
    for found, cells in zip(marks, unclear, strict=True):
        mark = decimal or _commonest(found) or overall
        thousands = sum(mark not in cell for cell in cells)
        # One such cell among decimals is more likely a slip than a thousand times its neighbours.
        notations.append(Notation(mark, grouped=thousands > (1 if found else 0)))
    return tuple(notations)


def _clear_mark(cell: str) -> str | None:
    match = _decimal_mark(cell)
    if not match or is_ambiguous(cell):
        return None
    return match[1] if cell.count(match[1]) == 1 else {".": ",", ",": "."}[match[1]]


def _commonest(marks: list[str]) -> str | None:
    return max(".,", key=marks.count) if marks else None


def _only_reading(
    names: Sequence[str], columns: Sequence[Sequence[str]], unclear: list[list[str]], usual: str | None
) -> str:
    """The decimal mark of a file whose only fractions have three places."""
    marks = {cell[-4] for cells in unclear for cell in cells}
    for name, cells, odd in zip(names, columns, unclear, strict=True):
        beside_hundreds = any(len(cell) == 3 and cell.isdigit() for cell in cells)
        for cell in odd:
            if len(marks) > 1 or (cell[-4] != usual and (cell[-4] == "," or beside_hundreds)):
                text = (
                    f'Column "{name}" holds {cell}, which could be a fraction or thousands. '
                    'Say which is the decimal mark, with decimal="." or decimal=",".'
                )
                raise InvalidInput.asking(Question("decimal", text, (Choice("."), Choice(","))))
    return marks.pop() if marks else "."
