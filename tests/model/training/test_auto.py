import json

import numpy as np
import pytest
from scipy.special import expit
from sklearn.metrics import log_loss

import polylogit
from polylogit.errors import UntrustedFit
from tests.examples import oval

BARE = {"out_of_range": "extrapolate"}
SETS = ["ex2data2.txt", "ex2data1.txt", "esl_mixture.csv", "phoneme.csv", "pima-indians-diabetes.csv"]
SETS += ["haberman.csv", "banknote_authentication.csv", "mammography.csv"]


def coin_flips(seed):
    random = np.random.default_rng(seed)
    return random.normal(size=(200, 20)), random.integers(0, 2, 200)


def test_auto_matches_a_full_search_on_public_sets_and_reviews_few_parts(reference_data):
    reference = json.loads((reference_data / "reference.json").read_text())["held_out_log_loss"]
    losses = []
    for name in SETS:
        lines = (reference_data / name).read_text().replace("'", "").splitlines()
        cells = np.loadtxt(lines, delimiter=",", skiprows=int(lines[0][0].isalpha()))
        scores, labels = cells[:, :-1], cells[:, -1] == cells[:, -1].max()
        probability, reviews = np.empty(len(labels)), 0
        for fold in range(5):
            out = np.arange(len(labels)) % 5 == fold
            model = polylogit.train(scores[~out], labels[~out])
            reviews += np.sum(model.predict(scores[out]).decision == "review")
            probability[out] = model.with_policy(**BARE).predict(scores[out]).probability
        losses.append(log_loss(labels, probability.clip(1e-6, 1 - 1e-6)))
        assert losses[-1] <= 1.05 * reference[name]["sklearn_search"] + 0.005, name
        assert reviews <= 0.015 * len(labels), name
    assert np.mean(losses) <= np.mean([reference[name]["sklearn_search"] for name in SETS])


def test_the_degree_is_the_simplest_that_fits_and_the_card_says_why():
    scores, labels = oval(2000)
    card = polylogit.train(scores, labels, basis="polynomial").card
    assert card.degree == 2
    assert {candidate.degree for candidate in card.search.candidates} >= {1, 2, 3}
    assert card.search.reason.startswith("Degree 2")
    straight = np.random.default_rng(1).random(2000) < expit(2 * scores[:, 0])
    assert polylogit.train(scores, straight).card.degree == 1


def test_either_may_be_given_alone():
    assert {c.degree for c in polylogit.train(*oval(), degree=4).card.search.candidates} == {4}
    assert {c.lambda_ for c in polylogit.train(*oval(), lambda_=0.123).card.search.candidates} == {0.123}


@pytest.mark.parametrize("validate", [True, False])
def test_coin_flips_are_refused_nine_times_in_ten(validate):
    refusals = []
    for seed in range(50):
        try:
            polylogit.train(*coin_flips(seed), validate=validate)
        except UntrustedFit as error:
            refusals.append(error.detail)
    assert len(refusals) >= 45
    assert "do not predict the label" in refusals[0]


def test_a_given_setting_without_skill_is_stored_with_a_warning():
    card = polylogit.train(*coin_flips(0), degree=2, lambda_=0.1).card
    assert card.training.accuracy == 1
    assert card.validation.log_loss > card.validation.baseline_log_loss
    assert "do not predict the label" in card.warnings[0]


def test_more_features_than_rows_work():
    random = np.random.default_rng(0)
    quality = random.normal(size=(1080, 1))
    scores, labels = quality + 3 * random.normal(size=(1080, 300)), quality[:, 0] > 0
    model = polylogit.train(scores[:80], labels[:80], policy=BARE)
    assert model.evaluate(scores[80:], labels[80:]).accuracy > 0.85


def test_a_pass_window_is_found_among_many_tests():
    random = np.random.default_rng(0)
    scores = random.normal(size=(1500, 30))
    card = polylogit.train(scores, random.random(1500) < expit(4 - 4 * scores[:, 7] ** 2)).card
    assert (card.degree, card.terms[np.argmin(card.weights)]) == (2, {"x8": 2})


@pytest.mark.parametrize("basis", ["auto", "polynomial"])
def test_a_large_input_searches_a_sample_that_keeps_the_rare_class(basis):
    random = np.random.default_rng(0)
    scores = random.normal(size=(300_000, 2))
    labels = random.random(300_000) < expit(16 - 1.2 * scores[:, 0] ** 2)
    card = polylogit.train(scores, labels, basis=basis).card
    assert (~labels).sum() < 200
    assert "sample" in card.search.method
    assert card.degree == 2
    assert card.weights[card.terms.index({"x1": 2})] == pytest.approx(-1.2, abs=0.2)


def test_the_same_data_gives_the_same_model():
    first, second = (polylogit.train(*oval(70_000)).stored for _ in range(2))
    varying = {"created_at": True, "training": {"seconds"}}
    assert first.model_dump(exclude=varying) == second.model_dump(exclude=varying)


def window_with_shorts(random, rows):
    scores = random.normal(1, 0.05, (rows, 1))
    scores[: rows // 50] = random.uniform(10, 25, (rows // 50, 1))
    return scores, np.abs(scores[:, 0] - 1) < 0.07


def matched_pair(random, rows):
    scores = random.normal(size=(rows, 1)) + 0.007 * random.normal(size=(rows, 2))
    return scores, np.abs(scores[:, 0] - scores[:, 1]) < 0.012


def four_way_parity(random, rows):
    scores = random.normal(size=(rows, 4))
    return scores, scores.prod(1) > 0


def window_among_sixty(random, rows):
    scores = random.normal(size=(rows, 60))
    return scores, np.abs(scores[:, 0]) < 1.5


@pytest.mark.parametrize("draw", [window_with_shorts, matched_pair, four_way_parity, window_among_sixty])
def test_a_clear_rule_is_found_where_scaling_or_lower_degrees_hide_it(draw):
    random = np.random.default_rng(0)
    assert polylogit.train(*draw(random, 1500), policy=BARE).evaluate(*draw(random, 3000)).accuracy > 0.93


def test_a_few_rows_of_counts_are_not_flattened():
    model = polylogit.train([[0], [0], [1], [1]], [0, 1, 0, 1], sample_weight=[300, 100, 100, 300])
    assert model.predict([[0], [1]]).probability == pytest.approx([0.25, 0.75], abs=0.01)
