"""The indexes by id, lot and name. Entries join them in bulk, some time after they are written.

Each station has ids and a lot of its own, so indexing each write would cost pages of disk for each station.
Until an entry is indexed, every search looks at it.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable
from itertools import groupby
from operator import itemgetter
from typing import Any

import orjson
import sqlalchemy as sql

from polylogit.record.database import Database
from polylogit.record.schema import UNINDEXED, entries, id_index, lot_index

INDEXED_FIELDS = entries.c["time", "number", "id", "lot", "die"]
# The index is sparse: serial numbers count up, so it has an id without its last character.
stem_of = itemgetter(slice(-1))
_KEY = entries.c["time", "number"]
# Those that another replica is indexing are left to it.
_NEW = sql.select(*_KEY).where(UNINDEXED).with_for_update(skip_locked=True)
_TAKE = entries.update().where(sql.tuple_(*_KEY).in_(_NEW)).values(indexed=True).returning(*INDEXED_FIELDS)


def times_of(ids: Iterable[str], lots: Collection[str] | None) -> sql.Select[int]:
    """The times of the indexed entries that may hold these ids or dies. The lot "" stands for none."""
    query = sql.select(id_index.c.time).where(id_index.c.stem.in_(set(map(stem_of, ids))))
    return query if lots is None else query.where(id_index.c.lot.in_(lots))


def index_new(database: Database, connection: sql.Connection) -> None:
    """Index the entries that are not yet, whoever wrote them."""
    by_id: list[Any] = []
    by_lot: list[Any] = []
    for entry in connection.execute(_TAKE).all():
        time, number = entry.time, entry.number
        for lot, stems in _stems_by_lot(entry).items():
            for stem in stems:
                by_id += stem, lot, time
            if lot:
                by_lot += lot, time, number
    database.add(id_index, id_index.c.keys(), by_id, connection)
    database.add(lot_index, lot_index.c.keys(), by_lot, connection)


def drop_from_indexes(connection: sql.Connection, last: int) -> None:
    """Take out of the indexes all the entries up to this time."""
    old = connection.execute(sql.select(*INDEXED_FIELDS).where(entries.c.time <= last)).all()
    each = list(map(_stems_by_lot, old))
    lots = {lot for by_lot in each for lot in by_lot}
    stems = {stem for by_lot in each for own in by_lot.values() for stem in own}
    connection.execute(
        id_index.delete().where(id_index.c.stem.in_(stems), id_index.c.lot.in_(lots), id_index.c.time <= last)
    )
    connection.execute(lot_index.delete().where(lot_index.c.lot.in_(lots), lot_index.c.time <= last))


def _stems_by_lot(entry: sql.Row[Any]) -> dict[str, set[str]]:
    """Those of its ids and dies. A station's parts stand together, and mostly have one lot."""
    lists = [orjson.loads(listed) for listed in (entry.id, entry.die) if listed]
    lots = orjson.loads(entry.lot) if entry.lot else [None] * len(lists[0])
    stems: dict[str, set[str]] = defaultdict(set)
    end = 0
    for lot, run in groupby(lots):
        start, end = end, end + len(list(run))
        for texts in lists:
            stems[lot or ""].update(map(stem_of, filter(None, texts[start:end])))
    return stems
