"""Joining later verdicts to the recorded parts.

A part is its lot, wafer and die, or else its lot, wafer and id. It may have been tested several times.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from functools import cache
from itertools import chain, repeat
from typing import Any, NamedTuple

import orjson
import sqlalchemy as sql

from polylogit.record.database import Database
from polylogit.record.entries import now
from polylogit.record.indexing import times_of
from polylogit.record.parts import Chosen, read_parts
from polylogit.record.schema import INDEXED, UNINDEXED, entries, outcomes
from polylogit.record.search import FETCHED, unindexed
from polylogit.schemas.history import WriteOptions

AT_ONCE = 1000  # in one query, and in one transaction, which stations may have to wait for
Part = tuple[str | None, str | None, str | None, str | None]


class Outcome(NamedTuple):
    id: str
    lot: str | None
    wafer: str | None
    die: str | None
    good: bool


class Test(NamedTuple):
    """One recorded test of a part. They sort by time."""

    time: int
    number: int
    place: int
    version: int
    decision: int
    id: str
    lot: str | None
    wafer: str | None
    die: str | None


def join(database: Database, name: str, given: Sequence[Outcome], write: WriteOptions) -> Counter[int]:
    """How many outcomes fitted 0 parts, 1, and 2 or more. A later outcome replaces an earlier one."""
    if not database.exists:
        return Counter({0: len(given)})
    fits = Counter[int]()
    tests: dict[Part, list[Test]] = {}
    last_rows: dict[Part, int] = {}
    # In this order, neighbours were mostly recorded together.
    order = sorted(range(len(given)), key=lambda row: (given[row].lot or "", given[row].id))
    for start in range(0, len(order), AT_ONCE):
        rows = order[start : start + AT_ONCE]
        with database.reading() as connection:
            found = _Found(_tests(connection, name, [given[row] for row in rows]))
        for row in rows:
            fitting = found.fitting(given[row])
            fits[min(len(fitting), 2)] += 1
            if len(fitting) == 1:
                (part,) = fitting
                tests[part], last_rows[part] = found.tests[part], max(row, last_rows.get(part, 0))
    judged = [(tests[part], given[row].good) for part, row in last_rows.items()]
    for start in range(0, len(judged), AT_ONCE):
        _store(database, name, judged[start : start + AT_ONCE], write)
    return fits


class _Found:
    """Tests by their part, each part's in the order of time."""

    def __init__(self, tests: Collection[Test]) -> None:
        self.tests: dict[Part, list[Test]] = defaultdict(list)
        self._by_id: dict[str, set[Part]] = defaultdict(set)
        self._by_die: dict[str | None, set[Part]] = defaultdict(set)
        for test in sorted(tests):
            part = test.lot, test.wafer, test.die, None if test.die else test.id
            self.tests[part].append(test)
            self._by_id[test.id].add(part)
            if test.die:
                self._by_die[test.die].add(part)

    def fitting(self, outcome: Outcome) -> list[Part]:
        named = self._by_id[outcome.id] | self._by_die[outcome.die]
        return [part for part in named if _agree(part[:3], (outcome.lot, outcome.wafer, outcome.die))]


def _agree(recorded: Sequence[str | None], given: Sequence[str | None]) -> bool:
    """As far as both give them."""
    return all(
        one is None or other is None or one == other for one, other in zip(recorded, given, strict=True)
    )


def _tests(connection: sql.Connection, name: str, given: Sequence[Outcome]) -> set[Test]:
    """Those under these ids, and all the others of the same dies: a retest may have got a new id."""
    tests = _having(connection, name, "id", given)
    placed = [one for one in (*given, *tests) if one.die]
    return tests | _having(connection, name, "die", placed) if placed else tests


def _having(connection: sql.Connection, name: str, field: str, like: Sequence[Outcome | Test]) -> set[Test]:
    """The tests that have the id or the die of one of these, and agree with it in lot and wafer."""
    by_wafer: dict[tuple[str | None, str | None], set[str]] = defaultdict(set)
    for one in like:
        by_wafer[one.lot, one.wafer].add(getattr(one, field))
    lots = {one.lot or "" for one in like}
    times = times_of(chain.from_iterable(by_wafer.values()), None if "" in lots else lots | {""})
    named = sql.select(*entries.c["time", "number", "layout_key", field, "lot", "wafer"]).where(
        unindexed(entries.c.name) == name, entries.c[field].is_not(None)
    )
    query = sql.union_all(named.where(INDEXED, entries.c.time.in_(times)), named.where(UNINDEXED))

    @cache
    def wanted_on(lot: str | None, wafer: str | None) -> set[str]:
        return {text for on, texts in by_wafer.items() if _agree((lot, wafer), on) for text in texts}

    chosen = []
    for time, number, layout_key, *lists in connection.execute(query.execution_options(yield_per=FETCHED)):
        cells = zip(*(orjson.loads(listed) if listed else repeat(None) for listed in lists), strict=False)
        if places := [
            place for place, (text, lot, wafer) in enumerate(cells) if text in wanted_on(lot, wafer)
        ]:
            chosen.append(Chosen((time, number), layout_key, places))
    return set(map(Test, *read_parts(connection, chosen, Test._fields).values()))


def _store(
    database: Database, name: str, judged: Sequence[tuple[list[Test], bool]], write: WriteOptions
) -> None:
    source = now(), _storable(write.by), _storable(write.note)
    cells: list[Any] = []
    for tests, good in judged:
        for test in tests:
            cells += test.time, test.number, test.place, name, test.version, test.decision
            cells += good, test is tests[-1], *source
    with database.writing(alone=True) as connection:
        database.add(outcomes, outcomes.c.keys(), cells, connection, replace=True)


def _storable(text: str | None) -> str | None:
    """PostgreSQL takes no NUL."""
    return text and text.replace("\0", "\ufffd")
