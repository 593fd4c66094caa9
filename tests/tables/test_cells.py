import time
from datetime import timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

import polylogit
from polylogit.errors import InvalidInput
from polylogit.schemas.options import FileOptions
from polylogit.tables.cells import table_of
from polylogit.tables.source import table_from
from polylogit.tables.values import read_cell


def test_decimals_read_as_floats_do(cells):
    column = [Decimal(text) for text in ("1.5", "NaN", "Infinity", "1e999")]
    assert cells(table_of({"a": column})) == {"a": [1.5, None, "inf", "inf"]}


def test_a_long_run_of_digits_is_read_at_once():
    text, start = "1" * 30_000 + "x", time.process_time()
    assert read_cell(text) == text
    assert time.process_time() - start < 1


@pytest.mark.parametrize("unit", ["ms", "ns"])
def test_durations_are_seconds_in_every_holder(cells, unit):
    times = np.array([1500, "NaT", 250], "m8[ms]").astype(f"m8[{unit}]")
    frame, deltas = pd.DataFrame({"x1": times}), [timedelta(seconds=1.5), None, timedelta(seconds=0.25)]
    columns = [{"x1": column} for column in (times, list(times), frame["x1"], deltas)]
    for scores in (frame, times[:, None], np.rec.fromarrays([times], names="x1"), *columns):
        assert cells(table_from(scores, FileOptions())) == {"x1": [1.5, None, 0.25]}
    model = polylogit.train([[0], [1], [1], [2]], [0, 0, 1, 1], degree=1, lambda_=1)
    assert model.predict(times[:1]).probability == pytest.approx(model.predict([1.5]).probability)


@pytest.mark.parametrize("unit", ["s", "ns"])
def test_timestamps_in_an_array_are_no_scores(cells, unit):
    times = np.array(["2026-03-01T08:00:00", "NaT"], f"M8[{unit}]")
    first, second = cells(table_from({"tested": times}, FileOptions()))["tested"]
    assert first.startswith("2026-03-01")
    assert second is None


def test_a_lone_surrogate_is_kept_as_an_escape(cells):
    column = ["u\ud800", "µ", None]
    frame = pd.DataFrame(
        [[cell] for cell in column], columns=pd.Index(["a\udc80"], dtype=object), dtype=object
    )
    for scores in (frame, {"a\udc80": column}):
        assert cells(table_from(scores, FileOptions())) == {"a\\udc80": ["u\\ud800", "µ", None]}


def test_one_of_a_thing_is_singular():
    with pytest.raises(InvalidInput, match='"b" has 1 value and'):
        table_of({"a": [1, 2], "b": [1]})
    with pytest.raises(InvalidInput, match='"labels" has 1 value for 2 rows'):
        polylogit.train([[1], [2]], [1])
