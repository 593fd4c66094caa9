from dataclasses import replace

import numpy as np
import pandas as pd
import polars as pl
import pytest

import polylogit
from polylogit.tables.cells import table_of
from polylogit.tables.declared import Declared
from tests.examples import QUARTERS


@pytest.fixture(scope="module")
def model():
    return polylogit.train(QUARTERS["scores"], QUARTERS["labels"], features=["a"], degree=1, lambda_=0)


@pytest.mark.parametrize("explain", [False, True])
@pytest.mark.parametrize(("scores", "other"), [([[0], [np.nan]], [[1], [np.nan]]), ([np.nan], [[np.nan]])])
def test_predictions_are_equal_when_all_their_answers_are(model, scores, other, explain):
    assert model.predict(scores, explain=explain) == model.predict(scores, explain=explain)
    assert model.predict(scores, explain=explain) not in (model.predict(other, explain=explain), None)


def test_only_a_files_prediction_has_rows(model, tmp_path):
    (tmp_path / "parts.csv").write_text("serial,a\n,\nA,0\nB,1\n")
    assert model.predict(tmp_path / "parts.csv").row == [3, 4]
    assert model.predict([[0], [1]]).row is None


def test_a_prediction_s_frame_is_of_the_caller_s_kind_and_has_its_index(model):
    scores = pd.DataFrame({"a": [0, np.nan]}, index=["x", "y"])
    frame = model.predict(scores, explain=True).to_frame()
    assert frame.index.equals(scores.index)
    assert frame.columns.tolist()[3:] == ["interval_low", "interval_high", "baseline", "contribution:a"]
    assert (frame.loc["y", "reason"], frame.loc["x", "probability"]) == ("missing:a", pytest.approx(0.25))
    frame = model.predict(pl.DataFrame({"a": [0, None]})).to_frame()
    assert frame.rows() == [("reject", pytest.approx(0.25), None), ("review", None, "missing:a")]
    assert model.predict([0]).to_frame().height == 1


def test_a_part_that_its_tester_failed_is_never_accepted(model):
    table = table_of({"a": [1, 1, 0]})
    answers = model.predict(replace(table, declared=Declared(failed=np.array([False, True, True]))))
    assert answers.decision.tolist() == ["accept", "review", "reject"]
    assert answers.reason.tolist() == [None, "tester", None]
