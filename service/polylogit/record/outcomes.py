"""Joining later verdicts to the recorded parts.

A part is its lot, wafer and die, or else its lot, wafer and id. It may have been tested several times.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import repeat
from typing import Any, Generic, NamedTuple, TypeVar

import orjson
import sqlalchemy as sql

from polylogit.record.database import Database
from polylogit.record.entries import now
from polylogit.record.indexing import times_of
from polylogit.record.parts import Chosen, read_parts
from polylogit.record.schema import UNINDEXED, entries, outcomes
from polylogit.record.search import FETCHED
from polylogit.schemas.history import WriteOptions

JOINED_AT_ONCE = 50_000  # Each entry is read once for so many outcomes.
AT_ONCE = 1000  # in one query, and in one transaction, which stations may have to wait for
Part = tuple[str | None, str | None, str | None, str | None]
T = TypeVar("T")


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


class _Lookup(Generic[T]):
    """Values by an id or a die, a lot and a wafer. A lot or a wafer that is not known agrees with any."""

    def __init__(self) -> None:
        self.by_text: dict[str | None, dict[str | None, dict[str | None, set[T]]]] = {}

    def add(self, text: str | None, lot: str | None, wafer: str | None, value: T) -> None:
        self.by_text.setdefault(text, {}).setdefault(lot, {}).setdefault(wafer, set()).add(value)

    def agreeing(self, text: str | None, lot: str | None, wafer: str | None) -> list[T]:
        by_wafers = _agreeing(self.by_text.get(text, {}), lot)
        return [value for by_wafer in by_wafers for values in _agreeing(by_wafer, wafer) for value in values]


def _agreeing(values: Mapping[str | None, T], key: str | None) -> Iterable[T]:
    return values.values() if key is None else [values[own] for own in (key, None) if own in values]


def join(database: Database, name: str, given: Sequence[Outcome], write: WriteOptions) -> Counter[int]:
    """How many outcomes fitted 0 parts, 1, and 2 or more. A later outcome replaces an earlier one."""
    if not database.exists:
        return Counter({0: len(given)})
    fits = Counter[int]()
    for start in range(0, len(given), JOINED_AT_ONCE):
        some = given[start : start + JOINED_AT_ONCE]
        with database.reading() as connection:
            found = _tests(connection, name, some)
        tests: dict[Part, list[Test]] = defaultdict(list)
        by_id, by_die = _Lookup[Part](), _Lookup[Part]()
        for test in sorted(found):
            part = test.lot, test.wafer, test.die, None if test.die else test.id
            tests[part].append(test)
            by_id.add(test.id, test.lot, test.wafer, part)
            if test.die:
                by_die.add(test.die, test.lot, test.wafer, part)
        verdicts: dict[Part, bool] = {}
        for id, lot, wafer, die, good in some:
            named = by_id.agreeing(id, lot, wafer) + by_die.agreeing(die, lot, wafer)
            fitting = {part for part in named if die is None or part[2] in (die, None)}
            fits[min(len(fitting), 2)] += 1
            if len(fitting) == 1:
                verdicts[fitting.pop()] = good
        judged = [(tests[part], good) for part, good in verdicts.items()]
        for first in range(0, len(judged), AT_ONCE):
            _store(database, name, judged[first : first + AT_ONCE], write)
    return fits


def _tests(connection: sql.Connection, name: str, given: Sequence[Outcome]) -> set[Test]:
    """Those under these ids, and all the others of the same dies: a retest may have got a new id."""
    tests = _having(connection, name, "id", {(one.id, one.lot, one.wafer) for one in given})
    dies = {(one.die, one.lot, one.wafer) for one in given if one.die}
    dies |= {(test.die, test.lot, test.wafer) for test in tests if test.die}
    return tests | _having(connection, name, "die", dies) if dies else tests


def _having(
    connection: sql.Connection, name: str, field: str, tags: Collection[tuple[str, str | None, str | None]]
) -> set[Test]:
    """The tests that have one of these ids or dies, and agree with its lot and wafer."""
    wanted = _Lookup[bool]()
    for tag in tags:
        wanted.add(*tag, True)
    times = _times(connection, {(lot or "", text) for text, lot, _ in tags})
    named = sql.select(*entries.c["time", "number", "layout_key", "parts", field, "lot", "wafer"])
    named = named.where(entries.c.name == name, entries.c[field].is_not(None))
    chosen = []
    for start in range(0, len(times), FETCHED):
        query = named.where(entries.c.time.in_(times[start : start + FETCHED]))
        for time, number, layout_key, parts, *lists in connection.execute(query):
            cells = zip(*(orjson.loads(listed) if listed else repeat(None) for listed in lists), strict=False)
            places = [
                place for place, tag in enumerate(cells) if tag[0] in wanted.by_text and wanted.agreeing(*tag)
            ]
            if places:
                chosen.append(Chosen((time, number), layout_key, parts, places))
    return set(map(Test, *read_parts(connection, chosen, Test._fields).values()))


def _times(connection: sql.Connection, tags: Collection[tuple[str, str]]) -> list[int]:
    """Those of all the entries that may hold these ids or dies, each in its lot or, with "", in any."""
    times = set(connection.scalars(sql.select(entries.c.time).where(UNINDEXED)))
    by_lot = sorted(tags)
    for start in range(0, len(by_lot), AT_ONCE):
        lots, texts = map(set, zip(*by_lot[start : start + AT_ONCE], strict=True))
        times.update(connection.scalars(times_of(texts, None if "" in lots else lots | {""}).distinct()))
    return sorted(times)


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
