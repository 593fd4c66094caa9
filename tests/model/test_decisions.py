from pathlib import Path

import numpy as np
import orjson
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logit

import polylogit
from polylogit.errors import InvalidInput
from polylogit.model.demo import chips
from tests.examples import QUARTERS, awkward, oval, with_sites

FIXTURES = Path(__file__).parent / "fixtures"
policies = st.fixed_dictionaries(
    {
        "threshold": st.sampled_from([0.5, 0.9]),
        "reject_below": st.sampled_from([0.5, 0.1]),
        "limits": st.sampled_from([{}, {"a": [-1, None]}, {"b": [-1.5, 1.5]}]),
        "out_of_range": st.sampled_from(["review", "reject", "extrapolate"]),
        "missing": st.sampled_from(["review", "reject", "impute"]),
    }
)


@pytest.fixture(scope="module")
def model():
    return polylogit.train(*with_sites(), degree=6, lambda_=1)


def part(a=0.0, b=0.0, site="north"):
    return {"a": a, "b": b, "site": site}


@pytest.mark.parametrize(
    ("policy", "scores", "decision", "reason"),
    [
        ({}, part(), "accept", None),
        ({}, part(a="0.1", site=" North"), "accept", None),
        ({}, part(b=2), "reject", None),
        ({"threshold": 1, "reject_below": 0.1}, part(), "review", "uncertain"),
        ({}, part(b=None), "review", "missing:b"),
        ({}, part(b="1_0"), "review", "missing:b"),
        ({}, part(a=True), "review", "missing:a"),
        ({}, part(a=10**400), "review", "missing:a"),
        ({}, part(a=9.91e37), "review", "out_of_range:a"),
        ({}, part(site="east"), "review", "unseen_category:site"),
        ({}, part(site=1), "review", "unseen_category:site"),
        ({}, part(4.5, 4.5), "review", "unusual_combination"),
        ({"limits": {"A": [0.1, None]}}, part(b=None), "reject", "limit:a"),
        ({"limits": {"a": [0, 0]}}, part(), "accept", None),
        ({"limits": {"a": [-1, 1]}}, part(a=float("inf")), "review", "missing:a"),
        ({"out_of_range": "reject"}, part(None, 99), "reject", "out_of_range:b"),
        ({"missing": "reject"}, part(99, None), "reject", "missing:b"),
        ({"missing": "impute"}, part(a=None), "accept", None),
        ({"missing": "impute"}, part(a="OVLD"), "review", "missing:a"),
        ({"missing": "impute"}, part(None, 9.91e37), "review", "out_of_range:b"),
        ({"missing": "impute"}, part(None, None), "review", "missing:a"),
        ({"missing": "impute", "limits": {"a": [-1, 1]}}, part(a=None), "review", "missing:a"),
        ({"out_of_range": "extrapolate"}, part(a=1e308), "review", "overflow"),
        ({"out_of_range": "extrapolate"}, part(site="east"), "review", "unseen_category:site"),
        ({"out_of_range": "extrapolate"}, part(a=None), "review", "missing:a"),
    ],
)
def test_each_check_gives_its_decision_and_reason(model, policy, scores, decision, reason):
    answer = model.with_policy(**policy).predict(scores)
    assert (answer.decision, answer.reason) == (decision, reason)
    assert np.isnan(answer.probability) == (reason not in (None, "uncertain"))


@given(policies, st.integers(0, 1000))
def test_one_part_gets_the_answer_that_it_gets_in_a_batch(model, policy, seed):
    model = model.with_policy(**policy)
    sites = ["north", "west", "east", None, "south"] * 8
    parts = [part(a, b, site) for (a, b), site in zip(awkward(40, 2, seed).tolist(), sites, strict=True)]
    batch, singles = model.predict(parts), [model.predict(one) for one in parts]
    assert [(one.decision, one.reason) for one in singles] == list(
        zip(batch.decision, batch.reason, strict=True)
    )
    assert [one.probability for one in singles] == pytest.approx(batch.probability, abs=1e-10, nan_ok=True)


@given(policies, st.integers(0, 1000))
def test_passing_plain_parts_by_changes_no_answer(model, policy, seed):
    predictor = model.with_policy(**policy).predictor
    scores = np.insert(awkward(500, 2, seed), 1, np.arange(500) % 4, axis=1).T
    with np.errstate(all="ignore"):
        checked = predictor.answer(scores)
    for quick, thorough in zip(predictor.decide(scores), checked, strict=True):
        np.testing.assert_allclose(quick, thorough, atol=1e-12)


@given(policies)
def test_a_reloaded_model_answers_identically(model, tmp_path_factory, policy):
    path, model = tmp_path_factory.getbasetemp() / "model.json", model.with_policy(**policy)
    model.save(path)
    parts = [part(a, b) for a, b in awkward(200, 2).tolist()]
    reloaded = polylogit.load(path)
    assert reloaded.predict(parts, explain=True).to_json(True) == model.predict(parts, explain=True).to_json(
        True
    )
    assert reloaded.card == model.card


def test_a_stored_file_of_format_1_gives_its_recorded_answers():
    recorded = orjson.loads((FIXTURES / "format-1-answers.json").read_bytes())
    model = polylogit.load(FIXTURES / "format-1.json")
    answers = model.predict(recorded["scores"], explain=True)
    assert (list(answers.decision), list(answers.reason)) == (recorded["decision"], recorded["reason"])
    assert answers.probability == pytest.approx(np.array(recorded["probability"], float), nan_ok=True)
    assert answers.interval[0] == pytest.approx(recorded["interval"][0])
    assert model.with_policy(threshold=0.5).card.validation.escape_rate.value == recorded["escapes_at_half"]


def test_names_match_in_any_order_and_other_keys_are_passed_over(model):
    expected = model.predict([0.3, "west", -0.4]).probability
    shuffled = {"serial": "A7", "B ": -0.4, "site": "west", "a": 0.3}
    assert model.predict(shuffled).probability == pytest.approx(expected)
    assert model.predict({name: [cell] for name, cell in shuffled.items()}).probability == pytest.approx(
        [expected]
    )


@pytest.mark.parametrize(
    ("scores", "message"),
    [
        ([0.3, "west"], "needs 3 scores"),
        ([[0, "west", 0], [0, "west"]], "Row 2 has 2 scores"),
        ([{"a": 0, "site": "west"}], 'No part has a score for "b"'),
        (part() | {"A": 5}, 'two scores named "a"'),
        ({"a": [0], "b": [0, 1], "site": ["west"]}, '"b" has 2 values'),
    ],
)
def test_a_wrong_shape_is_refused(model, scores, message):
    with pytest.raises(InvalidInput, match=message):
        model.predict(scores)


def test_a_misspelt_option_is_refused_for_one_part_too(model):
    with pytest.raises(InvalidInput, match='Unknown field "explian"'):
        model.predict(part(), explian=True)


def test_huge_log_odds_give_0_and_1_without_a_warning():
    model = polylogit.train(**QUARTERS, policy={"out_of_range": "extrapolate"})
    assert list(model.predict([[-5000], [5000]]).probability) == [0, 1]
    assert [model.predict([score]).probability for score in (-5000, 5000)] == [0, 1]


def test_a_score_far_from_every_good_part_is_never_accepted():
    random = np.random.default_rng(0)
    scores = np.concatenate([random.normal(1, 0.05, 200), random.normal(1.2, 0.05, 50), [8.0]])
    model = polylogit.train(scores[:, None], np.arange(251) < 200)
    assert (model.predict([0.3]).decision, model.predict([0.3]).reason) == ("review", "out_of_range:x1")


def test_a_part_far_off_the_line_of_two_correlated_scores_is_caught():
    scores, labels = oval()
    scores[:, 1] = scores[:, 0] + 0.05 * scores[:, 1]
    answers = polylogit.train(scores, labels).predict([[0.5, 0.5], [0.5, -0.5]])
    assert list(answers.reason) == [None, "unusual_combination"]


def test_a_boundary_that_bends_back_accepts_nothing_far_from_the_good_parts():
    model, corner = polylogit.train(*chips(), degree=3, lambda_=0.1, policy={"threshold": 0.5}), [-1.53, -1.1]
    assert model.with_policy(out_of_range="extrapolate").predict(corner).decision == "accept"
    assert (model.predict(corner).decision, model.predict(corner).reason) == ("review", "unusual_combination")


@pytest.mark.parametrize("degree", [1, 2])
@pytest.mark.parametrize(("rows", "features"), [(60, 10), (300, 30), (500, 150)])
def test_few_fresh_parts_are_called_unusual(rows, features, degree):
    terms = [{"x1": power + 1} for power in range(degree)]
    model = polylogit.train(*oval(rows, features), terms=terms, lambda_=10)
    assert np.mean(model.predict(oval(2000, features, seed=1)[0]).reason == "unusual_combination") < 0.02


def test_baseline_and_contributions_add_up_to_the_log_odds(model):
    answers = model.predict([part(0.2, 1.6, "west"), part(a=None)], explain=True)
    shares = answers.contributions[0]
    assert answers.baseline[0] + sum(shares.values()) == pytest.approx(logit(answers.probability[0]))
    assert min(shares, key=shares.get) == "b"
    assert answers.interval[0][0] < answers.probability[0] < answers.interval[0][1]
    assert (answers.interval[1], answers.contributions[1]) == (None, None)


def test_the_interval_is_the_textbook_one():
    # Three of four parts are good: the log-odds are ln 3, with a variance of 1/3 + 1/1.
    interval = polylogit.train(**QUARTERS).predict([1], explain=True).interval
    assert logit(interval) == pytest.approx(np.log(3) + 1.959964 * np.sqrt(4 / 3) * np.array([-1, 1]))


def test_there_is_no_interval_above_300_terms():
    answer = polylogit.train(*oval(400, 24), degree=2, lambda_=1).predict([0] * 24, explain=True)
    assert (answer.interval, len(answer.contributions)) == (None, 24)


def test_a_headerless_file_that_lost_its_leading_label_is_not_read_one_column_off(tmp_path):
    scores, labels = oval(features=3)
    np.savetxt(tmp_path / "history.csv", np.column_stack([labels, scores]), delimiter=",")
    np.savetxt(tmp_path / "today.csv", scores, delimiter=",")
    model = polylogit.train(tmp_path / "history.csv", ignore="x4", accept_label=1)
    assert len(model.predict(tmp_path / "history.csv").decision) == 400
    with pytest.raises(InvalidInput, match="give it a header"):
        model.predict(tmp_path / "today.csv")


@pytest.mark.parametrize(("offset", "scaling"), [(0, "standard"), (1e9, "standard"), (1e5, "none")])
def test_among_many_scores_the_edge_of_the_envelope_is_where_the_policy_puts_it(offset, scaling):
    random = np.random.default_rng(0)
    scores = random.normal(size=(3000, 20)) + 3 * random.normal(size=(3000, 1))
    labels = random.logistic(size=3000) < scores[:, 0]
    model = polylogit.train(scores + offset, labels, degree=1, lambda_=1, scaling=scaling, validate=False)
    envelope = model.predictor.rules.envelope
    ellipsoid, ways = envelope.ellipsoids[0], random.normal(size=(20, 1000))
    ways *= np.sqrt(envelope.reach(0) / np.square(ellipsoid.whitening @ ways).sum(0))
    for share, reason in ((0.9999, None), (1.0001, "unusual_combination")):
        assert set(model.predict(ellipsoid.centre + share * ways.T).reason) == {reason}


def test_a_score_in_single_precision_may_lie_on_its_limit():
    model = polylogit.train(*oval(300), degree=2, lambda_=1, policy={"limits": {"x1": [-0.1, 0.1]}})
    on = np.array([[0.1, 0], [-0.1, 0]], np.float32)
    assert list(model.predict(on).reason) == [None, None]
    for beyond in (np.nextafter(on, 2 * on), np.nextafter([[0.1, 0], [-0.1, 0]], 2 * on.astype(float))):
        assert list(model.predict(beyond).reason) == ["limit:x1", "limit:x1"]
