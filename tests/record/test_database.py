"""Migrations, old parts, the plans of queries, and a folder that two machines share."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest
import sqlalchemy as sql

import polylogit
from polylogit.errors import Conflict, Unavailable
from polylogit.model.loaded import LoadedModel
from polylogit.record import machine, search
from polylogit.record.database import Database
from polylogit.record.entries import Decided, entries_of, now
from polylogit.record.identity import Identity
from polylogit.record.messages import DecisionFilter
from polylogit.record.schema import Schema
from polylogit.record.writing import DAY, write
from tests.examples import QUARTERS
from tests.record.line import ids
from tests.running import Server, until


@pytest.fixture
def place(new_database, tmp_path):
    return new_database().get("database_url", tmp_path / "models" / ".record" / "record.sqlite")


def record(database, names, days_ago=0):
    model = LoadedModel(polylogit.train(**QUARTERS).stored.model_copy(update={"name": "m", "version": 1}))
    scores = np.ones((1, len(names)))
    decided = Decided(model, scores, model.decide(scores), Identity(names))
    write(database, list(entries_of(decided, now() - days_ago * DAY)))


def recorded(database):
    return [id for parts, _ in search.pages(database, DecisionFilter(), 7) for id in parts["id"]][::-1]


def schema(*columns, migrations=()):
    tables = sql.MetaData()
    sql.Table("notes", tables, *(sql.Column(name, sql.Text) for name in columns))
    return Schema(
        "notes",
        tables,
        [lambda connection, text=text: connection.exec_driver_sql(text) for text in migrations],
    )


def query(place, under, text="SELECT * FROM notes"):
    with closing(Database(place)) as database, database.writing(under) as connection:
        result = connection.exec_driver_sql(text)
        return result.all() if result.returns_rows else None


def test_a_migration_runs_once_and_whole_or_not_at_all_and_an_older_release_is_refused(place):
    adding = "ALTER TABLE notes ADD COLUMN b TEXT DEFAULT 'new'"
    query(place, schema("a"), "INSERT INTO notes VALUES ('old')")
    with pytest.raises(Unavailable):
        query(place, schema("a", "b", migrations=[adding, "NO SUCH STATEMENT"]))
    assert query(place, schema("a")) == [("old",)]
    with ThreadPoolExecutor(4) as pool:
        together = pool.map(lambda _: query(place, schema("a", "b", migrations=[adding])), range(4))
        assert list(together) == [[("old", "new")]] * 4
    with pytest.raises(Conflict, match="later release"):
        query(place, schema("a"))


def test_parts_are_dropped_only_when_they_are_older_than_keep_days(place, tmp_path):
    with closing(Database(place)) as database:
        record(database, [f"old {number}" for number in range(2500)], days_ago=31)
        record(database, ["young"], days_ago=29)
    settings = {"database_url": place} if isinstance(place, str) else {}
    with Server(tmp_path / "models", keep_days=30, **settings) as server:
        until(lambda: ids(server.http) == ["young"])


def test_one_machine_at_a_time_has_an_sqlite_record_open(tmp_path, monkeypatch):
    """The second machine is simulated, by its name."""
    file = tmp_path / "record.sqlite"
    with (
        closing(Database(file)) as first,
        closing(Database(file)) as neighbour,
        closing(Database(file)) as far,
    ):
        record(first, ["a"])
        record(neighbour, ["b"])
        monkeypatch.setattr(machine, "machine_of", lambda folder: "another")
        for holder in (first, neighbour):
            with pytest.raises(Unavailable, match="POLYLOGIT_DATABASE_URL"):
                record(far, ["refused"])
            holder.close()
        record(far, ["c"])
        assert recorded(far) == ["a", "b", "c"]


def test_nothing_is_written_into_a_file_that_was_removed(tmp_path):
    file = tmp_path / "folder" / "record.sqlite"
    with closing(Database(file)) as database, closing(Database(file)) as later:
        record(database, ["a"])
        shutil.rmtree(file.parent)
        record(database, ["b"])
        assert recorded(later) == ["b"]


@pytest.mark.parametrize(
    ("wanted", "step"),
    [
        (
            {"id": "a", "model": "m:1", "since": "2020-01-01", "site": "1"},
            "id_index USING PRIMARY KEY (stem=?)",
        ),
        ({"id": "a", "lot": "L"}, "id_index USING PRIMARY KEY (stem=? AND lot=?)"),
        ({"lot": "L", "model": "m", "since": "2020-01-01"}, "lot_index USING PRIMARY KEY (lot=? AND time>?"),
        ({"model": "m", "decision": "reject"}, "entries USING INDEX entries_by_name (name=? AND time<?)"),
        ({"until": "2020-01-01"}, "entries USING INDEX sqlite_autoindex_entries_1 (time<?)"),
    ],
)
def test_sqlite_searches_the_most_telling_index_and_sorts_nothing(tmp_path, wanted, step):
    plans = []
    with closing(Database(tmp_path / "record.sqlite")) as database, database.reading() as connection:
        for statement in search.candidates(DecisionFilter(**wanted), True, (5, 5)):
            text = statement.compile(connection, compile_kwargs={"literal_binds": True})
            plans.append(
                " ".join(row.detail for row in connection.exec_driver_sql(f"EXPLAIN QUERY PLAN {text}"))
            )
    indexed, others = plans
    assert f"SEARCH {step}" in indexed
    assert "id" not in wanted or "(time=?)" in indexed
    assert "USING INDEX entries_unindexed" in others
    assert "TEMP B-TREE" not in indexed + others
