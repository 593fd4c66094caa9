"""The facts about a column from which its role follows."""

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np

from polylogit.core.arrays import Vector
from polylogit.tables.roles import names
from polylogit.tables.table import Column, Table, canonical
from polylogit.tables.tally import Tally, sample, tally

NUMERIC_SHARE = 0.8
# More values than this are not a handful of machines or settings.
MANY_VALUES = 20
MOST_CODES = 50
TEXTS = 100


class Profile:
    """One column of a table. Each fact is worked out once, when it is first needed, and most on a sample."""

    def __init__(self, table: Table, place: int) -> None:
        self._table, self.place = table, place
        self.name, self.mixed = table.names[place], table.mixed
        self.is_index = self.name in table.index_columns

    @property
    def column(self) -> Column:
        return self._table.column_at(self.place)

    @cached_property
    def sample(self) -> Column:
        """A spread of the cells, or all of them if the spread holds only gaps."""
        some = sample(self._table, self.place)
        return self.column if np.isnan(some.numbers).all() else some

    @cached_property
    def numbers(self) -> Vector:
        """The sample's numbers, in the order of the rows."""
        return self.sample.numbers[np.isfinite(self.sample.numbers)]

    @cached_property
    def distinct_numbers(self) -> int:
        return len(np.unique(self.numbers))

    @cached_property
    def distinct_values(self) -> int:
        """Among many words, those that differ only in letter case are not worth finding."""
        codes = self.sample.codes
        words = 0 if codes is None else len(np.unique(codes[codes >= 0]))
        return len(self.values) if 0 < words <= 2 * MOST_CODES else self.distinct_numbers + words

    @cached_property
    def filled(self) -> int:
        return int(np.count_nonzero(~np.isnan(self.sample.numbers)))

    @cached_property
    def values(self) -> Tally:
        """The sample's values, with their rows."""
        return tally(self.sample)

    @cached_property
    def codes(self) -> Tally | None:
        """The whole column's values with their rows, if they are few, as flags, bins and verdicts are."""
        if self.distinct_values > MOST_CODES:
            return None
        counts = self.values if self.sample is self.column else tally(self.column)
        measured = len(counts) > 2 and any(isinstance(value, float) for value in counts)
        return None if measured or len(counts) > MOST_CODES else counts

    @cached_property
    def is_numeric(self) -> bool:
        """Whether it holds numbers, whatever dirty cells or overload codes stand among them."""
        if self.sample.codes is None:
            return True
        words, numbers = self.sample.codes[self.sample.codes >= 0], len(self.numbers)
        if numbers >= NUMERIC_SHARE * (numbers + len(words)) or len(words) == 1 < numbers:
            return True
        return len(np.unique(words)) <= 3 and self.distinct_numbers > MANY_VALUES

    @cached_property
    def is_whole(self) -> bool:
        return (
            self.is_numeric and len(self.numbers) > 0 and np.array_equal(self.numbers, np.rint(self.numbers))
        )

    @property
    def has_many_values(self) -> bool:
        return self.is_mostly_distinct or self.distinct_values > MANY_VALUES

    @property
    def is_mostly_distinct(self) -> bool:
        return self.distinct_values > max(2, self.filled / 2)

    @cached_property
    def texts(self) -> list[str]:
        """The sample's first filled cells, as text."""
        rows = np.flatnonzero(~np.isnan(self.sample.numbers))[:TEXTS].tolist()
        return [str(self.sample.value(row))[:100] for row in rows]

    @property
    def leads(self) -> bool:
        """Whether nothing but an index stands before it."""
        return all(names.of_index(self._table.names[place]) for place in range(self.place))

    @property
    def example(self) -> str:
        """One of its words, for a message."""
        return next((value[:40] for value in self.values if isinstance(value, str)), "")


def most(findings: Sequence[object]) -> bool:
    return sum(map(bool, findings)) > len(findings) / 2


def profiles_of(table: Table) -> list[Profile]:
    return [Profile(table, place) for place in range(len(table.names))]


def other_than(profiles: Iterable[Profile], names: Iterable[object]) -> list[Profile]:
    """The columns that have none of these names. Whatever is not text names no column."""
    taken = {canonical(name) for name in names if isinstance(name, str)}
    return [profile for profile in profiles if canonical(profile.name) not in taken]
