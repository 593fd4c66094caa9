"""Reading chosen parts out of their entries."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np
import orjson
import sqlalchemy as sql

from polylogit.record.layout import Layout
from polylogit.record.schema import entries, layouts, outcomes

PARTS_AT_ONCE = 2000  # in the entries of one query, of which few may be chosen
_OF_ENTRY = ("time", "number", "name", "version", "layout_key")
_OF_OUTCOME = ("good", "counted", "outcome_time", "outcome_by", "outcome_note")
_OF_PART = ("id", "lot", "wafer", "site", "die", "decision", "probability", "reason", "scores", "words")
FIELDS = (*_OF_ENTRY, "place", *_OF_PART, *_OF_OUTCOME)

# By field, a value for each test of a part. `scores` are bytes, which a Layout reads.
Parts = dict[str, list[Any]]
Key = tuple[int, int]  # an entry's time and number
T = TypeVar("T")


class Chosen(NamedTuple):
    """The parts at these `places` in an entry of so many `parts`."""

    key: Key
    layout_key: int
    parts: int
    places: Sequence[int]


def read_parts(
    connection: sql.Connection, chosen: Sequence[Chosen], fields: Collection[str] = FIELDS
) -> Parts:
    """In the order chosen. The caller chose them in the same transaction."""
    parts: Parts = {field: [] for field in fields}
    for some in batches(chosen, lambda one: one.parts, PARTS_AT_ONCE):
        for field, cells in _columns(connection, some, fields):
            parts[field] += cells
    return parts


def batches(items: Iterable[T], size_of: Callable[[T], int], size: int) -> Iterator[list[T]]:
    """Each ends with the item that brings it to `size`."""
    batch, left = [], size
    for item in items:
        batch.append(item)
        left -= size_of(item)
        if left <= 0:
            yield batch
            batch, left = [], size
    if batch:
        yield batch


def layouts_of(connection: sql.Connection, keys: Collection[int]) -> dict[int, Layout]:
    query = sql.select(layouts.c.key, layouts.c["columns"]).where(layouts.c.key.in_(keys))
    ordered = query.order_by(layouts.c.name, layouts.c.version.desc())
    return {key: Layout.from_json(text) for key, text in connection.execute(ordered)}


def _columns(
    connection: sql.Connection, chosen: Sequence[Chosen], fields: Collection[str]
) -> Iterator[tuple[str, list[Any]]]:
    """Column by column, since on a line of few stations an entry has only a part or two."""
    times, own = {one.key[0] for one in chosen}, [field for field in fields if field in entries.c]
    query = sql.select(*entries.c["time", "number", *own]).where(entries.c.time.in_(times))
    found = {row[:2]: row[2:] for row in connection.execute(query)}
    columns = zip(*[found[one.key] for one in chosen], strict=True)
    if "place" in fields:
        yield "place", [place for one in chosen for place in one.places]
    for field, values in zip(own, columns, strict=True):
        yield field, _cells(field, values, chosen)
    if judged := [field for field in fields if field in _OF_OUTCOME]:
        query = sql.select(*outcomes.c["time", "number", "place", *judged]).where(outcomes.c.time.in_(times))
        known = {row[:3]: row[3:] for row in connection.execute(query)}
        none = (None,) * len(judged)
        rows = [known.get((*one.key, place), none) for one in chosen for place in one.places]
        yield from zip(judged, map(list, zip(*rows, strict=True)), strict=True)


def _cells(field: str, values: Sequence[Any], chosen: Sequence[Chosen]) -> list[Any]:
    cells: list[Any] = []
    for value, (_, _, parts, places) in zip(values, chosen, strict=True):
        if value is None or field in _OF_ENTRY:
            cells += [value] * len(places)
        elif type(value) is str:
            listed = orjson.loads(value)
            cells += [listed[place] for place in places]
        else:
            width = len(value) // parts
            cells += [value[place * width : (place + 1) * width] for place in places]
    return np.frombuffer(b"".join(cells), "<f8").tolist() if field == "probability" else cells
