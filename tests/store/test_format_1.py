"""A models folder that the first release wrote, from generated parts, and the answers that it gave."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

FIXTURES = Path(__file__).parent / "fixtures"
RECORDED = json.loads((FIXTURES / "format-1-answers.json").read_text())


@pytest.fixture(autouse=True)
def released_folder(settings):
    shutil.copytree(FIXTURES / "format-1", settings.models_dir)


@pytest.mark.parametrize("model_id", RECORDED["answers"])
def test_each_id_gives_its_recorded_answers(store, model_id):
    recorded = RECORDED["answers"][model_id]
    answers = store.get(model_id).predict(RECORDED["scores"], explain=True)
    assert answers.model == recorded["model"]
    assert (list(answers.decision), list(answers.reason)) == (recorded["decision"], recorded["reason"])
    expected = np.array(recorded["probability"], float)
    assert answers.probability == pytest.approx(expected, abs=1e-12, nan_ok=True)
    assert answers.interval == [interval and pytest.approx(interval) for interval in recorded["interval"]]
