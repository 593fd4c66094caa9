"""Copying one record into another, of either kind: into a backup, or out of one."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby

import sqlalchemy as sql

from polylogit.record.database import Database
from polylogit.record.entries import MOST_ROWS
from polylogit.record.schema import Schema, layouts, parts
from polylogit.record.search import Row

# What was decided comes first, and tells a test from any other. A part's number is its database's own.
_ALL = tuple(parts.c.keys())[1:]
_DECIDED = _ALL[: _ALL.index("good")]


def copy_record(source: Database, target: Database) -> int:
    """Add the parts that `target` lacks, as `source` has them at one moment. Gives their number."""
    if not source.exists:
        return 0
    added = 0
    with source.reading() as reading:
        target.add(layouts, layouts.c.keys(), list(chain.from_iterable(reading.execute(layouts.select()))))
        in_order = sql.select(*parts.c[_ALL]).order_by(parts.c.time, parts.c.number)
        for some in _batches(reading.execute(in_order.execution_options(yield_per=MOST_ROWS))):
            lacking = _lacking(target, some)
            target.add(parts, _ALL, list(chain.from_iterable(lacking)))
            added += len(lacking)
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


def _batches(rows: Iterable[Row]) -> Iterator[list[Row]]:
    """The parts of one moment stay together, so that two tests that are just alike both count."""
    batch: list[Row] = []
    for _, together in groupby(rows, lambda row: row.time):
        batch += together
        if len(batch) >= MOST_ROWS:
            yield batch
            batch = []
    yield batch


def _lacking(target: Database, rows: Sequence[Row]) -> list[Row]:
    query = sql.select(*parts.c[_DECIDED]).where(parts.c.time.in_({row.time for row in rows}))
    with target.reading() as connection:
        present = Counter(map(tuple, connection.execute(query)))
    lacking = []
    for row in rows:
        test = tuple(row[: len(_DECIDED)])
        if present[test]:
            present[test] -= 1
        else:
            lacking.append(row)
    return lacking
