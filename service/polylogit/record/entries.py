"""Decided parts as the entries that record them. Nothing here needs the database, or its slow import."""

import secrets
import time
from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import count
from typing import Any, NamedTuple

import numpy as np
import orjson
from xxhash import xxh3_128_digest

from polylogit.core.arrays import UNSEEN, Matrix
from polylogit.core.decision.policy import Answers
from polylogit.model.loaded import LoadedModel
from polylogit.record.identity import Identity, Texts, site_feature
from polylogit.record.layout import Layout, Words
from polylogit.record.messages import MAX_TEXT
from polylogit.tables.table import Table

# An entry is written in one transaction, which stations may have to wait for, and is read whole.
MOST_PARTS, MOST_SCORES = 1000, 100_000
NUMBERS = 2**31
_numbers = count(secrets.randbelow(NUMBERS))  # Each process starts somewhere else.


class Entry(NamedTuple):
    """A layout, and then a row of the table of entries, which says what the fields hold."""

    layout: Layout
    time: int
    number: int
    name: str
    version: int
    layout_key: int
    parts: int
    once: bytes | None
    generated: bool
    decision: str | None
    id: str | None
    lot: str | None
    wafer: str | None
    site: str | None
    die: str | None
    reason: str | None
    words: str | None
    probability: bytes
    scores: bytes


COLUMNS = Entry._fields[1:]


class Decided(NamedTuple):
    """`words` is from `words_of`. If these are one request's parts, `once` is its idempotency key."""

    model: LoadedModel
    scores: Matrix
    answers: Answers
    identity: Identity
    words: Mapping[int, Words] = {}
    once: bytes | None = None


def now() -> int:
    return time.time_ns() // 1000


def entries_of(decided: Decided, at: int) -> Iterator[Entry]:
    """The parts that have an id, as decided `at` this time. Entries are a microsecond apart."""
    model, scores, (decision, probability, reason), identity, words, _ = decided
    (layout, site), once = _layout(model), _request_key(decided)
    if site:
        identity = identity._replace(site=_sites(decided, layout, site))
    reasons = model.reasons.take(reason).tolist() if np.count_nonzero(reason) else None
    worded = [words.get(row) for row in range(len(decision))] if words else None
    lists: dict[str, Any] = dict(
        zip(Identity._fields, identity, strict=True), decision=decision.tolist(), reason=reasons, words=worded
    )
    if identity.id and not all(identity.id):
        named = [row for row, id in enumerate(identity.id) if id]
        lists = {field: cells and [cells[row] for row in named] for field, cells in lists.items()}
        scores, probability = scores[:, named], probability[named]
    step = max(1, min(MOST_PARTS, MOST_SCORES // len(scores)))
    for piece, start in enumerate(range(0, len(probability), step)):
        some = slice(start, start + step)
        yield Entry(
            layout,
            time=at + piece,
            number=next(_numbers) % NUMBERS,
            name=layout.name,
            version=layout.version,
            layout_key=layout.key,
            parts=len(probability[some]),
            once=once and xxh3_128_digest(once, piece),
            generated=False,
            probability=probability[some].astype("<f8", copy=False).tobytes(),
            scores=scores[:, some].astype("<f8", copy=False).tobytes("F"),
            **{field: as_json(cells[some]) if cells else None for field, cells in lists.items()},
        )


def as_json(value: object) -> str:
    return orjson.dumps(value).decode()


@lru_cache(maxsize=64)
def _layout(model: LoadedModel) -> tuple[Layout, str | None]:
    return Layout.of(model.stored), site_feature(model)


def _sites(decided: Decided, layout: Layout, feature: str) -> Texts:
    """The level of the category that is the site stands in where no site was given."""
    levels = layout.cells(feature, decided.scores[layout.features.index(feature)])
    for row, words in decided.words.items():
        levels[row] = words.get(feature, levels[row])
    given = decided.identity.site
    return [own or level for own, level in zip(given, levels, strict=True)] if given else levels


def _request_key(decided: Decided) -> bytes | None:
    """The same if the request comes again, but not if its key is used for other parts."""
    if not decided.once:
        return None
    request = decided.once, decided.model.id, decided.identity
    return xxh3_128_digest(repr(request).encode() + decided.scores.tobytes())


def words_of(model: LoadedModel, scores: Matrix, table: Table | None, first: int = 0) -> dict[int, Words]:
    """The unreadable scores and the unseen levels, by row. Rows are counted from `first`."""
    if table is None:
        return {}
    stored, lost = model.stored, np.isinf(scores)
    for place, name in enumerate(stored.features):
        if name in stored.categories:
            lost[place] |= scores[place] == UNSEEN
    words: dict[int, Words] = {}
    places = model.places_in(table) if lost.any() else {}
    for place in np.flatnonzero(lost.any(axis=1)).tolist():
        if stored.features[place] not in places:  # a site that was given beside the scores
            continue
        column = table.column_at(places[stored.features[place]]).as_categories()
        for row in np.flatnonzero(lost[place]).tolist():
            words.setdefault(first + row, {})[stored.features[place]] = str(column.value(row))[:MAX_TEXT]
    return words
