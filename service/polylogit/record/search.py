"""Finding recorded parts."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

import sqlalchemy as sql

from polylogit.core.decision.policy import DECISIONS
from polylogit.model.demo import PREFIX
from polylogit.record.database import Database
from polylogit.record.layout import Layout
from polylogit.record.messages import MOST_COUNTED, DecisionFilter, DecisionList, RecordedPart
from polylogit.record.schema import layouts, parts
from polylogit.store.ids import parse_id

EPOCH, MICROSECOND = datetime(1970, 1, 1, tzinfo=UTC), timedelta(microseconds=1)
OUTCOMES = {True: "good", False: "bad", None: None}
Row = sql.Row[*tuple[Any, ...]]
Place = tuple[int, int]  # a part's time and number


def unindexed(column: sql.ColumnElement[Any]) -> sql.ColumnElement[Any]:
    """The same value, where a better index is wanted. SQLite takes every index for equally selective."""
    return column + sql.literal_column("''" if isinstance(column.type, sql.Text) else "0", column.type)


# The demo's parts come only when they are asked for, so that they are never exported among real ones.
_GENERATED = (
    (unindexed(parts.c.name) == "demo") & (parts.c.version == 1) & unindexed(parts.c.id).startswith(PREFIX)
)


def matching(wanted: DecisionFilter) -> sql.Select[*tuple[Any, ...]]:
    """Its `model` is a name or a version, and no alias."""
    name, version, _ = parse_id(wanted.model) if wanted.model else (None, None, None)
    equal = [
        (parts.c.id, wanted.id),
        (parts.c.lot, wanted.lot),
        (parts.c.name if wanted.id is None and wanted.lot is None else unindexed(parts.c.name), name),
        (parts.c.version, version),
        (parts.c.wafer, wanted.wafer),
        (parts.c.site, wanted.site),
        (parts.c.decision, wanted.decision and DECISIONS.index(wanted.decision)),
    ]
    query = sql.select(parts).where(*(column == value for column, value in equal if value is not None))
    if version is None and wanted.id is None and wanted.lot is None:
        query = query.where(~_GENERATED)
    if wanted.since:
        query = query.where(_time(wanted) >= (wanted.since - EPOCH) // MICROSECOND)
    if wanted.until:
        query = query.where(_time(wanted) < (wanted.until - EPOCH) // MICROSECOND)
    return query


def _time(wanted: DecisionFilter) -> sql.ColumnElement[Any]:
    return parts.c.time if wanted.id is None else unindexed(parts.c.time)


def ordered(
    wanted: DecisionFilter, newest_first: bool, after: Place | None = None
) -> sql.Select[*tuple[Any, ...]]:
    query, time, number = matching(wanted), _time(wanted), parts.c.number
    if after and newest_first:
        query = query.where(time <= after[0], (time < after[0]) | (number < after[1]))
    elif after:
        query = query.where(time >= after[0], (time > after[0]) | (number > after[1]))
    return query.order_by(time.desc(), number.desc()) if newest_first else query.order_by(time, number)


def find(database: Database, wanted: DecisionFilter, limit: int, offset: int) -> DecisionList:
    if not database.exists:
        return DecisionList(decisions=[], total=0)
    with database.reading() as connection:
        rows = connection.execute(ordered(wanted, newest_first=True).limit(limit).offset(offset)).all()
        total, most = offset + len(rows), offset + limit + MOST_COUNTED
        if len(rows) == limit or (offset and not rows):
            counted = matching(wanted).with_only_columns(parts.c.number).limit(most + 1).subquery()
            total = connection.execute(sql.select(sql.func.count()).select_from(counted)).scalar_one()
        known = layouts_of(connection, {row.layout for row in rows})
    decisions = [_part(row, known[row.layout]) for row in rows]
    return DecisionList(decisions=decisions, total=total if total <= most else None)


def pages(
    database: Database, wanted: DecisionFilter, size: int
) -> Iterator[tuple[Sequence[Row], dict[int, Layout]]]:
    """All of them, newest first, with their layouts by key. No transaction stays open between pages."""
    after = None
    while database.exists:
        with database.reading() as connection:
            rows = connection.execute(ordered(wanted, True, after).limit(size)).all()
            known = layouts_of(connection, {row.layout for row in rows})
        if not rows:
            return
        yield rows, known
        after = rows[-1].time, rows[-1].number


def layouts_of(connection: sql.Connection, keys: Iterable[int]) -> dict[int, Layout]:
    query = sql.select(layouts.c.key, layouts.c["columns"]).where(layouts.c.key.in_(keys))
    ordered = query.order_by(layouts.c.name, layouts.c.version.desc())
    return {key: Layout.from_json(text) for key, text in connection.execute(ordered)}


def names_version(database: Database, name: str, version: int) -> bool:
    """Whether this version decided any part that is still in the record."""
    if not database.exists:
        return False
    with database.reading() as connection:
        return all(
            connection.scalar(
                sql.select(sql.exists().where(table.c.name == name, table.c.version == version))
            )
            for table in (
                layouts,
                parts,
            )  # The first is tiny, and settles it for a version that never served.
        )


def _part(row: Row, layout: Layout) -> RecordedPart:
    scores = {name: cells[0] for name, cells in layout.columns([row.scores], [row.words]).items()}
    spelt = {
        "time": EPOCH + row.time * MICROSECOND,
        "model": f"{row.name}:{row.version}",
        "scores": scores,
        "decision": DECISIONS[row.decision],
        "outcome": OUTCOMES[row.good],
        "outcome_time": row.outcome_time and EPOCH + row.outcome_time * MICROSECOND,
    }
    return RecordedPart(**row._asdict() | spelt)
