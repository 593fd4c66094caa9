"""What a datalog says about its own table: limits, units, and what its columns are for."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from polylogit.core.arrays import Mask
from polylogit.errors import InvalidInput
from polylogit.tables.unit_names import same_unit

Limit = tuple[float | None, float | None]
Duty = Literal["verdict", "outcome", "id", "lot", "wafer", "site", "head", "x", "y"]

# A test that this share of the passing parts skip is optional.
OPTIONAL_SHARE = 0.02


@dataclass(frozen=True, eq=False)
class Declared:
    """Columns are named as in the table. A file that declares nothing has the defaults.

    `limits` are inclusive, and in the scores' units. `varying_limits` names those that were given with
    several values, of which the tightest is kept. `unread_limits` says why a column's limit is not known.
    `duties` names the column for each duty; the cells of the verdict are "pass", "fail" or a gap.
    The outcome is a later verdict, joined from a second file.
    `tests` are the columns that hold results, and `bookkeeping` those that hold none and have no duty.
    `tests` also counts how many of the `passing` parts ran each.
    `failed` marks the rows that the tester failed or aborted.
    `without_results` counts the parts that are no rows, since none of their results was logged:
    under "accept" those that passed, and under "reject" all others.
    """

    limits: Mapping[str, Limit] = field(default_factory=dict)
    varying_limits: frozenset[str] = frozenset()
    unread_limits: Mapping[str, str] = field(default_factory=dict)
    units: Mapping[str, str] = field(default_factory=dict)
    duties: Mapping[Duty, str] = field(default_factory=dict)
    bookkeeping: frozenset[str] = frozenset()
    tests: Mapping[str, int] = field(default_factory=dict)
    passing: int = 0
    failed: Mask | None = None
    without_results: Mapping[str, int] = field(default_factory=dict)

    @property
    def optional(self) -> list[str]:
        least = max(1, OPTIONAL_SHARE * self.passing)
        return [name for name, ran in self.tests.items() if self.passing - ran >= least]


NOTHING_DECLARED = Declared()


def declared_limits(
    ends: Mapping[str, tuple[Sequence[float], Sequence[float]]], units: Iterable[tuple[str, str]]
) -> Declared:
    """From all the low ends and high ends that were given for each column, and all its units."""
    limits, unread = {}, {}
    for name, (lows, highs) in ends.items():
        if lows and highs and max(lows) > min(highs):
            unread[name] = f"its low end {max(lows):g} is above its high end {min(highs):g}"
        elif lows or highs:
            limits[name] = max(lows, default=None), min(highs, default=None)
    varying = frozenset(name for name in limits if any(len(set(end)) > 1 for end in ends[name]))
    return Declared(limits, varying, unread, common_units((name, unit, "") for name, unit in units))


def merged(tables: Sequence[Declared], rows: Sequence[int] | None = None) -> Declared:
    """For tables one after another. Give their numbers of `rows` to keep `failed`."""
    ends: dict[str, tuple[list[float], list[float]]] = {}
    unread: dict[str, str] = {}
    tests: Counter[str] = Counter()
    without_results: Counter[str] = Counter()
    for table in tables:
        for name, limit in table.limits.items():
            for found, end in zip(ends.setdefault(name, ([], [])), limit, strict=True):
                found += [] if end is None else [end]
        unread.update(table.unread_limits)
        tests.update(table.tests)
        without_results.update(table.without_results)
    common = declared_limits(ends, (pair for table in tables for pair in table.units.items()))
    return replace(
        common,
        varying_limits=common.varying_limits.union(*(table.varying_limits for table in tables)),
        unread_limits={**unread, **common.unread_limits},
        duties={duty: name for table in tables for duty, name in table.duties.items()},
        bookkeeping=frozenset().union(*(table.bookkeeping for table in tables)),
        tests=dict(tests),
        passing=sum(table.passing for table in tables),
        failed=None if rows is None else _all_failed(tables, rows),
        without_results=dict(without_results),
    )


def common_units(given: Iterable[tuple[str, str, str]]) -> dict[str, str]:
    """Each column's one unit, from triples of its name, a unit, and where that is given."""
    first: dict[str, tuple[str, str]] = {}
    for name, unit, where in given:
        known, earlier = first.setdefault(name, (unit, where))
        if not same_unit(known, unit):
            raise InvalidInput(
                f'"{name}" is in {known[:40]} in {earlier or "some rows"}, but in {unit[:40]} in '
                f"{where or 'others'}; give all its scores in one unit."
            )
    return {name: unit for name, (unit, _) in first.items()}


def _all_failed(tables: Sequence[Declared], rows: Sequence[int]) -> Mask | None:
    if all(table.failed is None for table in tables):
        return None
    return np.concatenate(
        [
            np.zeros(count, np.bool_) if table.failed is None else table.failed
            for table, count in zip(tables, rows, strict=True)
        ]
    )
