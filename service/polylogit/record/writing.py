"""Adding parts to the record, and dropping those that are past their time."""

import time
from collections.abc import Sequence
from itertools import chain

import sqlalchemy as sql

from polylogit.record.database import Database
from polylogit.record.entries import COLUMNS, MOST_PARTS, Entry, now
from polylogit.record.indexing import drop_from_indexes, index_new
from polylogit.record.parts import batches
from polylogit.record.schema import entries, layouts, outcomes

DAY = 86_400 * 10**6


def write(database: Database, new: Sequence[Entry]) -> None:
    """With no entries, it shows whether the database takes writes.

    A process's first write indexes too, since other processes may have ended with a backlog.
    """
    if not new:
        with database.writing() as connection:
            connection.execute(entries.delete().where(entries.c.time < 0))
        return
    cells = list(chain.from_iterable(entry[1:] for entry in new))
    needed = {entry.layout_key: entry.layout for entry in new}
    if database.layouts.issuperset(needed) and not database.backlog.is_due and database.exists:
        database.add(entries, COLUMNS, cells)
    else:
        with database.backlog.clearing(), database.writing() as connection:
            for key, layout in sorted(needed.items()):  # in one order, so that replicas cannot deadlock
                row = [key, layout.name, layout.version, layout.to_json()]
                database.add(layouts, layouts.c.keys(), row, connection)
            index_new(database, connection)
            database.add(entries, COLUMNS, cells, connection)
        database.layouts.update(needed)
    database.backlog.add(len(new), sum(entry.parts for entry in new))


def drop_older(database: Database, days: float) -> None:
    """A few at a time, with room for the stations' writes in between."""
    old = entries.c.time < now() - round(days * DAY)
    oldest = sql.select(*entries.c["time", "parts"]).where(old).order_by(entries.c.time).limit(MOST_PARTS)
    while database.exists:
        with database.writing() as connection:
            few = next(batches(connection.execute(oldest).all(), lambda entry: entry.parts, MOST_PARTS), None)
            if few is None:
                return
            last = few[-1].time
            drop_from_indexes(connection, last)
            for table in (entries, outcomes):
                connection.execute(table.delete().where(table.c.time <= last))
        time.sleep(0.02)
