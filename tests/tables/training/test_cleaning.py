"""Training uses the rows that prediction would judge."""

import numpy as np
import pytest

import polylogit
from polylogit.errors import InvalidInput
from tests.examples import oval, with_sites

FIXED = {"degree": 2, "lambda_": 1}


@pytest.mark.parametrize("cell", [None, "", "OVLD", True, 9.91e37, -9999, 999.9, 1e6, float("inf")])
@pytest.mark.parametrize("rows", [200, 20_000])
def test_a_good_part_with_a_bad_cell_is_left_out_and_named(cell, rows):
    scores, labels = oval(rows)
    dirty = scores.tolist()
    row = int(np.flatnonzero(labels)[6])
    dirty[row][1] = cell
    card = polylogit.train(dirty, labels, **FIXED).card
    clean = polylogit.train(np.delete(scores, row, 0), np.delete(labels, row), **FIXED).card
    assert card.weights == pytest.approx(clean.weights, abs=1e-4)
    assert card.training.rows == rows - 1
    assert f'row {row + 1} "x2"' in card.warnings[0]


def test_heavy_tails_and_mostly_constant_columns_are_kept():
    scores, labels = oval(3000)
    random = np.random.default_rng(1)
    tails = [random.lognormal(0, 2, 3000), random.standard_t(2, 3000), (random.random(3000) < 0.002) * 500.0]
    assert polylogit.train(np.column_stack([scores, *tails]), labels, **FIXED).card.training.rows == 3000


def test_a_second_population_is_no_overload_code():
    random = np.random.default_rng(0)
    leakage = np.concatenate([random.normal(1e-9, 1e-10, 140), random.normal(1e-3, 1e-4, 60)])
    assert polylogit.train(leakage[:, None], leakage < 1e-6, **FIXED).card.training.rows == 200


def test_rows_without_a_label_are_counted():
    scores, labels = oval()
    card = polylogit.train(scores, [None, None, *labels[2:].tolist()], **FIXED).card
    assert (card.training.rows, card.warnings[0]) == (398, "Left out 2 rows without a label.")


def test_gaps_that_cost_most_rows_are_a_question_and_impute_fills_them_with_the_median():
    scores, labels = oval(400, 3)
    scores[:250, 2] = np.nan
    with pytest.raises(InvalidInput, match=r'250 of the 400 rows.*"x3"'):
        polylogit.train(scores, labels, **FIXED)
    imputed = polylogit.train(scores, labels, policy={"missing": "impute"}, **FIXED)
    filled = polylogit.train(np.nan_to_num(scores, nan=np.nanmedian(scores[:, 2])), labels, **FIXED)
    assert imputed.card.weights == pytest.approx(filled.card.weights)


def test_a_level_seen_only_in_rows_that_were_left_out_is_unseen():
    columns, labels = with_sites()
    columns["site"][0], columns["a"][0] = "east", np.nan
    model = polylogit.train(columns, labels, **FIXED)
    clean = polylogit.train({name: cells[1:] for name, cells in columns.items()}, labels[1:], **FIXED)
    parts = {"a": [0, 0, 0], "b": [1, 1, 1], "site": ["east", "north", "WEST "]}
    assert list(model.predict(parts).reason) == ["unseen_category:site", None, None]
    assert model.predict(parts).probability[1:] == pytest.approx(clean.predict(parts).probability[1:])


@pytest.mark.parametrize("weight", [-1, None, "heavy"])
def test_an_unusable_weight_names_its_row(weight):
    with pytest.raises(InvalidInput, match="weight in row 400"):
        polylogit.train(*oval(), sample_weight=[1] * 399 + [weight])


def test_the_caller_s_array_is_not_changed():
    scores, labels = oval()
    scores.flags.writeable = False
    assert polylogit.train(scores, labels).predict(scores).probability.shape == (400,)
