import numpy as np
import pytest

import polylogit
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
