"""Telling the rows at a table's edge from its parts, by how they differ from those further in."""

import re
from collections.abc import Sequence
from functools import cached_property
from itertools import combinations, takewhile

from polylogit.tables.notation import looks_numeric
from polylogit.tables.readers.margins.captions import (
    is_gap,
    is_known,
    is_note,
    is_unit,
    is_word,
    may_be_category,
)
from polylogit.tables.table import canonical
from polylogit.tables.units import number_in, without_unit

Row = Sequence[str]

# Limits above the parts, or totals below them, take no more rows than this.
MARGIN_ROWS = 20
# So many parts show what a part looks like.
TYPICAL_PARTS = 30

_has_digit = re.compile(r"\d").search


def cell_at(row: Row, at: int) -> str:
    return row[at] if at < len(row) else ""


def reach_of(row: Row) -> int:
    return next((at + 1 for at in reversed(range(len(row))) if row[at]), 0)


def with_lower_names(headers: list[str], row: Row) -> tuple[list[str], Row]:
    """Some testers name their first columns only below the limits. Gives the rest of that row too."""
    count = next((at for at, cell in enumerate(row) if not is_word(cell) or is_unit(cell)), len(row))
    if not 1 < count < len(headers) or sum(map(bool, headers[:count])) > 1 or any(map(_is_quantity, row)):
        return headers, row
    return [*row[:count], *headers[count:]], [*[""] * count, *row[count:]]


def _is_quantity(cell: str) -> bool:
    return bool(looks_numeric(without_unit(cell)))


def caption_of(row: Row) -> tuple[int, str]:
    """The place and text of a row's first word, or no text."""
    words = ((at, cell) for at, cell in enumerate(row) if is_word(without_unit(cell)))
    return next(words, (0, ""))


def places_of(names: Sequence[str], expected: Sequence[str]) -> list[int]:
    wanted = set(map(canonical, expected))
    return [at for at, name in enumerate(names) if canonical(name) in wanted]


def _stem(cell: str) -> str:
    return re.sub(r"[\W\d_]", "", cell).casefold()


class Parts:
    """What the parts look like, from rows that lead from a table's edge inwards.

    `scores` are the places of the columns that a model expects, in which a word is a bad reading.
    """

    def __init__(self, rows: Sequence[Row], scores: Sequence[int] = ()) -> None:
        rows = [row for row in rows if any(map(_is_quantity, row))]
        rows = [
            row for row in rows if looks_numeric(row[0]) or not is_known(row[0]) or may_be_category(row[0])
        ]
        rows = [row for row in rows if _has_digit(row[0]) and " " not in row[0]] or rows
        self._rows, self._expected = rows[len(rows) // 2 :][-TYPICAL_PARTS:], set(scores)

    def _column(self, at: int) -> list[str]:
        return [cell for row in self._rows if not is_gap(cell := cell_at(row, at))]

    @cached_property
    def _columns(self) -> list[list[str]]:
        return list(map(self._column, range(max(map(len, self._rows), default=0))))

    @cached_property
    def _numbers(self) -> dict[int, list[float]]:
        """The sorted numbers of each column that mostly has numbers."""
        found = [[number_in(without_unit(cell)) for cell in cells] for cells in self._columns]
        return {
            at: sorted(number for number in numbers if number is not None)
            for at, numbers in enumerate(found)
            if numbers.count(None) < len(numbers) / 2
        }

    def _is_bookkeeping(self, at: int) -> bool:
        """Whether every part has a word or a whole number here, as for a serial, a bin or a verdict."""
        cells = self._columns[at] if at < len(self._columns) else []
        whole = at not in self._numbers or all(cell.lstrip("-").isdecimal() for cell in cells)
        return len(cells) == len(self._rows) and whole and at not in self._expected

    @cached_property
    def _worded(self) -> list[int]:
        return [
            at for at in range(len(self._columns)) if at not in self._numbers and self._is_bookkeeping(at)
        ]

    def _lacks(self, row: Row, at: int) -> bool:
        return not cell_at(row, at) and self._is_bookkeeping(at)

    def margin(self, rows: Sequence[Row]) -> int:
        """How many of these rows, from the edge inwards, are no parts."""
        run = list(takewhile(self.stands_out, rows[:MARGIN_ROWS]))
        certain = [at for at, row in enumerate(run) if self._is_no_part(row)]
        certain += [at for (_, one), (at, other) in combinations(enumerate(run), 2) if self._pair(one, other)]
        if not certain:
            return 0
        further = takewhile(self._is_condition, run[max(certain) + 1 :])
        return max(certain) + 1 + len(list(further))

    def stands_out(self, row: Row) -> bool:
        """Whether a row starts as no part does: with a caption, or with a gap where all have their name."""
        at, caption = caption_of(row)
        names = self._column(at)
        if caption in names:
            return False
        if is_known(caption):
            is_alone = any(map(_has_digit, names)) or not (names and may_be_category(caption))
            return is_alone and (at == 0 or not self._has_verdict(row))
        unnamed = not row[0] and self._is_bookkeeping(0)
        unnamed |= (
            not caption and not self._is_bookkeeping(0) and any(self._lacks(row, at) for at in self._worded)
        )
        if not unnamed and (at in self._expected or not _is_unlike(caption, names)):
            return False
        return not self._has_verdict(row)

    def _has_verdict(self, row: Row) -> bool:
        """Whether a row has its words as parts do: the same ones, or others such as FAIL for PASS."""
        caption_at = caption_of(row)[0]
        places = [at for at in self._worded if not any(map(_has_digit, self._columns[at]))]
        words = {at: cell_at(row, at) for at in places if at != caption_at or not row[0]}
        has_numbers = any(looks_numeric(cell_at(row, at)) for at in self._numbers)
        return bool(words) and all(
            word in self._columns[at] or (has_numbers and at != caption_at and word.isalpha())
            for at, word in words.items()
        )

    def _is_no_part(self, row: Row) -> bool:
        """Whether a row that stands out has a second sign of it."""
        caption_at, caption = caption_of(row)
        cells = {at: cell_at(row, at) for at in self._numbers if at != caption_at or not caption}
        suffixed = any(
            without_unit(cell) != cell and all(map(looks_numeric, self._columns[at]))
            for at, cell in cells.items()
        )
        if is_known(caption) or suffixed or (is_unit(caption) and not row[0]):
            return True
        lacking = any(self._lacks(row, at) for at in range(1, len(self._columns)))
        numbers = sum(map(_is_quantity, cells.values()))
        return bool(caption) and (lacking or numbers <= sum(map(is_word, map(without_unit, cells.values()))))

    def _pair(self, one: Row, other: Row) -> bool:
        """Whether one row is below the other throughout, as limits are. Unnamed, they enclose the parts."""
        pairs = {at: (number_in(cell_at(one, at)), number_in(cell_at(other, at))) for at in self._numbers}
        ends = {at: (a, b) for at, (a, b) in pairs.items() if a is not None and b is not None and a != b}
        if len({a < b for a, b in ends.values()}) != 1:
            return False
        if all(caption and not _has_digit(caption) for _, caption in (caption_of(one), caption_of(other))):
            return True
        inside = [min(ends[at]) < number < max(ends[at]) for at in ends for number in self._numbers[at]]
        return len(inside) >= TYPICAL_PARTS / 3 and sum(inside) >= 0.9 * len(inside)

    def _is_condition(self, row: Row) -> bool:
        """For a row after the limits. A reference part may have a name of its own, but has usual scores."""
        found = [(number_in(cell_at(row, at)), numbers) for at, numbers in self._numbers.items()]
        is_usual = all(
            2 * numbers[0] - numbers[-1] <= number <= 2 * numbers[-1] - numbers[0]
            for number, numbers in found
            if number is not None
        )
        return not is_usual and bool(
            caption_of(row)[1] or any(self._lacks(row, at) for at in self._worded if at)
        )


def _is_unlike(caption: str, names: Sequence[str]) -> bool:
    """Whether a word cannot be one more of these serials, numbers or names."""
    if not caption or not names:
        return False
    if is_note(caption[:200]) and not any(is_note(name[:200]) for name in names):
        return True
    if not all(map(_has_digit, names)):
        return False
    stems = set(map(_stem, names))
    is_other_series = len(stems) <= (len(names) + 1) / 2 and len(_stem(caption)) > 2
    return not _has_digit(caption) or (is_other_series and _stem(caption) not in stems)
