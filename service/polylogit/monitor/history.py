"""Each version's periods in the database, which all workers and replicas add to."""

import time
from collections.abc import Sequence
from typing import Any

import numpy as np
import orjson
import sqlalchemy as sql

from polylogit.core.drift.periods import Period, merged, mergers
from polylogit.core.drift.tally import SUMS
from polylogit.monitor.reference import Reference
from polylogit.monitor.schema import MONITOR, periods
from polylogit.record.database import database_of
from polylogit.settings import Settings

KEPT_VERSIONS = 10  # of each name: those that were used last
DAY = 86_400

_NEWEST_FIRST = periods.c.number.desc()


def add(settings: Settings, reference: Reference, new: Sequence[Period]) -> None:
    """Put these before the stored periods, and rewrite only those that then merge."""
    own = _own(reference)
    sizes = sql.select(periods.c.number, periods.c.parts, periods.c.site_count).where(own)
    with database_of(settings).writing(MONITOR, alone=True) as connection:
        if settings.keep_days:
            old_enough = periods.c.end < time.time() - settings.keep_days * DAY
            connection.execute(periods.delete().where(periods.c.name == reference.stored.name, old_enough))
        old = connection.execute(sizes.order_by(_NEWEST_FIRST)).all()
        newest = old[0].number if old else 0
        numbers = [*range(newest + len(new), newest, -1), *(row.number for row in old)]
        groups = mergers([period.size for period in new] + [(row.parts, row.site_count) for row in old])
        changed = [[numbers[at] for at in group] for group in groups if len(group) > 1 or group[0] < len(new)]
        replaced = periods.c.number.in_([number for group in changed for number in group if number <= newest])
        taken = connection.execute(periods.delete().where(own, replaced).returning(periods))
        found = dict(zip(numbers, new, strict=False)) | {row.number: _period(row) for row in taken}
        rows = [_row(reference, group[0], merged([found[number] for number in group])) for group in changed]
        connection.execute(periods.insert(), rows)
        if not old:
            _forget_old_versions(connection, reference)


def read(settings: Settings, reference: Reference) -> list[Period]:
    """The newest first."""
    database = database_of(settings)
    if not database.exists:
        return []
    with database.reading(MONITOR) as connection:
        rows = connection.execute(periods.select().where(_own(reference)).order_by(_NEWEST_FIRST))
        return [_period(row) for row in rows]


def last_used(settings: Settings, name: str | None = None) -> dict[tuple[str, int], tuple[float, int]]:
    """For each name and version, the time of its last part and the number of its parts; the latest first."""
    database, last = database_of(settings), sql.func.max(periods.c.end)
    if not database.exists:
        return {}
    version = periods.c.name, periods.c.version
    query = sql.select(*version, last, sql.func.sum(periods.c.parts)).group_by(*version).order_by(last.desc())
    with database.reading(MONITOR) as connection:
        rows = connection.execute(query.where(periods.c.name == name) if name else query)
        return {(row[0], row[1]): (row[2], int(row[3])) for row in rows}


def _own(reference: Reference) -> sql.ColumnElement[bool]:
    return sql.and_(*(periods.c[column] == value for column, value in _key(reference).items()))


def _key(reference: Reference) -> dict[str, Any]:
    return {"name": reference.stored.name, "version": reference.stored.version, "reference": reference.key}


def _forget_old_versions(connection: sql.Connection, reference: Reference) -> None:
    named = periods.c.name == reference.stored.name
    latest = sql.select(periods.c.version).where(named).group_by(periods.c.version)
    kept = connection.scalars(latest.order_by(sql.func.max(periods.c.end).desc()).limit(KEPT_VERSIONS)).all()
    connection.execute(periods.delete().where(named, periods.c.version.not_in(kept)))


def _row(reference: Reference, number: int, period: Period) -> dict[str, Any]:
    parts, site_count = period.size
    return _key(reference) | {
        "number": number,
        "start": float(period.start),
        "end": float(period.end),
        "parts": parts,
        "site_count": site_count,
        "sites": orjson.dumps(period.sites).decode(),
        "decisions": period.decisions.astype("<i8").tobytes(),
        "sums": period.sums.astype("<f4").tobytes(),
    }


def _period(row: Any) -> Period:
    sums = np.frombuffer(row.sums, "<f4").reshape(row.site_count, SUMS, -1)
    decisions = np.frombuffer(row.decisions, "<i8").reshape(row.site_count, -1)
    return Period(row.start, row.end, orjson.loads(row.sites), sums, decisions)
