"""Adding parts to the record, and dropping those that are past their time."""

import time
from collections.abc import Sequence

import sqlalchemy as sql

from polylogit.record.database import Database
from polylogit.record.entries import COLUMNS, MOST_ROWS, Entry, now
from polylogit.record.schema import layouts, parts

DAY = 86_400 * 10**6


def write(database: Database, entries: Sequence[Entry]) -> None:
    """In one transaction. With no entries, it shows whether the database takes writes."""
    with database.writing() as connection:
        new = {
            entry.layout.key: entry.layout for entry in entries if entry.layout.key not in database.layouts
        }
        rows = [(key, new[key].name, new[key].version, new[key].to_json()) for key in sorted(new)]
        database.add(connection, layouts.name, ("key", "name", "version", "columns"), rows)
        database.add(connection, parts.name, COLUMNS, [row for entry in entries for row in entry.rows])
        if not entries:
            connection.execute(parts.delete().where(parts.c.number < 0))
    database.layouts.update(new)


def drop_older(database: Database, days: float) -> None:
    """A few at a time, with room for the stations' writes in between."""
    old = sql.select(parts.c.number).where(parts.c.time < now() - round(days * DAY)).limit(MOST_ROWS)
    while database.exists:
        with database.writing() as connection:
            dropped = connection.execute(parts.delete().where(parts.c.number.in_(old))).rowcount
        if dropped < MOST_ROWS:
            return
        time.sleep(0.02)
