"""Adding parts to the record, and dropping those that are past their time."""

import time
from collections.abc import Sequence
from typing import Any

import sqlalchemy as sql

from polylogit.record.database import Database
from polylogit.record.entries import MOST_ROWS, Entry, now
from polylogit.record.schema import layouts, parts

DAY = 86_400 * 10**6


def write(database: Database, entries: Sequence[Entry]) -> None:
    """With no entries, it shows whether the database takes writes."""
    if not entries:
        with database.writing() as connection:
            connection.execute(parts.delete().where(parts.c.number < 0))
        return
    held = database.layouts if database.exists else ()
    for layout in {one.layout.key: one.layout for one in entries if one.layout.key not in held}.values():
        database.add(layouts, layouts.c.keys(), [layout.key, layout.name, layout.version, layout.to_json()])
        database.layouts.add(layout.key)
    names = list({name: None for entry in entries for name in entry.columns})
    values: list[Any] = []
    for entry in entries:
        own: list[Any] = [None] * (len(names) * entry.parts)
        for name, cells in entry.columns.items():
            own[names.index(name) :: len(names)] = cells
        values += own
    database.add(parts, names, values)


def drop_older(database: Database, days: float) -> None:
    """A few at a time, with room for the stations' writes in between."""
    old = sql.select(parts.c.number).where(parts.c.time < now() - round(days * DAY)).limit(MOST_ROWS)
    while database.exists:
        with database.writing() as connection:
            dropped = connection.execute(parts.delete().where(parts.c.number.in_(old))).rowcount
        if dropped < MOST_ROWS:
            return
        time.sleep(0.02)
