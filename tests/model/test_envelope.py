"""Parts are accepted only where good parts have been. All the lines here are generated."""

import numpy as np
import onnxruntime
import pytest
from scipy.special import expit

import polylogit
from tests.examples import awkward

FITS = [{}, {"degree": 1, "lambda_": 1}, {"degree": 2, "lambda_": 1}]


def line(rows=3000, seed=0):
    """`vdd` is 1.8 ± 0.03 and `idd` 42 ± 3, and a part fails when `idd` is high."""
    random = np.random.default_rng(seed)
    scores = random.normal([1.8, 42], [0.03, 3], (rows, 2))
    return scores, random.random(rows) < expit(2 * (47 - scores[:, 1]))


def trained(scores, good, **options):
    return polylogit.train(scores, good, validate=False, **options)


def with_rows(scores, good, rows, are_good):
    return np.vstack([scores, rows]), np.append(good, [are_good] * len(rows))


def accepted(model, parts):
    return (model.predict(np.array(parts, float)).decision == "accept").tolist()


@pytest.mark.parametrize("fit", FITS)
@pytest.mark.parametrize("strays", [[[0, 0]], [[0, 42], [1.8, 0], [0, 0], [3.6, 20]]])
@pytest.mark.parametrize("are_good", [True, False])
def test_stray_rows_open_nothing(fit, strays, are_good):
    model = trained(*with_rows(*line(), strays, are_good), **fit)
    assert accepted(model, [[0, 42], [1.8, -20], [1.2, 42], [1.8, 42]]) == [False, False, False, True]
    if are_good:
        assert "row 3,001" in model.card.warnings[0]
    else:
        assert model.card.training.rows == 3000 + len(strays)


@pytest.mark.parametrize("fit", FITS[:2])
@pytest.mark.parametrize("is_good", [True, False])
def test_a_stray_that_only_two_scores_together_show_opens_nothing(fit, is_good):
    scores, good = line()
    scores[:, 0] = 1.8 + (scores[:, 1] - 42) / 100 + (scores[:, 0] - 1.8) / 30
    model = trained(*with_rows(scores, good, [[1.85, 37]], is_good), **fit)
    assert accepted(model, [[1.83, 39], [1.77, 39]]) == [False, True]
    assert any('"x1" 1.85, "x2" 37' in warning for warning in model.card.warnings) == is_good


@pytest.mark.parametrize("fit", [{}, {"degree": 4, "lambda_": 1}])
@pytest.mark.parametrize(("stray", "is_good"), [(18, True), (18, False), (999.9, False)])
def test_a_stray_row_does_not_bend_the_fit(fit, stray, is_good):
    def window(rows, seed):
        scores, _ = line(rows, seed)
        radius = np.hypot(*((scores - [1.8, 42]) / [0.03, 3]).T)
        return scores, np.random.default_rng(seed + 9).random(rows) < expit(8 * (2.3 - radius))

    clean, fresh = window(3000, 0), window(20_000, 1)
    losses = [
        trained(*parts, **fit).evaluate(*fresh).log_loss
        for parts in (clean, with_rows(*clean, [[stray, 42]], is_good))
    ]
    assert losses[1] < 1.1 * losses[0]


@pytest.mark.parametrize("fit", FITS)
@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("zeros", [0, 2])
def test_a_skewed_score_is_judged_on_its_own_scale(fit, sign, zeros):
    scores, good = line()
    scores[:, 0] = sign * np.exp(1.5 + (scores[:, 0] - 1.8) / 0.03 * 0.8)
    scores[:zeros, 0] = 0
    answers = trained(scores, good, **fit).predict([[sign * leak, 40] for leak in (0.0045, 0, -3, 0.5, 40)])
    assert list(answers.reason) == ["out_of_range:x1"] * 3 + [None] * 2


def two_supplies(rows=3000):
    scores, good = line(rows)
    scores[::3, 0] += 1.5
    return scores, good


def three_corners(rows=3000):
    scores, good = line(rows)
    corner = np.arange(rows) % 3
    return np.column_stack(
        [scores[:, 1], np.random.default_rng(1).normal(size=(rows, 2)) + 20 * np.eye(3)[corner, :2]]
    ), good


def ring(rows=3000):
    random = np.random.default_rng(0)
    angle, radius = random.uniform(0, 2 * np.pi, rows), random.normal(10, 0.5, rows)
    return (radius * [np.cos(angle), np.sin(angle)]).T, radius < 10.8


def two_diagonal(rows=3000):
    """No score alone has a gap."""
    random = np.random.default_rng(0)
    scores = random.normal(size=(rows, 20)) + 4 * (np.arange(rows) % 2)[:, None]
    return scores, random.random(rows) < expit(6 - 3 * (scores[:, 0] - scores[:, 1]))


@pytest.mark.parametrize("fit", FITS[:2])
@pytest.mark.parametrize(
    ("parts", "hole"),
    [
        (two_supplies(), [2.55, 42]),
        (two_supplies(150), [2.55, 42]),
        (with_rows(*two_supplies(), [[2.5, 42]], True), [2.55, 42]),
        (three_corners(), [42, 20, 20]),
        (ring(), [0, 0]),
        (two_diagonal(), [2] * 20),
    ],
)
def test_a_part_in_a_hole_is_not_accepted_and_those_in_clusters_are_judged(fit, parts, hole):
    scores, good = parts
    model = trained(scores, good, **fit, policy={"threshold": 0.5})
    assert model.predict(hole).decision == "review"
    jitter = np.random.default_rng(2).normal(0, 0.01, scores.shape) * scores.std(0)
    assert np.mean(model.predict(scores + jitter).decision == "review") < 0.015


def test_no_part_is_accepted_just_past_the_good_ones_where_only_bad_ones_lay():
    scores, good = line()
    good &= scores[:, 0] > 1.74
    model = trained(scores, good, terms=[{"x2": 1}, {"x2": 2}], lambda_=1, policy={"threshold": 0.5})
    assert accepted(model, [[1.72, 40], [1.75, 40], [1.92, 40]]) == [False, True, True]


@pytest.mark.parametrize(("rows", "features", "most"), [(300, 30, 0.015), (500, 200, 0.03)])
@pytest.mark.parametrize("kind", ["log-normal", "exponential", "heavy", "coarse"])
def test_few_fresh_parts_are_stopped_whatever_the_scores_look_like(rows, features, most, kind):
    random = np.random.default_rng(0)
    size = rows + 4000, features
    scores = {
        "log-normal": lambda: random.lognormal(0, 1.2, size),
        "exponential": lambda: random.exponential(1, size),
        "heavy": lambda: random.standard_t(3, size),
        "coarse": lambda: 1.8 + 0.01 * np.round(random.normal(0.3, np.linspace(0.15, 3, features), size)),
    }[kind]()
    model = trained(scores[:rows], np.arange(rows) % 20 > 0, terms=[{"x2": 2}], lambda_=1e6)
    assert np.mean(np.isnan(model.predict(scores[rows:]).probability)) <= most


@pytest.mark.parametrize("draw", ["lognormal", "standard_t", "exponential"])
def test_a_long_tail_has_no_strays(draw):
    random = np.random.default_rng(0)
    scores = getattr(random, draw)(3, size=(100_000, 4))
    assert trained(scores, random.random(100_000) < 0.9, **FITS[1]).card.training.left_out == 0


@pytest.mark.parametrize("policy", [{}, {"missing": "impute", "out_of_range": "reject"}])
def test_every_way_to_a_decision_sees_the_same_holes(policy, tmp_path):
    scores, good = three_corners()
    scores = np.column_stack([scores, np.random.default_rng(3).lognormal(size=len(good))])
    model = trained(scores, good, degree=2, lambda_=1, policy=policy)
    model.save(tmp_path / "model.json")
    parts = awkward(5000, 4) * [3, 6, 6, 1] + [42, 10, 10, 1]
    answers = polylogit.load(tmp_path / "model.json").predict(parts)
    assert {None, "out_of_range:x2", "out_of_range:x4", "unusual_combination"} <= set(answers.reason)
    assert [model.predict(part).reason for part in parts[:500].tolist()] == list(answers.reason[:500])
    _, exported = onnxruntime.InferenceSession(model.to_onnx()).run(None, {"scores": parts})
    assert list(exported) == list(answers.decision)


def test_a_table_in_pieces_gets_the_same_envelope(tmp_path):
    scores, good = with_rows(*two_supplies(), [[0, 0]], True)
    for piece in range(3):
        rows = np.column_stack([scores, good])[piece::3]
        np.savetxt(tmp_path / f"{piece}.csv", rows, delimiter=",", header="vdd,idd,pass", comments="")
    model = polylogit.train(tmp_path, validate=False, **FITS[1])
    assert accepted(model, [[0, 42], [2.55, 42], [1.8, 42], [3.3, 42]]) == [False, False, True, True]
