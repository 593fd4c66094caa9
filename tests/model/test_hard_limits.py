"""Lines whose hard limits do the work, and tests that a good part may skip. All are generated."""

import numpy as np
import onnxruntime
import pytest
from scipy.special import expit

import polylogit
from polylogit.errors import UntrustedFit


def within_limits(rows, limit, seed=0):
    """A part is bad if, and only if, one of forty scores breaks its limit."""
    scores = np.random.default_rng(seed).normal(size=(rows, 40))
    return scores, (np.abs(scores) <= limit).all(1), {f"x{at + 1}": [-limit, limit] for at in range(40)}


@pytest.mark.parametrize("limit", [2.2, 3, 3.9])
def test_a_version_whose_limits_catch_every_bad_part_accepts_the_rest(limit):
    scores, good, limits = within_limits(600, limit)
    model = polylogit.train(scores, good, policy={"limits": limits})
    assert dict(model.card.validation.caught) == {"limits": np.sum(~good), "checks": 0, "model": 0}
    fresh, truth, _ = within_limits(4000, limit, seed=1)
    accepted = model.predict(fresh).decision == "accept"
    assert not accepted[~truth].any()
    assert accepted[truth].mean() > 0.98


def test_limits_that_catch_little_do_not_save_coin_flips():
    scores, _, limits = within_limits(600, 3.5)
    with pytest.raises(UntrustedFit, match="do not predict"):
        polylogit.train(scores, np.arange(600) % 3 > 0, policy={"limits": limits})


def test_parts_that_break_a_limit_change_neither_the_model_nor_the_threshold():
    random = np.random.default_rng(0)
    scores = random.normal(size=(3000, 3))
    good = random.random(3000) < expit(12 - 6 * scores[:, 0])
    broken = random.normal(size=(1000, 3)) + np.array([-2, 12, 0])
    policy = {"limits": {"x2": [-6, 6]}}
    clean = polylogit.train(scores, good, policy=policy)
    mixed = polylogit.train(np.vstack([broken, scores]), np.append([False] * 1000, good), policy=policy)
    assert mixed.predict(scores).probability == pytest.approx(clean.predict(scores).probability, abs=0.01)
    assert mixed.card.policy.threshold == pytest.approx(clean.card.policy.threshold)


@pytest.fixture(scope="module")
def skipping():
    """Most parts skip "b", which follows "a" closely."""
    random = np.random.default_rng(0)
    a, noise, c = random.normal(size=(3, 2000))
    b = np.where(random.random(2000) < 0.7, np.nan, a + 0.05 * noise)
    return polylogit.train({"a": a, "b": b, "c": c}, random.random(2000) < expit(5 - 3 * c), optional="b")


@pytest.mark.parametrize(
    ("limits", "part", "reason"),
    [
        ({}, [2, np.nan, 0], None),
        ({}, [0, np.inf, 0], "missing:b"),
        ({}, [np.nan, 0, 0], "missing:a"),
        ({}, [0, 50, 0], "out_of_range:b"),
        ({"b": [1, 2]}, [0, np.nan, 0], None),
        ({"b": [1, 2]}, [0, 0, 0], "limit:b"),
    ],
)
def test_a_gap_in_an_optional_feature_is_not_missing_and_breaks_no_limit(skipping, limits, part, reason):
    model = skipping.with_policy(limits=limits)
    answer = model.predict(part)
    assert (answer.reason, answer.decision == "accept") == (reason, reason is None)
    _, exported = onnxruntime.InferenceSession(model.to_onnx()).run(None, {"scores": np.array([part], float)})
    assert list(exported) == [answer.decision]


def test_parts_that_skip_an_optional_feature_are_trained_on_and_rated(skipping):
    card = skipping.with_policy(threshold=0.5, missing="reject").card
    assert (card.optional, card.training.rows) == (["b"], 2000)
    assert card.validation.review_rate + card.validation.overkill_rate.value < 0.05
