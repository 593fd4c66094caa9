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


def retrain(local, name, **options):
    random = np.random.default_rng(0)
    vdd, idd = random.normal(1.8, 0.03, 500), random.normal(42, 3, 500)
    results = np.where(idd + random.normal(size=500) < 46, "PASS", "FAIL")
    return local.train({"idd": idd, "vdd": vdd, "result": results}, name=name, label="result", **options)


def test_a_name_that_follows_its_newest_version_goes_on_doing_so(local):
    assert retrain(local, "unpinned").serving == "unpinned:2"


def test_a_retrain_works_out_the_threshold_that_nobody_chose(local):
    assert local.change_policy("unpinned", limits={"vdd": [1, 2]}).policy.threshold == 0.5
    assert retrain(local, "unpinned").policy.threshold > 0.8
    local.change_policy("unpinned:1", threshold=0.5, force=True)
    assert retrain(local, "unpinned").policy.threshold == 0.5


def test_a_retrain_keeps_costs_and_limits(local):
    policy = retrain(local, "line").policy
    assert (policy.threshold, policy.automatic, policy.limits) == (0.95, False, {"vdd": (1.75, 1.85)})


def test_writes_leave_the_files_as_they_are_and_an_export_gives_the_same_answers(settings, store, local):
    assert local.import_model(local.export("line@trial", "json"), "line").id == "line:6"
    assert (
        list(store.get("line:6").predict(RECORDED["scores"]).reason)
        == RECORDED["answers"]["line@trial"]["reason"]
    )
    for path in (FIXTURES / "format-1" / "line").iterdir():
        assert (settings.models_dir / "line" / path.name).read_bytes() == path.read_bytes()
