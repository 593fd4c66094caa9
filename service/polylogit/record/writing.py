"""Adding parts to the record, and dropping those that are past their time."""

import time
from collections.abc import Sequence

import sqlalchemy as sql

from polylogit.record.database import Database
from polylogit.record.entries import COLUMNS, MOST_ROWS, Entry, now
from polylogit.record.schema import layouts, parts

DAY = 86_400 * 10**6
OPTIONAL = ("lot", "wafer", "site", "die", "words", "once")


def write(database: Database, entries: Sequence[Entry]) -> None:
    """With no entries, it shows whether the database takes writes."""
    if not entries:
        with database.writing() as connection:
            connection.execute(parts.delete().where(parts.c.number < 0))
        return
    held = database.layouts if database.exists else ()
    for layout in {
        entry.layout.key: entry.layout for entry in entries if entry.layout.key not in held
    }.values():
        database.add(
            layouts, tuple(layouts.c.keys()), [(layout.key, layout.name, layout.version, layout.to_json())]
        )
        database.layouts.add(layout.key)
    rows = [row for entry in entries for row in entry.rows]
    # Python's sqlite3 takes longer over a None than over any value, so columns that no part has stay out.
    columns = dict(zip(COLUMNS, zip(*rows, strict=True), strict=False))
    given = {name: cells for name, cells in columns.items() if name not in OPTIONAL or any(cells)}
    database.add(parts, tuple(given), list(zip(*given.values(), strict=True)))


def drop_older(database: Database, days: float) -> None:
    """A few at a time, with room for the stations' writes in between."""
    old = sql.select(parts.c.number).where(parts.c.time < now() - round(days * DAY)).limit(MOST_ROWS)
    while database.exists:
        with database.writing() as connection:
            dropped = connection.execute(parts.delete().where(parts.c.number.in_(old))).rowcount
        if dropped < MOST_ROWS:
            return
        time.sleep(0.02)
