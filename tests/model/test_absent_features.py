"""A feature that no part of a request has."""

import numpy as np
import pytest

import polylogit
from polylogit.errors import InvalidInput
from polylogit.model.loaded import LoadedModel
from polylogit.record.entries import words_of
from scripts.stdf_writer import lot


@pytest.fixture(scope="module")
def model():
    a, b, c, noise = np.random.default_rng(0).normal(size=(4, 400))
    return polylogit.train({"a": a, "b": b, "c": c}, b + c + noise < 2, optional="b", degree=1, lambda_=1)


@pytest.mark.parametrize(
    ("absent", "null"),
    [
        ({"a": 0.5, "c": -1}, [0.5, None, -1]),
        ([{"c": -1, "a": 0.5}], [[0.5, None, -1]]),
        ({"a": [0.5], "c": [-1], "note": ["x"]}, [[0.5, None, -1]]),
    ],
)
def test_an_absent_optional_feature_is_a_gap(model, absent, null):
    assert model.predict(absent) == model.predict(null)
    assert np.all(model.predict(absent).decision == "accept")


def test_a_file_may_lack_an_optional_column(model, tmp_path):
    (tmp_path / "parts.csv").write_text("a,c\n0.5,-1\n")
    assert model.predict(tmp_path / "parts.csv").probability == model.predict([[0.5, None, -1]]).probability


@pytest.mark.parametrize(
    ("scores", "message"), [({"a": 0.5}, 'score for "c";'), ([0.5, -1], "needs 3 scores")]
)
def test_a_required_feature_or_a_place_in_a_list_is_still_needed(model, scores, message):
    with pytest.raises(InvalidInput, match=message):
        model.predict(scores)


def test_a_misspelt_optional_feature_is_not_taken_for_a_gap(model):
    with pytest.raises(InvalidInput, match='optional b, but they have the new "bb"'):
        model.predict({"a": 0.5, "bb": 9, "c": -1})
    assert model.predict({"a": 0.5, "b": None, "bb": 9, "c": -1}).decision == "accept"


def test_a_datalog_may_lack_an_optional_test(tmp_path):
    tests = [(f"test {number}", 1.0, 2.0, "V") for number in range(3)]
    (tmp_path / "all.stdf").write_bytes(b"".join(lot(600, tests, 0)))
    (tmp_path / "fewer.stdf").write_bytes(b"".join(lot(50, tests[:2], 1)))
    (last,) = [name for name in polylogit.train(tmp_path / "all.stdf").stored.features if "test 2" in name]
    model = polylogit.train(tmp_path / "all.stdf", optional=last)
    assert "accept" in model.predict(tmp_path / "fewer.stdf").decision


def test_a_word_beside_an_absent_feature_is_recorded_under_its_own_name(model):
    loaded = LoadedModel(model.stored)
    batch = loaded.read({"a": 0.5, "c": "open"})
    assert words_of(loaded, batch.scores, batch.table) == {0: {"c": "open"}}
