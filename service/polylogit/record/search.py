"""Finding recorded parts. The database narrows the entries down, and their parts are then compared here."""

import heapq
import math
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from datetime import UTC, datetime, timedelta
from operator import itemgetter
from typing import Any

import orjson
import sqlalchemy as sql

from polylogit.core.decision.policy import DECISIONS
from polylogit.record.database import Database
from polylogit.record.entries import as_json
from polylogit.record.indexing import times_of
from polylogit.record.layout import Layout
from polylogit.record.messages import MOST_COUNTED, DecisionFilter, DecisionList, RecordedPart
from polylogit.record.parts import Chosen, Key, Parts, batches, layouts_of, read_parts
from polylogit.record.schema import INDEXED, UNINDEXED, entries, layouts, lot_index
from polylogit.store.ids import parse_id

EPOCH, MICROSECOND = datetime(1970, 1, 1, tzinfo=UTC), timedelta(microseconds=1)
OUTCOMES = {True: "good", False: "bad", None: None}
FETCHED = 200  # entries at a time
Query = sql.Select[*tuple[Any, ...]]
# The same value, where a better index is wanted. SQLite takes every index for equally selective.
_NAME_WITHOUT_INDEX = entries.c.name + sql.literal_column("''", sql.Text)


def candidates(
    wanted: DecisionFilter, newest_first: bool = False, after: Key | None = None
) -> tuple[Query, Query]:
    """The entries that may hold such parts, in order, with the lists to compare. `model` must be no alias.

    First those that are indexed, and then the others. PostgreSQL would sort the whole of their union.
    """
    values = _values(wanted)
    name, version, _ = parse_id(wanted.model) if wanted.model else (None, None, None)
    by_tag = wanted.id is not None or wanted.lot is not None
    conditions = [
        entries.c[field].contains(as_json(value), autoescape=True) for field, value in values.items()
    ]
    if name is not None:
        conditions.append((_NAME_WITHOUT_INDEX if by_tag else entries.c.name) == name)
    if version is not None:
        conditions.append(entries.c.version == version)
    elif not by_tag:  # The demo's parts come only when asked for, so that none is exported among real ones.
        conditions.append(~entries.c.generated)

    def among(index: sql.Table, *narrowing: sql.ColumnElement[bool]) -> Query:
        time, number = index.c["time", "number"]
        query = sql.select(time, number, *entries.c["layout_key", "parts", *values])
        if wanted.since:
            query = query.where(time >= (wanted.since - EPOCH) // MICROSECOND)
        if wanted.until:
            query = query.where(time < (wanted.until - EPOCH) // MICROSECOND)
        if after and newest_first:
            query = query.where(time <= after[0], (time < after[0]) | (number < after[1]))
        elif after:
            query = query.where(time >= after[0], (time > after[0]) | (number > after[1]))
        order = (time.desc(), number.desc()) if newest_first else (time, number)
        return query.where(*narrowing, *conditions).order_by(*order)

    if wanted.id is not None:
        times = times_of([wanted.id], None if wanted.lot is None else [wanted.lot])
        indexed = among(entries, INDEXED, entries.c.time.in_(times))
    elif wanted.lot is not None:
        same = entries.c.time == lot_index.c.time, entries.c.number == lot_index.c.number
        indexed = among(lot_index, INDEXED, lot_index.c.lot == wanted.lot, *same)
    else:
        indexed = among(entries, INDEXED)
    return indexed, among(entries, UNINDEXED)


def _values(wanted: DecisionFilter) -> dict[str, Any]:
    """What a part's own fields must be."""
    values = wanted.model_dump(include={"id", "lot", "wafer", "site"}, exclude_none=True)
    return values | ({"decision": DECISIONS.index(wanted.decision)} if wanted.decision else {})


def _matching(
    connection: sql.Connection, wanted: DecisionFilter, newest_first: bool, after: Key | None = None
) -> Generator[Chosen, None, None]:
    values = list(_values(wanted).values())
    indexed, others = candidates(wanted, newest_first, after)
    backlog = connection.execute(others).all()
    with connection.execute(indexed.execution_options(yield_per=FETCHED)) as found:
        in_order = heapq.merge(found, backlog, key=itemgetter(0, 1), reverse=newest_first)
        for time, number, layout_key, parts, *lists in in_order:
            places: Sequence[int] = range(parts)
            for value, listed in zip(values, lists, strict=True):
                cells = orjson.loads(listed)
                places = [place for place in places if cells[place] == value]
            if places:
                yield Chosen((time, number), layout_key, parts, places[::-1] if newest_first else places)


def find(database: Database, wanted: DecisionFilter, limit: int, offset: int) -> DecisionList:
    if not database.exists:
        return DecisionList(decisions=[], total=0)
    page, total, most = [], 0, offset + limit + MOST_COUNTED
    with database.reading() as connection:
        with closing(_matching(connection, wanted, newest_first=True)) as matching:
            for chosen in matching:
                shown = chosen.places[max(0, offset - total) : max(0, offset + limit - total)]
                if shown:
                    page.append(chosen._replace(places=shown))
                total += len(chosen.places)
                if total > most:
                    break
        parts = read_parts(connection, page)
        known = layouts_of(connection, set(parts["layout_key"]))
    rows = (dict(zip(parts, row, strict=True)) for row in zip(*parts.values(), strict=True))
    decisions = [_recorded(row, known[row["layout_key"]]) for row in rows]
    return DecisionList(decisions=decisions, total=total if total <= most else None)


def next_page(
    connection: sql.Connection, wanted: DecisionFilter, newest_first: bool, after: Key | None, size: int
) -> list[Chosen]:
    """Whole entries, until they have `size` such parts or there are no more."""
    with closing(_matching(connection, wanted, newest_first, after)) as matching:
        return next(batches(matching, lambda chosen: len(chosen.places), size), [])


def layouts_used(connection: sql.Connection, wanted: DecisionFilter) -> dict[int, Layout]:
    """Those of all such parts. A layout's first candidate mostly settles it."""
    key, used = entries.c.layout_key, set()
    for query in candidates(wanted):
        firsts = query.with_only_columns(key, sql.func.min(entries.c.time)).group_by(key).order_by(None)
        for layout_key, first in connection.execute(firsts).all():
            with closing(_matching(connection, wanted, False, (first, -1))) as matching:
                if any(chosen.layout_key == layout_key for chosen in matching):
                    used.add(layout_key)
    return layouts_of(connection, used)


def pages(database: Database, wanted: DecisionFilter, size: int) -> Iterator[tuple[Parts, Layout]]:
    """All of them, newest first, a layout at a time. No transaction stays open between pages."""
    after = None
    while database.exists:
        with database.reading() as connection:
            page = next_page(connection, wanted, True, after, size)
            read = [
                (read_parts(connection, [chosen for chosen in page if chosen.layout_key == key]), layout)
                for key, layout in layouts_of(connection, {chosen.layout_key for chosen in page}).items()
            ]
        if not page:
            return
        yield from read
        after = page[-1].key


def names_version(database: Database, name: str, version: int) -> bool:
    """Whether this version decided any part that is still in the record."""
    if not database.exists:
        return False
    served = layouts.select().where(layouts.c.name == name, layouts.c.version == version)
    with database.reading() as connection:
        if connection.execute(served).first() is None:  # This is quick, unlike looking through the entries.
            return False
        return bool(next_page(connection, DecisionFilter(model=f"{name}:{version}"), False, None, 1))


def _recorded(part: dict[str, Any], layout: Layout) -> RecordedPart:
    scores = {name: cells[0] for name, cells in layout.columns([part["scores"]], [part["words"]]).items()}
    spelt = {
        "time": EPOCH + part["time"] * MICROSECOND,
        "model": f"{part['name']}:{part['version']}",
        "scores": scores,
        "decision": DECISIONS[part["decision"]],
        "probability": None if math.isnan(part["probability"]) else part["probability"],
        "outcome": OUTCOMES[part["good"]],
        "outcome_time": part["outcome_time"] and EPOCH + part["outcome_time"] * MICROSECOND,
    }
    return RecordedPart(**part | spelt)
