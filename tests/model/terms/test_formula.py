import json
from pathlib import Path

import numpy as np
import pytest
from scipy.special import expit

import polylogit
from polylogit.errors import InvalidInput
from polylogit.schemas.stored import StoredModel
from tests.examples import oval, with_sites
from tests.model.lines import BARE, blended_model, mixed_line, mixed_model


def evaluated(formula, part):
    """The probability by the text alone."""
    names = {"interp": np.interp, "part": part, **{k: v for k, v in part.items() if k != "max"}}
    first, *functions = formula.replace("\n    ", " ").splitlines()
    for function in functions:
        exec("def " + function.replace(") = ", "): return ", 1), names)
    return expit(eval(first.removeprefix("log_odds = "), names))


def assert_exact(model, parts):
    told = [evaluated(model.card.formula, part) for part in parts]
    np.testing.assert_allclose(told, model.predict(parts).probability, rtol=1e-9)


def rows_of(columns):
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def test_the_formula_of_a_piecewise_model_gives_its_probabilities():
    columns = mixed_line(200, seed=1)[0]
    columns["leak (A)"][:3] = -1, 0, 1e3
    assert_exact(mixed_model(), rows_of(columns))
    assert 'T1(part["leak (A)"])' in mixed_model().card.formula
    assert '(site == "east")' in mixed_model().card.formula


def test_the_formula_of_a_blend_gives_its_probabilities():
    model, scores, _ = blended_model()
    assert_exact(model, [dict(zip(model.card.features, row, strict=True)) for row in scores[:50].tolist()])


@pytest.mark.parametrize("scaling", ["standard", "none"])
def test_the_formula_of_a_polynomial_gives_its_probabilities(scaling):
    model = polylogit.train(*with_sites(), degree=4, lambda_=1, scaling=scaling, policy=BARE)
    assert_exact(model, rows_of(with_sites(30, seed=5)[0]))


def test_a_model_of_format_1_has_a_formula():
    card = polylogit.load(Path(__file__).parents[1] / "fixtures" / "format-1.json").card
    assert (card.basis, len(card.formula.splitlines())) == ("polynomial", 1 + len(card.terms))


def test_knots_are_short_numbers_at_the_true_limits():
    knots = [
        k for factor in mixed_model().card.factors.values() if factor.feature == "vdd" for k in factor.knots
    ]
    assert knots
    assert all(len(str(knot)) <= 7 and 0.03 < abs(knot - 1.8) < 0.09 for knot in knots)


def test_a_saved_piecewise_model_keeps_every_answer(tmp_path):
    columns = mixed_line(300, seed=2)[0]
    mixed_model().save(tmp_path / "model.json")
    loaded = polylogit.load(tmp_path / "model.json")
    assert loaded.predict(columns, explain=True) == mixed_model().predict(columns, explain=True)
    assert loaded.card == mixed_model().card


def first(document, key, **wanted):
    return next(each for each in document[key].values() if wanted.items() <= each.items())


DAMAGE = {
    "must rise": lambda d: first(d, "transforms")["knots"].reverse(),
    "a value for each knot": lambda d: first(d, "transforms")["values"].pop(),
    "must be of a score": lambda d: d["transforms"].update(site=first(d, "transforms")),
    "that ramp takes": lambda d: first(d, "factors", kind="ramp").update(knots=[1.0, 1.0]),
    "of no score or level": lambda d: first(d, "factors", kind="is").update(level="nowhere"),
    "of no score": lambda d: first(d, "factors", kind="ramp").update(feature="site"),
    "beyond its transform": lambda d: first(d, "factors", feature="leak (A)")["knots"].__setitem__(0, 1e9),
    "one of its factors": lambda d: d["factors"].popitem(),
    "must be a score": lambda d: d["terms"][0].update(site=1),
    "polynomial has no factors": lambda d: d.pop("basis"),
}


@pytest.mark.parametrize("message", DAMAGE)
def test_a_damaged_piecewise_model_is_refused_even_without_its_checksum(message):
    document = json.loads(mixed_model().to_json())
    DAMAGE[message](document)
    with pytest.raises(InvalidInput, match=message):
        StoredModel.read(json.dumps(document).encode(), verify=False)


def test_importance_adds_up_to_one_and_leads_with_what_matters():
    shares = mixed_model().card.importance
    assert set(list(shares)[:4]) == {"vdd", "leak (A)", "site", "max"}
    assert list(shares.values()) == sorted(shares.values(), reverse=True)
    assert sum(shares.values()) == pytest.approx(1)
    scores, labels = oval(2000)
    given = polylogit.train(np.c_[scores, oval(2000, seed=1)[0]], labels, degree=2, lambda_=1).card.importance
    assert given["x1"] + given["x2"] > 0.95
