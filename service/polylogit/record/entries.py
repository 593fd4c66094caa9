"""Decided parts as the rows that record them. Nothing here needs the database, or its slow import."""

import math
import time
from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import compress, repeat
from typing import Any, NamedTuple

import numpy as np
import orjson
from xxhash import xxh3_128_digest

from polylogit.core.arrays import UNSEEN, Matrix
from polylogit.core.decision.policy import Answers
from polylogit.model.loaded import LoadedModel
from polylogit.record.identity import Identity, site_feature
from polylogit.record.layout import Layout
from polylogit.record.messages import MAX_TEXT
from polylogit.tables.table import Table

# An entry is written in one transaction, which stations may have to wait for.
MOST_ROWS, MOST_SCORES = 1000, 100_000


class Entry(NamedTuple):
    """Rows of the table of parts, as a list for each column. Columns that are all null may be absent."""

    layout: Layout
    columns: dict[str, list[Any]]

    @property
    def parts(self) -> int:
        return len(self.columns["id"])


class Decided(NamedTuple):
    """`words` and `keys` are by row, from `words_of` and `keys_of`."""

    model: LoadedModel
    scores: Matrix
    answers: Answers
    identity: Identity
    words: Mapping[int, str] = {}
    keys: Mapping[int, bytes] = {}


def now() -> int:
    return time.time_ns() // 1000


def entries_of(decided: Decided, at: int) -> Iterator[Entry]:
    """The parts that have an id, as decided `at` this time. Entries are a microsecond apart, for paging."""
    model, scores, answers, identity, words, keys = decided
    (layout, site), width = _layout(model), 8 * len(scores)
    step = max(1, min(MOST_ROWS, MOST_SCORES // len(scores)))
    for start in range(0, scores.shape[1], step):
        some, rows = slice(start, start + step), range(start, min(start + step, scores.shape[1]))
        columns: dict[str, Any] = {
            role: texts[some] for role, texts in zip(Identity._fields, identity, strict=True) if texts
        }
        shared = at + start // step, layout.name, layout.version, layout.key
        for name, value in zip(("time", "name", "version", "layout"), shared, strict=True):
            columns[name] = [value] * len(rows)
        columns["decision"] = answers.decision[some].tolist()
        columns["probability"] = answers.probability[some].tolist()
        if np.count_nonzero(answers.reason[some]):
            columns["reason"] = model.reasons.take(answers.reason[some]).tolist()
            columns["probability"] = [
                None if math.isnan(value) else value for value in columns["probability"]
            ]
        packed = scores[:, some].astype("<f8", copy=False).tobytes("F")
        columns["scores"] = np.frombuffer(packed, f"V{width}").tolist()
        for name, by_row in (("words", words), ("once", keys)):
            if by_row:
                columns[name] = list(map(by_row.get, rows))
        if site:
            levels = layout.columns(columns["scores"], columns.get("words", ()), only=[site])[site]
            given = columns.get("site", repeat(None))
            columns["site"] = [own or storable(level) for own, level in zip(given, levels, strict=False)]
        if None in columns["id"]:
            columns = {name: list(compress(cells, columns["id"])) for name, cells in columns.items()}
        yield Entry(layout, columns)


@lru_cache(maxsize=64)
def _layout(model: LoadedModel) -> tuple[Layout, str | None]:
    return Layout.of(model.stored), site_feature(model)


def storable(text: str | None) -> str | None:
    """PostgreSQL takes no NUL."""
    return text and text.replace("\0", "\ufffd")


def keys_of(
    once: bytes | None, model: LoadedModel, scores: Matrix, identity: Identity, first: int = 0
) -> dict[int, bytes]:
    """The same if a request with the key `once` comes again, but not if that key is used for other parts."""
    if not once or identity.id is None:
        return {}
    request = xxh3_128_digest(repr((once, model.id, identity)).encode() + scores.tobytes())
    return {first + row: xxh3_128_digest(request, row) for row in range(scores.shape[1])}


def words_of(model: LoadedModel, scores: Matrix, table: Table | None, first: int = 0) -> dict[int, str]:
    """As JSON, the unreadable scores and the unseen levels. Rows are counted from `first`."""
    if table is None:
        return {}
    stored, lost = model.stored, np.isinf(scores)
    for place, name in enumerate(stored.features):
        if name in stored.categories:
            lost[place] |= scores[place] == UNSEEN
    words: dict[int, dict[str, str]] = {}
    places = model.places_in(table) if lost.any() else {}
    for place in np.flatnonzero(lost.any(axis=1)).tolist():
        if stored.features[place] not in places:  # a site that was given beside the scores
            continue
        column = table.column_at(places[stored.features[place]]).as_categories()
        for row in np.flatnonzero(lost[place]).tolist():
            words.setdefault(row, {})[stored.features[place]] = str(column.value(row))[:MAX_TEXT]
    return {first + row: orjson.dumps(cells).decode() for row, cells in words.items()}
