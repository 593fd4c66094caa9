"""Copying one record into another, of either kind: into a backup, or out of one."""

from collections.abc import Iterable, Iterator
from itertools import chain

import sqlalchemy as sql

from polylogit.record.database import Database
from polylogit.record.entries import COLUMNS, MOST_PARTS, MOST_SCORES, Entry
from polylogit.record.parts import layouts_of
from polylogit.record.schema import Schema, entries, layouts, outcomes
from polylogit.record.writing import write

FETCHED = 50  # entries at a time, each of up to a megabyte


def copy_record(source: Database, target: Database) -> int:
    """Add the parts and outcomes that `target` lacks, as `source` has them at one moment.

    Gives the number of those parts.
    """
    if not source.exists:
        return 0
    added = 0
    with source.reading() as reading:
        known = layouts_of(reading, reading.scalars(sql.select(layouts.c.key)).all())
        in_order = sql.select(*entries.c[COLUMNS]).order_by(entries.c.time, entries.c.number)
        rows = reading.execute(in_order.execution_options(yield_per=FETCHED))
        for some in _batches(Entry(known[row.layout_key], *row) for row in rows):
            if lacking := _lacking(target, some):
                write(target, lacking)
                added += sum(entry.parts for entry in lacking)
        for judged in reading.execute(outcomes.select().execution_options(yield_per=MOST_PARTS)).partitions():
            target.add(outcomes, outcomes.c.keys(), list(chain.from_iterable(judged)))
    return added


def copy_versions(source: Database, target: Database, schema: Schema) -> None:
    """For tables that sum parts up by `name` and `version`. Sums that `target` has are not added to."""
    for table in schema.tables.sorted_tables if source.exists else ():
        versions = sql.select(table.c.name, table.c.version).distinct()
        with source.reading(schema) as reading:
            for name, version in reading.execute(versions).all():
                own = table.select().where(table.c.name == name, table.c.version == version)
                rows = reading.execute(own).all()
                with target.writing(schema, alone=True) as writing:
                    if not writing.scalar(sql.select(own.exists())):
                        writing.execute(table.insert(), [row._asdict() for row in rows])


def _batches(some: Iterable[Entry]) -> Iterator[list[Entry]]:
    """Each is small enough for a transaction that stations wait for."""
    batch: list[Entry] = []
    parts = scores = 0
    for entry in some:
        batch.append(entry)
        parts += entry.parts
        scores += entry.parts * len(entry.layout.features)
        if parts >= MOST_PARTS or scores >= MOST_SCORES:
            yield batch
            batch, parts, scores = [], 0, 0
    yield batch


def _lacking(target: Database, some: list[Entry]) -> list[Entry]:
    query = sql.select(*entries.c["time", "number"]).where(entries.c.time.in_({entry.time for entry in some}))
    with target.reading() as connection:
        present = set(map(tuple, connection.execute(query)))
    return [entry for entry in some if (entry.time, entry.number) not in present]
