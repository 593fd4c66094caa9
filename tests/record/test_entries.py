"""However parts were grouped into entries and indexed, the record answers as a plain list of them would."""

import csv
import io
import random
import tracemalloc
from collections import Counter
from contextlib import closing
from datetime import UTC, datetime
from typing import NamedTuple
from unittest.mock import Mock

import numpy as np
import pytest
import sqlalchemy as sql

import polylogit
from polylogit.core.decision.policy import DECISIONS
from polylogit.model.loaded import LoadedModel
from polylogit.record import backlog, entries, export, outcomes, schema, search, writing
from polylogit.record.copying import copy_record
from polylogit.record.database import Database
from polylogit.record.identity import Identity
from polylogit.record.messages import DecisionFilter
from polylogit.schemas.history import WriteOptions
from tests.examples import QUARTERS

# They hold each other, differ only in case or in the last place, or mean something to JSON or to LIKE.
TEXTS = ["1", "11", "12", "a", "A", "a%", "a_", 'a","1', "a\\", "a/", "é", "null"]
SERIALS = [f"SN{number}" for number in range(100)]
START = entries.now() - 10 * writing.DAY
HOUR = writing.DAY // 24


class Listed(NamedTuple):
    hour: int
    model: str
    id: str
    lot: str | None
    wafer: str | None
    site: str | None
    decision: str
    score: float


@pytest.fixture
def record(new_database, tmp_path, monkeypatch):
    """A database, and its parts as a list. Some entries are indexed, and the last ones are not."""
    monkeypatch.setattr(entries, "MOST_PARTS", 7)
    monkeypatch.setattr(backlog, "MOST_PARTS", backlog.FEWEST_PARTS)
    stored, chance, listed = polylogit.train(**QUARTERS).stored, random.Random(1), []
    models = [LoadedModel(stored.model_copy(update={"name": name, "version": 1})) for name in "mn"]
    with closing(Database(new_database().get("database_url", tmp_path / "record.sqlite"))) as database:
        for hour in range(70):
            model, count = chance.choice(models), chance.choice([1, 1, 4, 20])
            scores = np.array([[chance.uniform(-2, 2) for _ in range(count)]])
            kinds = TEXTS * 4 + SERIALS, TEXTS[:5], TEXTS[:2], TEXTS
            ids, *tags = [chance.choices([*texts, None], k=count) for texts in kinds]
            answers = model.decide(scores)
            identity = Identity(ids, *[texts if any(texts) else None for texts in tags])
            decided = entries.Decided(model, scores, answers, identity)
            writing.write(database, list(entries.entries_of(decided, START + hour * HOUR)))
            rows = zip(ids, *tags, map(DECISIONS.__getitem__, answers.decision), scores[0], strict=True)
            listed += [Listed(hour, model.id, *row) for row in rows if row[0]]
        with database.reading() as connection:
            assert set(connection.scalars(sql.select(schema.entries.c.indexed))) == {True, False}
        yield database, listed


def found(database, limit=1000, offset=0, **wanted):
    page = search.find(database, DecisionFilter(**wanted), limit, offset)
    return page.total, [(part.id, *part.scores.values()) for part in page.decisions]


def shown(parts):
    return [(part.id, part.score) for part in parts]


def exported(database, **wanted):
    begun, after = export.begin_export(database, DecisionFilter(**wanted)), None
    text = begun.header()
    while True:
        lines, after = begun.page(database, after)
        text += lines
        if after is None:
            rows = csv.DictReader(io.StringIO(text.decode()))
            return [(row["id"], float(row[begun.features[0]])) for row in rows]


def test_searches_pages_and_exports_give_just_the_parts_that_match(record, monkeypatch):
    monkeypatch.setattr(export, "PAGE_ROWS", 30)
    (database, listed), chance = record, random.Random(2)
    for _ in range(60):
        model = chance.choice(listed)._asdict()
        fields = chance.sample(["model", "id", "lot", "wafer", "site", "decision"], chance.randrange(4))
        wanted = {field: model[field] for field in fields if model[field]}
        first = chance.choice([0, model["hour"]])
        expected = shown(
            part for part in listed if wanted.items() <= part._asdict().items() and part.hour >= first
        )
        wanted["since"] = datetime.fromtimestamp((START + first * HOUR) / 1e6 - 1, UTC)
        limit, offset = chance.choice([3, 1000]), chance.choice([0, 2, 9])
        assert found(database, limit, offset, **wanted) == (len(expected), expected[::-1][offset:][:limit])
        assert exported(database, **wanted) == expected


def test_outcomes_join_the_parts_that_they_name_and_the_later_one_holds(record, monkeypatch):
    monkeypatch.setattr(outcomes, "AT_ONCE", 9)
    monkeypatch.setattr(outcomes, "JOINED_AT_ONCE", 60)
    (database, listed), chance = record, random.Random(3)
    given = [
        outcomes.Outcome(part.id, chance.choice([part.lot, None]), part.wafer, None, chance.random() < 0.5)
        for part in chance.choices(listed, k=150)
    ]
    parts, fits, verdicts = {part[2:5] for part in listed if part.model == "m:1"}, Counter(), {}
    for one in given:
        fitting = [
            part
            for part in parts
            if all(None in pair or len(set(pair)) == 1 for pair in zip(part, one, strict=False))
        ]
        fits[min(len(fitting), 2)] += 1
        if len(fitting) == 1:
            verdicts[fitting[0]] = "good" if one.good else "bad"
    assert len(fits) == 3
    assert outcomes.join(database, "m", given, WriteOptions()) == fits
    recorded = search.find(database, DecisionFilter(), 1000, 0).decisions[::-1]
    assert [part.outcome for part in recorded] == [
        verdicts.get(part[2:5]) if part.model == "m:1" else None for part in listed
    ]


def test_a_copy_is_searched_as_its_source_and_a_second_one_adds_only_new_outcomes(record, tmp_path):
    database, listed = record
    with closing(Database(tmp_path / "copy.sqlite")) as copy:
        assert copy_record(database, copy) == len(listed)
        given = [outcomes.Outcome(*part[2:5], None, False) for part in listed]
        assert outcomes.join(database, "m", given, WriteOptions())[1]
        assert copy_record(database, copy) == 0
        for wanted in (DecisionFilter(), DecisionFilter(id="a"), DecisionFilter(lot="11")):
            assert search.find(copy, wanted, 1000, 0) == search.find(database, wanted, 1000, 0)


def test_dropped_parts_leave_nothing_behind_and_take_no_others_along(record, monkeypatch):
    monkeypatch.setattr(writing, "MOST_PARTS", 40)
    database, listed = record
    given = [outcomes.Outcome(*part[2:5], None, False) for part in listed]
    outcomes.join(database, "m", given, WriteOptions())
    writing.drop_older(database, (entries.now() - START - 30.5 * HOUR) / writing.DAY)
    kept = [part for part in listed if part.hour > 30][::-1]
    for text in TEXTS:
        assert found(database, id=text)[1] == shown(part for part in kept if part.id == text)
        assert found(database, lot=text)[1] == shown(part for part in kept if part.lot == text)
    with database.reading() as connection:
        for table in (schema.entries, schema.id_index, schema.lot_index, schema.outcomes):
            assert connection.scalar(sql.select(sql.func.min(table.c.time))) >= START + 31 * HOUR


def add(database, identity, feature="a", once=None):
    stored = polylogit.train(**QUARTERS, features=[feature]).stored
    model = LoadedModel(stored.model_copy(update={"name": "m", "version": 1}))
    scores = np.ones((1, len(identity.id)))
    decided = entries.Decided(model, scores, model.decide(scores), identity, once=once)
    writing.write(database, list(entries.entries_of(decided, entries.now())))


def test_an_export_has_no_columns_of_versions_that_only_nearly_match(tmp_path):
    with closing(Database(tmp_path / "record.sqlite")) as database:
        add(database, Identity(["b", "c"], ["L", "M"], ["W1", "W2"], ["2", "1"]), "other")
        add(database, Identity(["a"], ["L"], ["w1"], ["1"]))
        for wanted in (DecisionFilter(wafer="w1"), DecisionFilter(lot="L", site="1")):
            assert export.begin_export(database, wanted).features == ["a"]


def test_a_request_that_went_to_both_records_under_one_key_is_not_copied_nor_its_outcome(tmp_path):
    with (
        closing(Database(tmp_path / "a.sqlite")) as source,
        closing(Database(tmp_path / "b.sqlite")) as target,
    ):
        for database in (source, target):
            add(database, Identity(["a"]), once=b"key")
            outcomes.join(database, "m", [outcomes.Outcome("a", None, None, None, False)], WriteOptions())
        assert copy_record(source, target) == 0
        with target.reading() as connection:
            assert len(connection.execute(schema.outcomes.select()).all()) == 1


def test_a_search_holds_few_of_the_entries_that_it_takes_one_part_from(tmp_path):
    with closing(Database(tmp_path / "record.sqlite")) as database:
        add(database, Identity([str(number % 1000) for number in range(100_000)], ["L" * 250] * 100_000))
        add(database, Identity(["last"]))
        tracemalloc.start()
        try:
            total, _ = found(database, id="7")
            _, peak = tracemalloc.get_traced_memory()
        finally:
            tracemalloc.stop()
    assert total == 100
    assert peak < 10**7  # Their lots alone are 25 MB.


def test_the_backlog_doubles_while_indexing_is_quick_and_halves_when_it_is_slow(monkeypatch):
    def allowed(seconds):
        parts = 0
        while not own.is_due:
            own.add(0, 100)
            parts += 100
        monkeypatch.setattr(backlog, "time", Mock(**{"monotonic.side_effect": [0, seconds]}))
        with own.clearing():
            pass
        return parts - 100

    own = backlog.Backlog()
    sizes = [allowed(seconds) for seconds in [1] + [0.001] * 8 + [1] * 3]
    assert sizes == [500, 500, 1000, 2000, 4000, 8000, 16000, 32000, 32000, 32000, 16000, 8000]
