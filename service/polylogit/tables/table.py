"""Named columns: the one form that JSON, arrays, frames and files all take at the edge."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from polylogit.core.arrays import UNREADABLE, Indices, Matrix, Vector
from polylogit.errors import InvalidInput, TooLarge
from polylogit.tables.declared import NOTHING_DECLARED, Declared

Value = bool | int | float | str
MAX_COLUMNS = 20_000

# Plain numeric text. Python's float() alone would also take "1_0", "nan" and digits of other scripts.
# Digits can match in only one way, or a long run of them before a letter would take quadratic time.
is_number = re.compile(r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?").fullmatch
# Numeric text that says more than its number: firmware 1.10, a long serial, the code 2E3.
CODE = r"[+-]?(?:[0-9]*\.[0-9]*[1-9]0+|[0-9]{16,}|[0-9]+[eE][0-9]+)"
is_code = re.compile(CODE).fullmatch
FULL_WIDTH = {chr(code + 0xFEE0): chr(code) for code in range(ord("!"), ord("~") + 1)} | {"\u3000": " "}

_NARROWED = str.maketrans(FULL_WIDTH)
_is_tuple = re.compile(
    r"""[(\[](?=.*['"])(?:'[^']*'|"[^"]*"|\d+)(?:, ?(?:'[^']*'|"[^"]*"|\d+))+[)\]]"""
).fullmatch


def narrow(text: str) -> str:
    """Full-width characters in their plain forms. NFKC would go further, and make 102 of 10²."""
    return text if text.isascii() else text.translate(_NARROWED)


def canonical(text: str) -> str:
    """The form in which names, categories and labels are compared.

    A name of several levels, which pandas writes as ('dc', 'vdd') or ["dc","vdd"], is "dc vdd".
    """
    text = narrow(text).strip().casefold()
    if text.endswith((")", "]")) and _is_tuple(text):
        return " ".join(level.strip().strip("'\"") for level in text[1:-1].split(",")).strip()
    return text


def listing(items: Sequence[str], most: int = 8) -> str:
    """The first few items, for a message."""
    more = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(item[:80] for item in items[:most]) + more


def plural(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


@dataclass(frozen=True, slots=True)
class Column:
    """Cells that are each a number, a gap or a word.

    `numbers` is GAP at a gap and UNREADABLE at a word. `codes` is a word's index in `words`, and -1 at any
    other cell; it is None if no cell is a word. Words are stripped; true and false are "true" and "false".
    `spellings` finds the numbers that were written as a CODE: their text, by row.
    `cells` holds the cells as they came, where a number may have lost its leading zeros or last digits.
    `unit` is that of `numbers`, if the table gave one. If the cells themselves did, as 40mA does, `worded` is
    the column in which those are still words. `decimal` is the decimal mark in such words.
    """

    name: str
    numbers: Vector
    words: Sequence[str] = ()
    codes: NDArray[np.integer[Any]] | None = None
    spellings: Callable[[], dict[int, str]] = dict
    cells: Any = None
    unit: str | None = None
    worded: "Column | None" = None
    decimal: str = "."

    def as_categories(self) -> "Column":
        """The same cells, with each CODE and each number with a unit as a word."""
        if self.worded:
            return self.worded.as_categories()
        if not (np.isfinite(self.numbers).any() and (spelt := self.spellings())):
            return self
        words = {word: code for code, word in enumerate(dict.fromkeys(spelt.values()), len(self.words))}
        numbers, rows = self.numbers.copy(), list(spelt)
        codes = np.full(len(numbers), -1) if self.codes is None else self.codes.astype(np.intp)
        numbers[rows], codes[rows] = UNREADABLE, [words[word] for word in spelt.values()]
        return Column(self.name, numbers, (*self.words, *words), codes)

    def value(self, row: int) -> Value | None:
        """One cell: None at a gap, and an int where the number is whole."""
        if self.codes is not None and self.codes[row] >= 0:
            return self.words[int(self.codes[row])]
        number = float(self.numbers[row])
        return None if np.isnan(number) else tidy(number)

    def take(self, rows: Indices) -> "Column":
        codes = None if self.codes is None else self.codes[rows]
        worded = self.worded.take(rows) if self.worded else None
        return replace(
            self, numbers=self.numbers[rows], codes=codes, worded=worded, spellings=dict, cells=None
        )

    def distinct(self) -> tuple[list[Value], Indices]:
        """The values, numbers first and sorted, and each cell's index among them (-1 at a gap).

        Words that differ only in letter case are one value.
        """
        index = np.full(len(self.numbers), -1, np.intp)
        numeric = ~np.isnan(self.numbers) if self.codes is None else np.isfinite(self.numbers)
        cells = self.numbers[numeric]
        numbers = np.unique(cells)
        index[numeric] = np.searchsorted(numbers, cells)
        values: list[Value] = [tidy(number) for number in numbers.tolist()]
        if self.codes is not None:
            worded = self.codes >= 0
            used = np.flatnonzero(np.bincount(self.codes[worded])).tolist()
            spellings = {
                canonical(word): word for word in sorted((self.words[code] for code in used), reverse=True)
            }
            places = {key: len(values) + place for place, key in enumerate(sorted(spellings))}
            recode = np.zeros(len(self.words), np.intp)
            recode[used] = [places[canonical(self.words[code])] for code in used]
            index[worded] = recode[self.codes[worded]]
            values += [spellings[key] for key in places]
        return values, index


def tidy(number: float) -> int | float:
    """A number as a person writes it: 1, not 1.0."""
    return int(number) if number.is_integer() and abs(number) < 2**63 else number


@dataclass(frozen=True)
class Table:
    """Columns of one length, each converted when it is first asked for.

    `named` is false when the names are only x1, x2, … by position. `mixed` is true for files and frames,
    which hold labels and serial numbers beside the scores. `line` gives a row's number as its author counts.
    `matrix` holds all the columns as [rows, columns] when they arrived as one numeric array.
    `excerpt` converts only the given rows of a column, where that is cheaper than converting it all.
    `index` is the pandas index of the rows, and `index_columns` names the columns that a file stores one in.
    `declared` is what a datalog says about its columns and its parts.
    """

    names: Sequence[str]
    rows: int
    convert: Callable[[int], Column]
    named: bool = True
    mixed: bool = False
    line: Callable[[int], int] = lambda row: row + 1
    warnings: Sequence[str] = ()
    matrix: Matrix | None = None
    excerpt: Callable[[int, Indices], Column] | None = None
    from_file: bool = False
    index: Any = None
    index_columns: Sequence[str] = ()
    declared: Declared = NOTHING_DECLARED
    _converted: dict[int, Column] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def _places(self) -> dict[str, list[int]]:
        places: dict[str, list[int]] = {}
        for place, name in enumerate(self.names):
            places.setdefault(canonical(name), []).append(place)
        return places

    def __contains__(self, name: str) -> bool:
        return canonical(name) in self._places

    def places(self, name: str) -> Sequence[int]:
        return self._places.get(canonical(name), ())

    def place(self, name: str) -> int:
        """Where the column of this name stands, whatever its letter case."""
        places = self.places(name)
        if not places:
            raise InvalidInput(f'There is no column "{name}"; the columns are {listing(self.names, 20)}.')
        if len(places) > 1:
            raise InvalidInput(f'{len(places)} columns are named "{name}"; give each its own name.')
        return places[0]

    def column(self, name: str) -> Column:
        return self.column_at(self.place(name))

    def column_in(self, place: int, rows: Indices) -> Column:
        return self.excerpt(place, rows) if self.excerpt else self.column_at(place).take(rows)

    def column_at(self, place: int) -> Column:
        if place not in self._converted:
            column = self.convert(place)
            unit = self.declared.units.get(self.names[place])
            self._converted[place] = replace(column, unit=unit) if unit and not column.unit else column
        return self._converted[place]


def check_width(columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise TooLarge(f"The table has over {MAX_COLUMNS:,} columns; give it one row for each part.")


def positional_names(count: int) -> list[str]:
    check_width(count)
    return [f"x{place + 1}" for place in range(count)]
