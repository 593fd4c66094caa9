import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.special import expit
from scipy.stats import binomtest
from sklearn.metrics import log_loss, roc_auc_score

import polylogit
from polylogit.errors import InvalidInput
from tests.examples import QUARTERS, oval

RUNS = 40


def line(bad_share, random):
    """A function that draws parts from a known model with this share of bad ones."""
    slope = random.normal(size=3)

    def merit(scores):
        return 2 * scores @ slope / np.linalg.norm(slope) - scores[:, 0] ** 2

    pilot = merit(random.normal(size=(20_000, 3)))
    shift = brentq(lambda shift: expit(-pilot - shift).mean() - bad_share, -50, 50)

    def draw(rows):
        scores = random.normal(size=(rows, 3))
        return scores, random.random(rows) < expit(merit(scores) + shift)

    return draw


def test_bounds_cover_the_true_rates_and_log_loss_is_honest():
    random, covered = np.random.default_rng(0), []
    for rows, bad_share in [(200, 0.5), (200, 0.1), (1000, 0.02), (1000, 0.3), (5000, 0.02)]:
        losses = []
        for _ in range(RUNS):
            draw = line(bad_share, random)
            scores, labels = draw(rows)
            model = polylogit.train(scores, labels)
            told, true = model.card.validation, model.evaluate(*draw(40_000))
            rates = [(told.escape_rate, true.escape_rate), (told.overkill_rate, true.overkill_rate)]
            covered.append([rate.low <= actual.value <= rate.high for rate, actual in rates])
            losses.append([told.log_loss, true.log_loss])
            bad = int((~labels).sum())
            exact = binomtest(round(told.escape_rate.value * bad), bad).proportion_ci()
            assert 1 < (told.escape_rate.high - told.escape_rate.low) / (exact.high - exact.low) < 1.25
        reported, fresh = np.mean(losses, 0)
        # Each fold searches anew with a fifth fewer parts, which costs most where the bad ones are few.
        assert 0.9 * fresh < reported < 1.15 * fresh
    assert np.mean(covered, 0).min() >= 0.9


def test_one_group_cannot_be_validated():
    card = polylogit.train(*oval(), group=["a"] * 400).card
    assert card.validation is None
    assert "more than one group" in card.warnings[0]


def test_few_rows_of_a_class_leave_validation_null_and_say_why():
    card = polylogit.train(QUARTERS["scores"], QUARTERS["labels"]).card
    assert card.validation is None
    assert "needs 5 good and 5 bad parts" in card.warnings[0]


def test_high_yield_and_few_bad_parts_are_warned_of():
    random = np.random.default_rng(0)
    scores = random.normal(size=(1000, 1))
    warnings = polylogit.train(
        scores, random.random(1000) < expit(5 + 1.3 * scores[:, 0]), policy={"threshold": 0.5}
    ).card.warnings
    assert "nearly every bad part" in warnings[0]
    assert "costs" in warnings[0]
    assert "too few bad parts" in warnings[1]


def test_many_reviews_name_the_column():
    scores, labels = oval()
    scores[:60, 1] = np.nan
    assert 'review, mostly for unusable scores in "x2"' in polylogit.train(scores, labels).card.warnings[-1]


def test_evaluate_counts_what_predict_decides():
    model = polylogit.train(
        *oval(), policy={"threshold": 0.8, "reject_below": 0.3, "limits": {"x1": [-1, 3]}}
    )
    scores, labels = oval(3000, seed=5)
    bare = model.with_policy(out_of_range="extrapolate", limits={}).predict(scores).probability
    scores[:30, 1] = np.nan
    result, decision = model.evaluate(scores, labels), model.predict(scores).decision
    assert result.escape_rate.value == pytest.approx(np.mean(decision[labels == 0] == "accept"))
    exact = binomtest(
        int(np.sum(decision[labels == 0] == "accept")), int(np.sum(labels == 0))
    ).proportion_ci()
    assert (result.escape_rate.low, result.escape_rate.high) == pytest.approx(exact)
    assert result.overkill_rate.value == pytest.approx(np.mean(decision[labels == 1] == "reject"))
    assert result.review_rate == pytest.approx(np.mean(decision == "review"))
    assert result.log_loss == pytest.approx(log_loss(labels[30:], bare[30:]))
    assert "leave out 30 rows" in result.warnings[0]
    assert result.auc == pytest.approx(roc_auc_score(labels[30:], bare[30:]))
    assert sum(row.parts * row.observed for row in result.calibration) == pytest.approx(labels[30:].sum())
    point = next(point for point in result.trade_off if point.threshold == 0.9)
    assert point.escape_rate == pytest.approx(
        model.with_policy(threshold=0.9).evaluate(scores, labels).escape_rate.value
    )


def test_evaluate_reads_labels_as_training_did():
    scores, labels = oval()
    model = polylogit.train(scores, 1 - labels, accept_label=0)
    assert model.evaluate(scores, 1 - labels).accuracy == pytest.approx(model.card.training.accuracy)
    assert model.evaluate(scores[labels == 1], [0] * labels.sum()).escape_rate is None


@pytest.mark.parametrize("rows", [400, 20_000])
def test_new_thresholds_restate_the_rates_that_training_would_give(rows):
    costs = {"costs": {"escape": 100, "overkill": 5, "review": 1}}
    restated = polylogit.train(*oval(rows)).with_policy(**costs).card
    assert (restated.policy.threshold, restated.policy.reject_below) == (0.99, 0.2)
    assert restated.validation == polylogit.train(*oval(rows), policy=costs).card.validation


@pytest.mark.parametrize(
    "change",
    [
        {"limits": {"x1": [-0.5, 1]}},
        {"out_of_range": "reject"},
        {"out_of_range": "extrapolate"},
        {"missing": "reject"},
    ],
)
def test_any_change_restates_the_rates_that_training_would_give(change):
    scores, labels = oval()
    scores[:3] *= 4
    restated, trained = (
        polylogit.train(scores, labels, degree=2).with_policy(**change).card,
        polylogit.train(scores, labels, degree=2, policy=change).card,
    )
    assert (restated.policy, restated.validation) == (trained.policy, trained.validation)


@pytest.mark.parametrize("rows", [400, 30_000])
def test_a_limit_s_rates_are_the_shares_of_parts_that_break_it(rows):
    scores, labels = oval(rows, features=2 if rows < 1000 else 80)
    model = polylogit.train(
        scores, labels, degree=1, lambda_=1, policy={"threshold": 0, "out_of_range": "extrapolate"}
    )
    rates, inside = model.with_policy(limits={"x1": [-1, None]}).card.validation, scores[:, 0] >= -1
    assert rates.escape_rate.value == pytest.approx(inside[labels == 0].mean(), abs=0.005)
    assert rates.overkill_rate.value == pytest.approx(1 - inside[labels == 1].mean(), abs=0.005)


def test_without_its_parts_a_model_s_rates_under_new_limits_are_unknown_for_good(tmp_path):
    polylogit.train(*oval()).save(tmp_path / "model.json")
    loaded = polylogit.load(tmp_path / "model.json")
    card = loaded.with_policy(limits={"x1": [0, 1]}).with_policy(threshold=0.7).card
    assert (card.validation.escape_rate, card.validation.review_rate) == (None, None)
    assert "evaluate" in card.warnings[-1]


@pytest.mark.parametrize(
    ("changes", "threshold", "reject_below", "has_costs"),
    [
        ([{"costs": {"escape": 9, "overkill": 1}}], 0.9, 0.9, True),
        ([{"costs": {"escape": 3, "overkill": 1, "review": 2}}], 0.75, 0.75, True),
        ([{"costs": {"escape": 9, "overkill": 1}}, {"reject_below": 0.1}], 0.9, 0.1, False),
        ([{"threshold": 0.9, "reject_below": 0.2}, {"threshold": 0.7}], 0.7, 0.7, False),
    ],
)
def test_costs_and_thresholds_replace_each_other(changes, threshold, reject_below, has_costs):
    model = polylogit.train(**QUARTERS)
    for change in changes:
        model = model.with_policy(**change)
    policy = model.card.policy
    assert (policy.threshold, policy.reject_below, policy.costs is not None) == (
        threshold,
        reject_below,
        has_costs,
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"reject_below": 0.6}, "above threshold"),
        ({"threshold": 0.7, "costs": {"escape": 9, "overkill": 1}}, "either costs or thresholds"),
        ({"limits": {"x1": [2, 1]}}, "low end 2 above"),
        ({"limits": {"x1": [True, "2"]}}, "limits.x1"),
        ({"limits": {"x9": [0, 1]}}, "not a numeric feature"),
        ({"threshold": 1.5}, "threshold"),
    ],
)
def test_a_contradictory_policy_is_refused(change, message):
    with pytest.raises(InvalidInput, match=message):
        polylogit.train(**QUARTERS).with_policy(**change)


@pytest.mark.parametrize(("trained", "accept", "given"), [("defect", 0, "passed"), ("result", 1, "defect")])
def test_evaluate_asks_when_another_column_may_count_the_other_way(trained, accept, given):
    scores, labels = oval()
    columns = {"a": scores[:, 0], "b": scores[:, 1]}
    model = polylogit.train(columns | {trained: 1 * (labels == accept)}, label=trained, accept_label=accept)
    fresh = columns | {given: 1 * (labels != accept)}
    with pytest.raises(InvalidInput, match="which value means accept"):
        model.evaluate(fresh, label=given)
    assert model.evaluate(fresh, label=given, accept_label=1 - accept).auc > 0.85


@pytest.mark.parametrize("lambda_", [1e-9, 1e-3])
def test_separable_parts_do_not_flatter_their_own_validation(lambda_):
    scores = np.random.default_rng(0).normal(size=(5100, 30))
    labels = scores.sum(1) > 0
    model = polylogit.train(scores[:100], labels[:100], degree=1, lambda_=lambda_)
    assert model.card.training.accuracy == 1
    assert model.card.validation.accuracy == pytest.approx(
        model.evaluate(scores[100:], labels[100:]).accuracy, abs=0.1
    )
