"""Decided parts as the rows that record them. Nothing here needs the database, or its slow import."""

import math
import time
from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np
import orjson
from xxhash import xxh3_128_digest

from polylogit.core.arrays import UNSEEN, Matrix
from polylogit.core.decision.predictor import Answers
from polylogit.model.loaded import LoadedModel
from polylogit.record.identity import Identity, site_feature
from polylogit.record.layout import Layout
from polylogit.record.messages import MAX_TEXT
from polylogit.tables.table import Table

COLUMNS = (
    *Identity._fields,
    *("time", "name", "version", "layout"),
    *("decision", "probability", "reason", "scores", "words", "once"),
)
# An entry is written in one transaction, which stations may have to wait for.
MOST_ROWS, MOST_SCORES = 1000, 100_000


class Entry(NamedTuple):
    layout: Layout
    rows: list[tuple[Any, ...]]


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
        packed = scores[:, some].astype("<f8", copy=False).tobytes("F")
        blobs = [packed[first : first + width] for first in range(0, len(packed), width)]
        ids, lots, wafers, sites, dies = [
            repeat(None) if texts is None else texts[some] for texts in identity
        ]
        spelt = list(map(words.get, rows))
        if site:
            levels = layout.columns(blobs, spelt, only=[site])[site]
            sites = [given or storable(level) for given, level in zip(sites, levels, strict=False)]
        columns = zip(
            *(ids, lots, wafers, sites, dies),
            *map(repeat, (at + start // step, layout.name, layout.version, layout.key)),
            answers.decision[some].tolist(),
            [None if math.isnan(value) else value for value in answers.probability[some].tolist()],
            model.reasons[answers.reason[some]].tolist(),
            *(blobs, spelt, map(keys.get, rows)),
            strict=False,
        )
        yield Entry(layout, [row for row in columns if row[0] is not None])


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
