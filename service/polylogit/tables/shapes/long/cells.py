"""The facts about a table's columns from which its shape follows."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
import polars as pl

from polylogit.core.arrays import Indices
from polylogit.tables.notation import looks_numeric
from polylogit.tables.roles.profile import most
from polylogit.tables.series import PADDING, SeriesTable, numbers_or_text
from polylogit.tables.table import Column
from polylogit.tables.tally import sample
from polylogit.tables.unit_names import parse_unit
from polylogit.tables.units import without_unit

GLANCE = 50


def first_rows(cells: pl.Series | Indices) -> Indices:
    """For each row, the first that has the same cell."""
    frame = pl.DataFrame({"cell": cells}).with_row_index()
    return frame.select(pl.col("index").first().over("cell")).to_series().to_numpy().astype(np.intp)


class Cells:
    """A table's cells as they came, and how its columns depend on each other."""

    def __init__(self, table: SeriesTable) -> None:
        self.table, self.places = table, range(len(table.names))
        self._groups: dict[tuple[int, ...], Indices] = {}

    def __getitem__(self, place: int) -> pl.Series:
        cells = numbers_or_text(self.table.series(place)).alias(str(place))
        return cells.fill_nan(None) if cells.dtype.is_float() else cells

    @cached_property
    def samples(self) -> list[Column]:
        return [sample(self.table, place) for place in self.places]

    def named(self, *tests: Callable[[str], bool]) -> list[int]:
        return [place for place in self.places if any(fits(self.table.names[place]) for fits in tests)]

    def groups(self, *places: int) -> Indices:
        """For each row, the first row that has the same cells in these columns."""
        if places not in self._groups:
            self._groups[places] = self._grouped(places)
        return self._groups[places]

    def _grouped(self, places: tuple[int, ...]) -> Indices:
        if len(places) == 1:
            cells = self[places[0]]
            return first_rows(cells.str.strip_chars(PADDING) if cells.dtype == pl.String else cells)
        groups = self.groups(places[0]) if places else np.zeros(self.table.rows, np.intp)
        for place in places[1:]:
            groups = first_rows(groups * self.table.rows + self.groups(place))
        return groups

    def count(self, *places: int) -> int:
        return int(np.count_nonzero(self.groups(*places) == np.arange(self.table.rows)))

    def follows(self, place: int, groups: Indices) -> bool:
        """Whether a column has one value in each group."""
        cells = self[place]
        return all(
            cells.gather(some).eq_missing(cells.head(len(some))).all() for some in (groups[:1000], groups)
        )

    def is_numeric(self, place: int) -> bool:
        """Whether most cells are numbers, with or without a unit."""
        column = self.samples[place]
        if column.codes is None:
            return bool(np.isfinite(column.numbers).any())
        texts = [
            str(column.value(row)) for row in np.flatnonzero(~np.isnan(column.numbers))[:GLANCE].tolist()
        ]
        return most([looks_numeric(without_unit(text)) for text in texts])

    def variety(self, place: int) -> int:
        """How many different cells the sample has."""
        return self._varieties[place]

    @cached_property
    def _varieties(self) -> list[int]:
        return [
            len(np.unique(one.numbers[np.isfinite(one.numbers)])) + len(one.words) for one in self.samples
        ]

    def holds_units(self, place: int) -> bool:
        return most(list(map(parse_unit, self.samples[place].words[:GLANCE])))

    def gives_units(self, place: int, tests: Indices) -> bool:
        """Whether a column has a unit for each test, and not the same for all."""
        return self.variety(place) > 1 and self.holds_units(place) and self.follows(place, tests)
