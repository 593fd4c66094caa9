import sys

import numpy as np
import onnx
import onnxruntime
import pytest

import polylogit
from polylogit.errors import MissingExtra
from tests.examples import awkward, oval, with_sites
from tests.model.lines import blended_model, mixed_line, mixed_model

POLICIES = [
    {},
    {"threshold": 0.9, "reject_below": 0.2, "limits": {"a": [-1.5, None]}, "missing": "impute"},
    {"out_of_range": "reject", "missing": "reject"},
    {"out_of_range": "extrapolate", "missing": "impute"},
]


def assert_same(model, tensor, parts):
    onnx.checker.check_model(graph := model.to_onnx(), full_check=True)
    probability, decision = onnxruntime.InferenceSession(graph).run(None, {"scores": tensor})
    expected = model.predict(parts)
    assert list(decision) == list(expected.decision)
    np.testing.assert_allclose(probability, expected.probability, rtol=0, atol=1e-9)
    assert len(set(decision)) > 1


@pytest.mark.parametrize("policy", POLICIES)
def test_onnx_runtime_decides_as_the_model_does(policy):
    model = polylogit.train(*with_sites(), degree=6, lambda_=1, policy=policy)
    scores, site = awkward(100_000, 2), np.random.default_rng(1).choice(5, 100_000, p=[0.3] * 3 + [0.05] * 2)
    names = np.array(["north", "south", "west", "east", None])[site].tolist()
    tensor = np.insert(scores, 1, np.where(site == 4, np.nan, site), axis=1)
    assert_same(model, tensor, {"a": scores[:, 0], "b": scores[:, 1], "site": names})


@pytest.mark.parametrize(
    ("features", "options"),
    [
        (1, {"degree": 1}),
        (1, {"degree": 5}),
        (5, {"degree": 3}),
        (120, {"terms": [{"x1": 2}, {"x2": 1, "x99": 3}]}),
    ],
)
def test_any_map_exports(features, options):
    scores = awkward(5000, features)
    assert_same(polylogit.train(*oval(400, features), lambda_=1, **options), scores, scores)


def test_a_missing_extra_says_what_to_install(monkeypatch):
    monkeypatch.delitem(sys.modules, "polylogit.model.onnx.export", raising=False)
    monkeypatch.setitem(sys.modules, "onnx", None)
    with pytest.raises(MissingExtra, match=r'pip install ".\[onnx\]"'):
        polylogit.train(*oval()).to_onnx()


def test_no_parts_give_no_answers():
    session = onnxruntime.InferenceSession(polylogit.train(*oval(), degree=2, lambda_=1).to_onnx())
    assert [len(output) for output in session.run(None, {"scores": np.empty((0, 2))})] == [0, 0]


@pytest.mark.parametrize("policy", POLICIES)
def test_transforms_and_piecewise_terms_export(policy):
    model = mixed_model().with_policy(**{"out_of_range": "review"} | policy | {"limits": {}})
    columns = mixed_line(100_000, seed=1)[0]
    tensor = model.read(columns).scores.T.copy()
    centre, scale = np.median(tensor, 0), tensor.std(0)
    tensor[::2, [0, 1, 3]] = (centre + scale * awkward(50_000, 9))[:, [0, 1, 3]]
    assert_same(model, tensor, dict(zip(columns, tensor.T, strict=True)) | {"site": columns["site"]})
    session = onnxruntime.InferenceSession(model.to_onnx())
    assert [len(output) for output in session.run(None, {"scores": tensor[:0]})] == [0, 0]


def test_a_blend_exports():
    scores = awkward(5000, 30)
    assert_same(blended_model()[0], scores, scores)
