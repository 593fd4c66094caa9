"""Limits as they are written, such as 100nA, as numbers in the unit of their scores."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from math import inf, log10
from sys import float_info
from typing import NamedTuple

import numpy as np

from polylogit.core.dataset import spread_rows
from polylogit.tables.readers.margins.captions import is_gap
from polylogit.tables.table import Table
from polylogit.tables.unit_names import Unit, stated_unit
from polylogit.tables.units import is_ambiguous, number_in, split_suffix

SAMPLE_ROWS = 1000
# Prefixes are a thousand apart, so scores nearer than this to a limit show the prefix that they are in.
DECADES = 3
_ONE_SIGMA = np.array([0.16, 0.5, 0.84])
# Only these come in millions. In capitals, MA is more likely milliamperes and PA picoamperes.
_LARGE = ("Hz", "Ω", "Pa", "bps", "")

_is_infinite = re.compile(r"[+\-−]?(?:inf(?:inity)?|∞)", re.I).fullmatch
_unit_in_name = re.compile(r"[(\[]\s*([^()\[\]]+?)\s*[)\]]$").search


@dataclass(frozen=True, slots=True)
class Scores:
    """A column of numbers. `unit` is what its name or the row of units says, `written` what its cells do."""

    name: str
    median: float
    deviation: float
    decimal: str
    unit: str | None
    written: str | None


class _End(NamedTuple):
    """One cell. With only a prefix, as in 100n, the unit has no base."""

    is_high: bool
    number: Decimal
    suffix: str
    unit: Unit | None


@dataclass(frozen=True)
class Scaled:
    """By column: the low ends and the high ends, why any could not be read, and the unit that they show."""

    ends: dict[str, tuple[list[float], list[float]]] = field(default_factory=dict)
    unread: dict[str, str] = field(default_factory=dict)
    units: dict[str, str] = field(default_factory=dict)


def is_open(cell: str) -> bool:
    return is_gap(cell) or bool(_is_infinite(cell))


def scores_of(table: Table) -> dict[int, Scores]:
    rows, found = spread_rows(min(SAMPLE_ROWS, table.rows), table.rows), {}
    for at, name in enumerate(table.names):
        column = table.column_in(at, rows)
        if np.isnan(column.numbers).all():  # a test that few parts ran
            column = table.column_at(at)
        numbers = column.numbers[np.isfinite(column.numbers)]
        if len(numbers):
            named = _unit_in_name(name)
            unit = named[1] if named and stated_unit(named[1]) else None
            low, median, high = np.sort(numbers)[(len(numbers) * _ONE_SIGMA).astype(int)].tolist()
            found[at] = Scores(
                name, median, (high - low) / 2 or float_info.min, column.decimal, unit, column.unit
            )
    return found


def in_scores_units(
    lows: Mapping[int, Sequence[str]], highs: Mapping[int, Sequence[str]], columns: Mapping[int, Scores]
) -> Scaled:
    """Scores of no stated unit are in base units, unless most show that they have their limits' prefixes."""
    scaled, given = Scaled(), {}
    for at in sorted({*lows, *highs}):
        scores = columns[at]
        cells = [(False, cell) for cell in lows.get(at, ())] + [(True, cell) for cell in highs.get(at, ())]
        read = {(is_high, cell): _end_of(is_high, cell, scores) for is_high, cell in cells}
        given[scores] = [end for end in read.values() if end]
        for (_, cell), end in read.items():
            if end is None:
                scaled.unread[scores.name] = (
                    f'"{cell[:40]}" cannot be read as a number in the unit of the scores'
                )
    shown = {
        scores: _power_shown(ends, scores) for scores, ends in given.items() if _is_unstated(ends, scores)
    }
    votes = Counter(
        bool(power) for scores, power in shown.items() if power is not None and _powers(given[scores])
    )
    for scores, ends in given.items():
        power = (
            _agreed(shown[scores], ends, votes[True] > votes[False]) if scores in shown else _power(scores)
        )
        if power is None:
            scaled.unread[scores.name] = "it is not clear which unit the scores are in; add a row of units"
        elif ends:
            scaled.ends[scores.name] = _numbers(ends, power, scores)
            unit = _unit_at(power, ends) if shown.get(scores) is not None else scores.written
            if unit and not (scores.written and scores.unit):
                scaled.units[scores.name] = unit
    return scaled


def _end_of(is_high: bool, cell: str, scores: Scores) -> _End | None:
    text, suffix = split_suffix(cell.lstrip("<=≤ " if is_high else ">=≥ "))
    if number_in(text) is None or (is_ambiguous(text) and scores.decimal not in text):
        return None
    number = Decimal(text.replace(",", ".").replace("−", "-"))
    own = scores.written or scores.unit
    if not suffix:
        return _End(is_high, number, "", None)
    wanted = stated_unit(own) if own else None
    readings = [stated_unit(suffix), _prefix(suffix, wanted.base if wanted else "")]
    for unit in filter(None, readings if own else readings[::-1]):
        is_likely = unit.power < 6 or unit.base in _LARGE
        if is_likely and (not own or (wanted and unit.base == wanted.base)):
            return _End(is_high, number, suffix, unit)
    return _End(is_high, number, "", None) if suffix == own else None


def _prefix(suffix: str, base: str) -> Unit | None:
    unit = stated_unit(f"{suffix}Hz") if suffix in tuple("fpnuµμmkKMG") else None
    return Unit(base, unit.power) if unit else None


def _is_unstated(ends: Sequence[_End], scores: Scores) -> bool:
    return not (scores.written or scores.unit) and any(end.unit for end in ends)


def _powers(ends: Sequence[_End]) -> set[int]:
    return {end.unit.power for end in ends if end.unit} - {0}


def _power(scores: Scores) -> int:
    unit = stated_unit(scores.written or scores.unit or "")
    return unit.power if unit else 0


def _power_shown(ends: Sequence[_End], scores: Scores) -> int | None:
    """The power of ten at which the typical score lies within its limits, and nearest to them."""
    distances = {}
    for power in sorted({0, *_powers(ends)}):
        lows, highs = _numbers(ends, power, scores)
        size = max(map(abs, lows + highs))
        if max(lows, default=-inf) <= scores.median <= min(highs, default=inf) and size and scores.median:
            distances[power] = abs(log10(abs(scores.median)) - log10(size))
    return min(
        (power for power in distances if distances[power] < DECADES), key=distances.__getitem__, default=None
    )


def _agreed(shown: int | None, ends: Sequence[_End], prefixed: bool) -> int | None:
    """A column's power of ten, unless it goes against the rest of the file or its own ends disagree."""
    powers = _powers(ends)
    is_bare = any(end.number and not end.unit for end in ends)
    if len({end.unit.base for end in ends if end.unit}) > 1 or (powers and is_bare and not prefixed):
        return None
    if not powers or not prefixed:
        return None if shown else 0
    return shown or (min(powers) if shown is None and len(powers) == 1 else None)


def _numbers(ends: Sequence[_End], power: int, scores: Scores) -> tuple[list[float], list[float]]:
    """Scaled as decimals, so that 50mA meets a score of 0.05. A bare number is in the stated unit."""
    stated = stated_unit(scores.unit or "")
    found: tuple[list[float], list[float]] = [], []
    for end in ends:
        unit = end.unit or stated
        found[end.is_high].append(float(end.number.scaleb(unit.power - power if unit else 0)))
    return found


def _unit_at(power: int, ends: Sequence[_End]) -> str | None:
    """The name of the limits' unit at this power of ten, spelt as they spell it."""
    for end in ends:
        if end.unit and end.unit.base and power in (0, end.unit.power):
            return end.suffix if end.unit.power == power else end.suffix[1:]
    return None
