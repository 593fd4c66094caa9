"""With no threshold and no costs, a part is accepted only if it is no riskier than an untested one."""

import numpy as np
import pytest
from scipy.special import expit

import polylogit

FIT = {"degree": 1, "lambda_": 1}


def line(sharpness, rows=4000, seed=0):
    """Generated parts that fail where their second score is high."""
    random = np.random.default_rng(seed)
    scores = random.normal(size=(rows, 2))
    return scores, random.random(rows) < expit(sharpness * (1.8 - scores[:, 1]))


@pytest.mark.parametrize("validate", [True, False])
def test_the_threshold_is_the_yield_and_few_bad_parts_pass(validate):
    scores, good = line(8)
    model = polylogit.train(scores, good, validate=validate, **FIT)
    policy = model.card.policy
    assert (policy.threshold, policy.reject_below, policy.automatic) == (
        pytest.approx(good.mean()),
        0.5,
        True,
    )
    assert model.evaluate(*line(8, seed=1)).escape_rate.value < 0.1


@pytest.mark.parametrize("validate", [True, False])
def test_it_is_lowered_until_a_tenth_of_the_parts_are_uncertain(validate):
    scores, good = line(1.8)
    model = polylogit.train(scores, good, validate=validate, **FIT)
    assert 0.5 < model.card.policy.threshold < good.mean()
    assert 0.09 < np.mean(model.predict(scores).reason == "uncertain") <= 0.1


def test_it_is_never_under_a_half():
    scores, good = line(8)
    assert polylogit.train(scores, ~good, **FIT).card.policy.threshold == 0.5


def test_the_yield_is_that_inside_the_limits_if_they_leave_five_bad_parts():
    scores, good = line(8)
    model = polylogit.train(scores, good, **FIT)
    limited = model.with_policy(limits={"x2": [None, 2]})
    assert limited.card.policy.threshold == pytest.approx(good[scores[:, 1] <= 2].mean())
    fifth_bad = np.sort(scores[~good, 1])[4]
    assert model.with_policy(limits={"x2": [None, fifth_bad - 1e-9]}).card.policy.threshold == 0.5
    assert limited.with_policy(limits={}).card.policy == model.card.policy


def test_a_line_with_two_bins_is_at_a_half_and_is_warned_of_its_escapes():
    card = polylogit.train(*line(8), policy={"out_of_range": "reject"}, **FIT).card
    assert (card.policy.threshold, card.policy.reject_below) == (0.5, 0.5)
    assert f"{card.validation.escape_rate.value:.0%} of the bad parts escape" in card.warnings[-1]


@pytest.mark.parametrize("own", [{"threshold": 0.5}, {"costs": {"escape": 1, "overkill": 1}}])
def test_a_threshold_or_costs_replace_it_and_automatic_brings_it_back(own):
    model = polylogit.train(*line(8), **FIT)
    policy = (fixed := model.with_policy(**own).with_policy(limits={"x1": [-9, 9]})).card.policy
    assert (policy.threshold, policy.reject_below, policy.automatic) == (0.5, 0.5, False)
    assert fixed.with_policy(automatic=True, limits={}).card.policy == model.card.policy


def test_a_policy_that_is_sent_back_whole_changes_only_what_was_edited():
    model = polylogit.train(*line(8), **FIT)
    whole = model.card.policy.model_dump()
    assert model.with_policy(**whole).card.policy == model.card.policy
    edited = model.with_policy(**whole | {"threshold": 0.7}).card.policy
    assert (edited.threshold, edited.automatic) == (0.7, False)


def test_few_failing_machines_of_a_public_set_are_accepted(reference_data):
    path = reference_data / "ai4i2020.csv"
    rows = np.genfromtxt(path, delimiter=",", skip_header=1, usecols=range(3, 9), encoding="utf-8-sig")
    scores, good = rows[:, :5], rows[:, 5] == 0
    model = polylogit.train(scores, good)
    answers = model.predict(scores)
    assert max(model.card.validation.escape_rate.value, np.mean(answers.decision[~good] == "accept")) < 0.15
    assert np.mean(answers.reason == "uncertain") <= 0.1
