"""The facts about a table's columns from which its shape follows."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import polars as pl

from polylogit.core.arrays import Indices
from polylogit.tables.notation import looks_numeric
from polylogit.tables.roles.profile import most, profiles_of
from polylogit.tables.series import PADDING, SeriesTable, numbers_or_text
from polylogit.tables.unit_names import parse_unit
from polylogit.tables.units import without_unit

GLANCE = 50
SPARSE_KEYS = 2  # With more possible keys for each row, they are sorted and not looked up.


class Groups(NamedTuple):
    """The first row of each group, in order, and each row's group."""

    starts: Indices
    of_row: Indices

    @classmethod
    def of(cls, keys: Indices) -> "Groups":
        """The rows that share a key, which is 0 or more."""
        if keys.max() > SPARSE_KEYS * len(keys):
            keys = np.unique(keys, return_inverse=True)[1]
        by_key = np.full(keys.max() + 1, len(keys))
        np.minimum.at(by_key, keys, np.arange(len(keys)))
        starts = np.sort(by_key[by_key < len(keys)])
        by_key[keys[starts]] = np.arange(len(starts))
        return cls(starts, by_key[keys])

    def __and__(self, other: "Groups") -> "Groups":
        """The rows that are together in both."""
        return Groups.of(self.of_row * len(other.starts) + other.of_row)


class Cells:
    """A table's cells as they came, and how its columns depend on each other."""

    def __init__(self, table: SeriesTable) -> None:
        self.table, self.places = table, range(len(table.names))
        self.profiles = profiles_of(table)
        self._groups: dict[tuple[int, ...], Groups] = {}

    def __getitem__(self, place: int) -> pl.Series:
        cells = numbers_or_text(self.table.series(place)).alias(str(place))
        return cells.fill_nan(None) if cells.dtype.is_float() else cells

    def named(self, *tests: Callable[[str], bool]) -> list[int]:
        return [place for place in self.places if any(fits(self.table.names[place]) for fits in tests)]

    def groups(self, *places: int) -> Groups:
        """The rows that have the same cells in these columns."""
        if places not in self._groups:
            self._groups[places] = self._grouped(places)
        return self._groups[places]

    def _grouped(self, places: tuple[int, ...]) -> Groups:
        if len(places) > 1:
            return self.groups(*places[:-1]) & self.groups(places[-1])
        if not places:
            return Groups.of(np.zeros(self.table.rows, np.intp))
        cells = self[places[0]].cast(pl.String).fill_null("")
        written = cells.unique()
        keys = (
            written.str.strip_chars(PADDING).rank("dense").gather(cells.cast(pl.Enum(written)).to_physical())
        )
        return Groups.of(keys.to_numpy().astype(np.intp))

    def count(self, *places: int) -> int:
        return len(self.groups(*places).starts)

    def follows(self, place: int, groups: Groups) -> bool:
        """Whether a column has one value in each group."""
        cells = self[place]
        firsts = cells.gather(groups.starts)
        stretches = groups.of_row[:1000], groups.of_row
        return all(firsts.gather(some).eq_missing(cells.head(len(some))).all() for some in stretches)

    def is_numeric(self, place: int) -> bool:
        """Whether most cells are numbers, with or without a unit."""
        return most([looks_numeric(without_unit(text)) for text in self.profiles[place].texts])

    def variety(self, place: int) -> int:
        return self.profiles[place].distinct_values

    def holds_units(self, place: int) -> bool:
        return most(list(map(parse_unit, self.profiles[place].sample.words[:GLANCE])))

    def gives_units(self, place: int, tests: Groups) -> bool:
        """Whether a column has a unit for each test, and not the same for all."""
        return self.variety(place) > 1 and self.holds_units(place) and self.follows(place, tests)
