"""Joining later verdicts to the recorded parts.

A part is its lot, wafer and die, or else its lot, wafer and id. It may have been tested several times.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import sqlalchemy as sql

from polylogit.record.database import Database
from polylogit.record.entries import now, storable
from polylogit.record.schema import parts
from polylogit.record.search import Row, unindexed
from polylogit.schemas.history import WriteOptions

AT_ONCE = 1000  # in one transaction, which stations may have to wait for
Part = tuple[str | None, str | None, str | None, str | None]


class Outcome(NamedTuple):
    id: str
    lot: str | None
    wafer: str | None
    die: str | None
    good: bool


def join(database: Database, name: str, outcomes: Sequence[Outcome], write: WriteOptions) -> Counter[int]:
    """How many outcomes fitted 0 parts, 1, and 2 or more. A later outcome replaces an earlier one."""
    if not database.exists:
        return Counter({0: len(outcomes)})
    fits = Counter[int]()
    for start in range(0, len(outcomes), AT_ONCE):
        some = outcomes[start : start + AT_ONCE]
        with database.reading() as connection:
            tests = _tests(connection, name, some)
        by_part: dict[Part, list[Row]] = defaultdict(list)
        by_name: dict[tuple[str, str | None], set[Part]] = defaultdict(set)
        for test in sorted(tests, key=lambda test: (test.time, test.number)):
            part = test.lot, test.wafer, test.die, None if test.die else test.id
            by_part[part].append(test)
            by_name["id", test.id].add(part)
            by_name["die", test.die].add(part)
        verdicts: dict[Part, bool] = {}
        for outcome in some:
            named = by_name["id", outcome.id] | (by_name["die", outcome.die] if outcome.die else set())
            fitting = [part for part in named if _agree(part, outcome)]
            fits[min(len(fitting), 2)] += 1
            if len(fitting) == 1:
                verdicts[fitting[0]] = outcome.good
        _store(database, ((by_part[part], good) for part, good in verdicts.items()), write)
    return fits


def _agree(part: Part, outcome: Outcome) -> bool:
    """In the lot, the wafer and the die, as far as both give them."""
    pairs = zip(part, (outcome.lot, outcome.wafer, outcome.die), strict=False)
    return all(recorded is None or given is None or recorded == given for recorded, given in pairs)


def _tests(connection: sql.Connection, name: str, outcomes: Sequence[Outcome]) -> set[Row]:
    """Those under these ids, and all the others of the same dies: a retest may have got a new id."""

    def having(column: str, values: Collection[str], lots: set[str | None]) -> set[Row]:
        shown = (parts.c[field] for field in ("number", "time", "id", "lot", "wafer", "die"))
        query = sql.select(*shown).where(unindexed(parts.c.name) == name, parts.c[column].in_(values))
        if None in lots:
            return set(connection.execute(query)) if values else set()
        either = parts.c.lot.in_(lots), parts.c.lot.is_(None)
        return {test for lot in either if values for test in connection.execute(query.where(lot))}

    tests = having("id", {outcome.id for outcome in outcomes}, {outcome.lot for outcome in outcomes})
    placed = [(one.die, one.lot) for one in outcomes if one.die]
    placed += [(test.die, test.lot) for test in tests if test.die]
    return tests | having("die", {die for die, _ in placed}, {lot for _, lot in placed})


def _store(database: Database, judged: Iterable[tuple[Sequence[Row], bool]], write: WriteOptions) -> None:
    numbers: dict[tuple[bool, bool | None], list[int]] = defaultdict(list)
    for tests, good in judged:
        numbers[good, None] += [test.number for test in tests[:-1]]
        numbers[good, True].append(tests[-1].number)
    source = {"outcome_time": now(), "outcome_by": storable(write.by), "outcome_note": storable(write.note)}
    with database.writing(alone=True) as connection:
        for (good, counted), own in numbers.items():
            for start in range(0, len(own), AT_ONCE):
                chosen = parts.update().where(parts.c.number.in_(own[start : start + AT_ONCE]))
                connection.execute(chosen.values(good=good, counted=counted, **source))
