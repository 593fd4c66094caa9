"""Datalogs: parts that stop at their first failure, retests, and the tester's own columns."""

import numpy as np
import pytest

import polylogit
from polylogit.errors import InvalidInput
from tests.tables.training.logs import LIMIT, QUICK, datalog, escapes, frame_of, full_lot, stopped


@pytest.mark.parametrize("correlation", [0, 0.9])
def test_bad_parts_that_stopped_are_kept_and_a_fully_tested_lot_escapes_as_the_card_says(correlation):
    scores, good = full_lot(5000, 0, correlation=correlation)
    model = polylogit.train(stopped(scores), good)
    training, bounds = model.card.training, model.card.validation.escape_rate
    assert (training.rows, training.left_out_by_class) == (5000, {"accept": 0, "reject": 0})
    assert escapes(model, *full_lot(40_000, 1, correlation=correlation)) <= min(bounds.high, 0.1)


@pytest.mark.parametrize("with_limits", [False, True])
def test_the_card_s_bounds_cover_the_escapes_of_stop_on_fail_lines(tmp_path, with_limits):
    covered = 0
    for seed in range(10):
        correlation = seed % 3 * 0.4
        scores, good = full_lot(1500, seed, 4, correlation)
        if with_limits:  # The file has no limit for the last test.
            source = datalog(tmp_path / "log.csv", stopped(scores), good, [LIMIT] * 3 + [""])
        else:
            source = frame_of(stopped(scores), good)
        model = polylogit.train(source, degree=2, lambda_=1)
        bounds = model.card.validation.escape_rate
        covered += bounds.low <= escapes(model, *full_lot(30_000, 100 + seed, 4, correlation)) <= bounds.high
    assert covered >= 9


@pytest.mark.parametrize("options", [{}, {"policy": {"missing": "impute"}}, {"optional": ["x2", "x3"]}])
def test_a_gap_alone_does_not_tell_the_model_the_verdict(options):
    random = np.random.default_rng(0)
    scores, good = random.normal(size=(2000, 6)), random.random(2000) < 0.8
    scores[~good | (random.random(2000) < 0.1), 1:3] = np.nan
    card = polylogit.train(scores, good, degree=4, lambda_=1, **options).card
    assert card.validation.auc < 0.56
    assert card.training.left_out_by_class["reject"] == 0


def test_the_same_rows_get_the_same_drawn_scores_whole_or_in_pieces(tmp_path, monkeypatch):
    scores, good = full_lot(1500, 0)
    frame_of(stopped(scores), good).write_parquet(tmp_path / "0.parquet")
    whole = polylogit.train(tmp_path / "0.parquet", **QUICK).card
    monkeypatch.setattr("polylogit.tables.source.LARGE_FILE_BYTES", 0)
    pieces = polylogit.train(tmp_path / "0.parquet", **QUICK).card
    assert "from 1 piece" in pieces.warnings[0]
    assert (pieces.training.rows, pieces.weights) == (1500, pytest.approx(whole.weights))


@pytest.mark.parametrize("sentinel", [999.9, 9.91e37, -9999, "OPEN"])
def test_an_open_in_a_bad_part_is_kept_and_neither_wrecks_the_fit_nor_opens_the_envelope(sentinel):
    scores, good = full_lot(3000, 0, tests=3)
    rows, opens = scores.tolist(), np.flatnonzero(good)[:40]
    for row in opens:
        rows[row][1] = sentinel
    good[opens] = False
    model = polylogit.train(rows, good)
    assert model.card.training.left_out_by_class == {"accept": 0, "reject": 0}
    assert "accept" not in model.predict([[0, sentinel, 0], [0, 20, 0], [0, -20, 0]]).decision
    fresh, fine = full_lot(20_000, 1, tests=3)
    assert escapes(model, fresh, fine) < 0.1
    assert np.mean(model.predict(fresh[fine]).decision == "accept") > 0.9


def test_parts_with_no_results_are_left_out_and_counted_by_class():
    scores, good = full_lot(2000, 0)
    scores[::2] = np.nan
    card = polylogit.train(frame_of(scores, good, site=np.arange(2000) % 4), **QUICK).card
    assert card.training.left_out_by_class == {"accept": good[::2].sum(), "reject": (~good[::2]).sum()}


def test_bad_parts_that_mostly_have_no_results_are_a_question():
    scores, good = full_lot(2000, 0)
    scores[np.flatnonzero(~good)[20:]] = np.nan
    with pytest.raises(InvalidInput, match=f"cost {(~good).sum() - 20} of the {(~good).sum()} bad parts"):
        polylogit.train(scores, good, **QUICK)


def test_a_good_part_may_lack_an_optional_feature():
    scores, good = full_lot(2000, 0)
    scores[:1500, 2] = np.nan
    model = polylogit.train(frame_of(scores, good), optional="T2", **QUICK)
    assert (model.card.training.rows, model.card.optional) == (2000, ["t2"])
    assert model.predict([0, 0, None, 0, 0, 0]).decision == "accept"
    assert model.predict([0, None, 0, 0, 0, 0]).reason == "missing:t1"


def test_the_tester_s_bookkeeping_is_no_score_unless_it_is_kept():
    scores, good = full_lot(600, 0, tests=2)
    rows, ran = np.arange(600), np.isfinite(stopped(scores)).sum(1)
    own = {"T_TIME": ran * 0.31, "Test Time (ms)": ran * 310, "NUM_TEST": ran, "SOFT_BIN": 5 - 4 * good}
    own |= {"X_COORD": rows % 25, "Y_COORD": rows // 25}
    frame = frame_of(scores, good, SITE_NUM=rows % 4, rise_time=scores[::-1, 0], **own)
    card = polylogit.train(frame, **QUICK).card
    assert (card.features, list(card.ignored)) == (["SITE_NUM", "rise_time", "t0", "t1"], list(own))
    assert card.categories == {"SITE_NUM": ["0", "1", "2", "3"]}
    assert "X_COORD" in polylogit.train(frame, keep="X_COORD", **QUICK).card.features


@pytest.mark.parametrize("serial", ["SN{:04}".format, (10**17).__add__])
def test_a_failure_that_was_tested_three_times_counts_once(serial):
    random = np.random.default_rng(0)
    scores = random.normal(size=(1000, 8))
    good = scores[:, 0] + random.normal(0, 1, 1000) < 2
    rows = np.repeat(np.arange(1000), np.where(good, 1, 3))
    again = scores[rows] + random.normal(0, 0.01, (len(rows), 8))
    card = polylogit.train(frame_of(again, good[rows], serial=list(map(serial, rows.tolist())))).card
    assert card.id_column == "serial"
    assert sum(dict(card.validation.counts.bad).values()) == (~good).sum()


def test_dies_of_several_wafers_that_no_column_tells_apart_are_not_retests():
    scores, good = full_lot(1500, 0)
    dies = np.arange(1500) % 500
    frame = frame_of(scores, good, die_x=dies % 25, die_y=dies // 25)
    counts = polylogit.train(frame, degree=1, lambda_=1).card.validation.counts
    assert sum(dict(counts.bad).values()) == (~good).sum()


def test_an_stdf_wafer_needs_no_option(reference_data):
    model = polylogit.train(reference_data / "datalogs/lot2.stdf.gz")
    training = model.card.training
    assert (training.rows, training.rows - training.accepted, training.left_out) == (784, 81, 785)
    counts = model.evaluate(reference_data / "datalogs/lot3.stdf.gz").counts
    assert counts.bad.accept <= 1  # One bad part breaks no limit.
    assert counts.good.accept >= 0.93 * (809 - 108)


def test_three_probed_wafers_decide_the_fourth(reference_data):
    *wafers, fourth = sorted((reference_data / "datalogs").glob("probe_*.txt"))
    model = polylogit.train(wafers, label="Bin", accept_label=1)
    assert (model.card.training.rows, len(model.card.features)) == (1716, 14)
    assert model.card.policy.limits["IGSS1"] == pytest.approx((0, 100e-9))
    counts = model.evaluate(fourth).counts
    assert (counts.bad.accept, counts.good.accept >= 0.95 * 560) == (0, True)
