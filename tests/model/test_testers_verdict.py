"""Deciding a file that holds the tester's own verdict."""

import numpy as np
import polars as pl
import pytest

import polylogit
from polylogit.cli.local import Local
from polylogit.settings import Settings
from tests.tables.training.logs import LIMIT, QUICK, frame_of, full_lot

SCORES, WITHIN = full_lot(1000, 0, tests=2)
FUNCTIONAL = np.arange(1000) % 100 == 0  # These fail a test that has no score.
BINS = np.select([~WITHIN, FUNCTIONAL, np.arange(1000) % 3 == 0], [5, 7, 2], 1)
PARTS = frame_of(SCORES, BINS <= 2, serial=[f"SN{part}" for part in range(1000)], hard_bin=BINS)
OPTIONS = QUICK | {"policy": {"threshold": 0.5}}


@pytest.fixture
def log(tmp_path):
    header, rows = PARTS.write_csv().split("\n", 1)
    (tmp_path / "log.csv").write_text(f"{header}\nUSL,,{LIMIT},{LIMIT},\n{rows}")
    return tmp_path / "log.csv"


def reasons(model, **columns):
    return model.predict(pl.DataFrame(columns).with_columns(t0=0.0, t1=0.0)).reason.tolist()


@pytest.mark.parametrize("later", [None, "result", "field"])
def test_a_model_of_a_datalog_accepts_no_part_that_the_tester_failed(log, later):
    shipped = PARTS.filter(BINS <= 2).select("serial", pl.lit("ok").alias(later or "field"))
    model = polylogit.train(log, verdicts=later and shipped, **OPTIONS)
    answers = model.predict(log)
    assert set(answers.reason[FUNCTIONAL & WITHIN]) == {"tester"}
    assert set(answers.decision[~WITHIN]) == {"reject"}
    assert "tester" not in answers.reason[BINS <= 2]
    assert reasons(model, result=["pass", "FAIL", "ABORT", None]) == [None, "tester", "tester", None]
    assert reasons(model, hard_bin=[1, 2, 7, 99]) == [None, None, "tester", "tester"]
    assert reasons(model, status=["Fail", "done"]) == ["tester", None]
    assert reasons(model, hard_bin=[1, 7], result=["PASS", None]) == [None, "tester"]


def test_the_tester_s_verdict_plays_no_part_in_a_rate(log):
    rate = polylogit.train(log, **OPTIONS).evaluate(log).escape_rate.value
    assert rate == pytest.approx(np.sum(FUNCTIONAL & WITHIN) / np.sum(BINS > 2))


def test_a_retrain_on_a_plain_table_still_heeds_the_tester(log, tmp_path):
    local = Local(Settings(models_dir=tmp_path / "models"))
    local.train(log, name="line", **OPTIONS)
    passing = local.train(PARTS.drop("hard_bin"), name="line", **OPTIONS).roles.passing
    assert passing == {"result": ["PASS"], "hard_bin": [1, 2]}


def test_a_plain_table_s_label_changes_no_decision_but_is_warned_of():
    model = polylogit.train(PARTS, **OPTIONS)
    answers = model.predict(pl.DataFrame({"result": ["PASS", "FAIL"]}).with_columns(t0=0.0, t1=0.0))
    assert answers.decision.tolist() == ["accept", "accept"]
    assert answers.warnings == [
        "Accepted 1 part that the table marks as bad, first row 2; only the scores decide."
    ]
