"""The test program, as far as the records show it: each result's column, limits and unit."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from math import isfinite
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from polylogit.tables.declared import Declared, declared_limits
from polylogit.tables.readers.stdf.records import SETUP_FIELDS
from polylogit.tables.series import column_names
from polylogit.tables.table import canonical, check_width

# Bits of OPT_FLAG: the limit is that of the test's first record; the test has no such limit.
_DEFAULT_LOW, _DEFAULT_HIGH, _NO_LOW, _NO_HIGH = 0x10, 0x20, 0x40, 0x80


class Setup(NamedTuple):
    """The "low", "high", "unit" and "pins" that a record gives, and the defaults. None is no limit."""

    given: dict[str, Any]
    defaults: dict[str, Any]
    names: list[str]


@dataclass
class Program:
    """It grows as a file is read. `names` are the columns, in the order of their first results."""

    names: list[str] = field(default_factory=list)
    _places: dict[str, int] = field(default_factory=dict)
    _pins: dict[int, str] = field(default_factory=dict)
    _defaults: dict[tuple[int, int | str | None], dict[str, Any]] = field(default_factory=dict)
    _given: defaultdict[tuple[int, str], set[Any]] = field(default_factory=lambda: defaultdict(set))
    _inherited: dict[int, dict[str, Any]] = field(default_factory=dict)

    def add_pins(self, pins: pl.DataFrame) -> None:
        for index, *names in pins.drop("byte_offset").iter_rows():
            self._pins.setdefault(index, next(filter(None, map(tidied, names)), str(index)))

    def setup_of(self, record: Mapping[str, Any], turn: int) -> Setup:
        """`turn` counts the earlier records of this test number in the same part."""
        number, text, flags, low, high, unit = (record[name] for name in SETUP_FIELDS)
        results, pins = record.get("RSLT_CNT"), record.get("RTN_INDX")
        given = _limit("low", low, flags, _DEFAULT_LOW, _NO_LOW)
        given |= _limit("high", high, flags, _DEFAULT_HIGH, _NO_HIGH)
        given |= {key: value for key, value in (("unit", tidied(unit)), ("pins", pins)) if value}
        # Several tests may share a number. Where their text is left off, only their order tells them apart.
        text = tidied(text)
        first = self._defaults.setdefault((number, None), given | {"text": text})
        text = text or self._defaults.get((number, turn), first)["text"]
        self._defaults.setdefault((number, turn), {"text": text})
        defaults = first | self._defaults.setdefault((number, text), given)
        name = f"{number} {text}".strip()
        if results is None:
            return Setup(given, defaults, [name])
        pins = given.get("pins") or defaults.get("pins", ())
        labels = [self._pins.get(pin, pin) for pin in pins] if len(pins) == results else range(1, results + 1)
        return Setup(given, defaults, [f"{name} [{label}]" for label in labels])

    def column_of(self, name: str, repeat: int, setup: Setup) -> int:
        """The place of a result that its part has had `repeat` times before."""
        name = f"{name} #{repeat + 1}" if repeat else name
        place = self._places.setdefault(canonical(name), len(self.names))
        if place == len(self.names):
            self.names.append(name)
            check_width(len(self.names))
            self._inherited[place] = setup.defaults
        for key in setup.given.keys() - {"pins"}:
            found = self._given[place, key]
            found.add(setup.given[key])
            # Limits may differ for each part, and only their range counts.
            if len(found) > 3 and key != "unit":
                self._given[place, key] = {min(found - {None}), max(found - {None})}
        return place

    def declared(self) -> Declared:
        def values(place: int, key: str) -> list[Any]:
            found = self._given.get((place, key)) or {self._inherited[place].get(key)}
            return sorted(found - {None})

        limits, units = {}, []
        for place, name in enumerate(self.names):
            lows = [min(low, _as_typed(low)) for low in values(place, "low")]
            highs = [max(high, _as_typed(high)) for high in values(place, "high")]
            limits[name] = lows, highs
            units += [(name, unit) for unit in values(place, "unit")]
        return declared_limits(limits, units)


def tidied(text: str | None) -> str:
    """Without the padding that aligns a tester's printout."""
    words = (text or "").replace("\0", " ").split()
    return column_names([" ".join(words)])[0] if words else ""


def _limit(end: str, value: float | None, flags: int | None, default: int, absent: int) -> dict[str, Any]:
    if flags is not None and flags & absent:
        return {end: None}
    if flags is None or flags & default or value is None:
        return {}
    return {end: value if isfinite(value) else None}


def _as_typed(limit: float) -> float:
    """0.9, where single precision has 0.89999998. A score that equals either is within the limit."""
    return float(str(np.float32(limit)))
