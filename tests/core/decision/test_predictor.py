from dataclasses import replace

import numpy as np
import onnxruntime
import pytest

import polylogit
from polylogit.core.decision.few_parts import FewParts
from polylogit.core.decision.policy import ACCEPT, DECISIONS, REVIEW, Check
from polylogit.core.decision.predictor import Predictor, reason_names
from polylogit.core.features.scaling import Scaling
from tests.examples import awkward, oval


def trained(features=2, **policy):
    policy = {"threshold": 0.5, **policy}
    return polylogit.train(*oval(600, features), degree=2, lambda_=1, validate=False, policy=policy)


def assert_every_way_agrees(predictor, scores):
    with np.errstate(all="ignore"):
        whole = predictor.answer(scores.T)
    for rows in (slice(7), slice(None)):
        for found, expected in zip(predictor.decide(scores[rows].T), whole, strict=True):
            np.testing.assert_allclose(found, expected[rows], rtol=0, atol=1e-12)
    few = FewParts(predictor.polynomial, predictor.rules, predictor.safe_region)
    quick = {row: few.decide(scores[row : row + 1].T) for row in range(300)}
    plain = [row for row, answers in quick.items() if answers]
    for rows in [*([row] for row in plain), plain[:2], plain[-16:]]:
        for found, expected in zip(few.decide(scores[rows].T), whole, strict=True):
            assert found == pytest.approx(expected[rows])
    assert len(plain) > 2
    assert few.decide(scores[:300].T) is None
    return whole


@pytest.mark.parametrize("features", [2, 20])
@pytest.mark.parametrize("policy", [{}, {"out_of_range": "reject", "limits": {"x1": [-1, 2]}}])
def test_the_quick_ways_answer_as_the_whole_policy_does(features, policy):
    assert_every_way_agrees(trained(features, **policy).predictor, awkward(5000, features))


@pytest.mark.parametrize(
    ("policy", "part", "expected"),
    [
        ({}, [99, np.nan], ("review", "missing:x2")),
        ({"out_of_range": "reject"}, [np.nan, 99], ("reject", "out_of_range:x2")),
        ({"out_of_range": "reject"}, [np.inf, 0], ("review", "missing:x1")),
        ({"limits": {"x2": [-1, 1]}, "missing": "reject"}, [np.nan, 2], ("reject", "limit:x2")),
        ({}, [99, 99], ("review", "out_of_range:x1")),
    ],
)
def test_the_sternest_check_wins_and_then_the_first(policy, part, expected):
    (decision,), _, (reason,) = trained(**policy).predictor.decide(np.array([part], float).T)
    assert (DECISIONS[decision], reason_names(["x1", "x2"])[reason]) == expected


def test_no_quick_way_passes_over_a_new_kind_of_check():
    def in_hole(scores, log_odds):
        return np.abs(scores[:1]) < 0.2

    predictor, (scores, _) = trained().predictor, oval(5000)
    predictor.rules.checks.append(Check("unusual_combination", REVIEW, in_hole, only_if_accepted=True))
    whole = assert_every_way_agrees(predictor, scores)
    assert np.abs(scores[whole.decision == ACCEPT, 0]).min() >= 0.2


def test_a_transform_in_the_scaling_reaches_every_way_to_a_decision():
    class Bent(Scaling):
        def variables(self, scores):
            return super().variables(np.exp(scores) - 1)

    model, (scores, _) = trained(out_of_range="extrapolate"), oval(5000)
    polynomial, expected = model.predictor.polynomial, model.predict(np.expm1(scores)).probability
    bent = Bent(polynomial.scaling.centre, polynomial.scaling.scale, {})
    model.predictor = Predictor(replace(polynomial, scaling=bent), model.predictor.rules)
    assert assert_every_way_agrees(model.predictor, scores).probability == pytest.approx(expected)
    exported, _ = onnxruntime.InferenceSession(model.to_onnx()).run(None, {"scores": scores})
    assert exported == pytest.approx(expected)
