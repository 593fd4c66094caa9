"""Copying one record into another, of either kind: into a backup, or out of one."""

import sqlalchemy as sql

from polylogit.record.database import Database
from polylogit.record.entries import COLUMNS, MOST_PARTS, MOST_SCORES, Entry
from polylogit.record.parts import Key, batches, layouts_of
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
        for some in batches((Entry(known[row.layout_key], *row) for row in rows), _size, MOST_SCORES):
            if lacking := _lacking(target, some):
                write(target, lacking)
                added += sum(entry.parts for entry in lacking)
        for judged in reading.execute(outcomes.select().execution_options(yield_per=MOST_PARTS)).partitions():
            with target.reading() as connection:
                present = _present(connection, {outcome.time for outcome in judged})
            cells = [
                cell for outcome in judged if (outcome.time, outcome.number) in present for cell in outcome
            ]
            target.add(outcomes, outcomes.c.keys(), cells)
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


def _size(entry: Entry) -> int:
    """In scores. No batch is to have many more of them, or of parts, than the largest entry."""
    return entry.parts * max(len(entry.layout.features), MOST_SCORES // MOST_PARTS)


def _lacking(target: Database, some: list[Entry]) -> list[Entry]:
    """A request that was sent to both, under one key, has another time in each."""
    keyed = sql.select(entries.c.once).where(entries.c.once.in_({entry.once for entry in some if entry.once}))
    with target.reading() as connection:
        present = _present(connection, {entry.time for entry in some})
        sent = set(connection.scalars(keyed))
    return [entry for entry in some if (entry.time, entry.number) not in present and entry.once not in sent]


def _present(connection: sql.Connection, times: set[int]) -> set[Key]:
    query = sql.select(entries.c.time, entries.c.number).where(entries.c.time.in_(times))
    return {(time, number) for time, number in connection.execute(query)}
