"""Calls that reach a worker together share a write to the record."""

import asyncio
import json
from itertools import chain
from unittest.mock import Mock

import pytest
import sqlalchemy as sql

import polylogit
from polylogit.api.answering.reading import Call, Route
from polylogit.api.answering.turn import MOST_TURNS, Turn
from polylogit.api.headers import ONCE
from polylogit.cli.local import Local
from polylogit.monitor.watch import flush_monitor
from polylogit.record.database import database_of
from polylogit.record.schema import entries
from polylogit.settings import Settings
from polylogit.store.store import Store
from tests.examples import QUARTERS


@pytest.fixture
def store(tmp_path):
    settings = Settings(models_dir=tmp_path / "models")
    Local(settings).import_model(polylogit.train(**QUARTERS).to_json(), "m")
    yield Store(settings)
    flush_monitor(settings)
    database_of(settings).close()


def send(turn, *turns):
    """Each of `turns` has the ids, and perhaps the keys, of the calls that come in one turn of the loop."""

    async def stations():
        answers = asyncio.Queue()
        for calls in turns:
            for id, *key in calls:
                body = json.dumps({"model": "m", "scores": [1], "id": id}).encode()
                turn.join(
                    Call(Route("/predict"), dict(zip([ONCE], key, strict=False)), body), answers.put_nowait
                )
            await asyncio.sleep(0)
        return [await answers.get() for calls in turns for _ in calls]

    answers = asyncio.run(asyncio.wait_for(stations(), 60))
    assert all(json.loads(body)["recorded"] for body, _ in answers)


def written(store):
    with database_of(store.settings).reading() as connection:
        lists = connection.scalars(sql.select(entries.c.id).order_by(entries.c.time, entries.c.number))
        return list(map(json.loads, lists))


def test_a_write_waits_for_stations_that_keep_coming_but_not_for_ever(store):
    ids = [str(number) for number in range(3 * MOST_TURNS)]
    send(Turn(store, Mock()), *[[(id,)] for id in ids])
    first, *later = written(store)
    assert MOST_TURNS <= len(first) <= MOST_TURNS + 2
    assert list(chain(first, *later)) == ids


def test_a_request_that_comes_again_among_others_is_left_out_alone(store):
    turn = Turn(store, Mock())
    send(turn, [("a", b"1"), ("b", b"2")])
    send(turn, [("c", b"3"), ("a", b"1"), ("d",), ("e", b"4"), ("e", b"4")])
    assert list(chain(*written(store))) == ["a", "b", "c", "d", "e"]


def test_a_failure_in_counting_leaves_no_station_waiting(store):
    turn = Turn(store, Mock(**{"count.side_effect": [OSError, None]}))
    send(turn, [("a",)])
    send(turn, [("b",)])
    assert written(store) == [["a"], ["b"]]
