from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import eigvalsh

from polylogit.core.dataset import Block, ClassCounts, Dataset
from polylogit.core.features.terms import TermMap, monomials
from polylogit.core.objective.objective import Objective
from tests.core.generated import seeds, term_lists, variables


def block(random, width):
    return Block(variables(random, width), random.choice([-1.0, 1.0], 30), random.uniform(0.5, 2, 30))


@given(term_lists, st.floats(0, 10), seeds)
def test_derivatives_agree_with_finite_differences(listed, lambda_, seed):
    random = np.random.default_rng(seed)
    objective = Objective(Dataset.of(block(random, 4)), TermMap(listed, 4), lambda_)
    point, direction = random.normal(size=(2, objective.terms.size))
    here = objective.at(point, hessian=True)
    ahead, behind = objective.at(point + 1e-5 * direction), objective.at(point - 1e-5 * direction)
    assert here.gradient @ direction == pytest.approx((ahead.cost - behind.cost) / 2e-5, abs=1e-7)
    assert here.hessian @ direction == pytest.approx((ahead.gradient - behind.gradient) / 2e-5, abs=1e-7)


def test_blocks_add_up_to_the_whole_even_if_some_are_empty():
    whole = block(np.random.default_rng(1), 2)
    terms = TermMap(monomials([1, 2], 3), 2)
    pieces = [whole.take(slice(0)), *whole.split(7), list]
    point = np.linspace(-1, 1, terms.size)
    split = Objective(Dataset(pieces, ClassCounts.of(whole)), terms, 1.0).at(point, hessian=True)
    assert split.hessian == pytest.approx(Objective(Dataset.of(whole), terms, 1.0).at(point, True).hessian)


def test_huge_log_odds_give_their_exact_loss():
    wrong = Block(np.array([[1.0], [1.0]]), np.array([-1.0]), np.ones(1))
    assert Objective(Dataset.of(wrong), TermMap([(1,)], 1), 0.0).at(np.array([0, 1e4])).cost == 1e4


@pytest.mark.parametrize(("width", "degree"), [(40, 1), (8, 3)])
def test_the_savings_keep_the_gradient_and_most_of_the_hessian(width, degree):
    random = np.random.default_rng(0)
    many = Block(variables(random, width, 100_000), random.choice([-1.0, 1.0], 100_000), np.ones(100_000))
    whole = Objective(Dataset.of(many), TermMap(monomials(range(1, width + 1), degree), width), 1.0)
    saving = replace(whole, single=True, subsampled=True)
    point = random.normal(size=whole.terms.size)
    exact, rough = whole.at(point, hessian=True), saving.at(point, hessian=True)
    assert saving.hessian_share < 0.5
    assert rough.cost == pytest.approx(exact.cost, rel=1e-6)
    assert rough.gradient == pytest.approx(exact.gradient, abs=1e-6)
    assert eigvalsh(rough.hessian, exact.hessian) == pytest.approx(1, abs=0.5)


@pytest.mark.parametrize(("single", "tolerance"), [(False, 1e-12), (True, 1e-5)])
def test_cached_terms_give_the_same_sums(single, tolerance):
    random = np.random.default_rng(0)
    some = Block(variables(random, 3, 5000), random.choice([-1.0, 1.0], 5000), random.random(5000))
    built_anew = Objective(Dataset.of(some), TermMap(monomials(range(1, 4), 4), 3), 1.0)
    cached, point = (
        replace(built_anew, single=single).with_cached_terms(),
        random.normal(size=built_anew.terms.size),
    )
    assert cached.cached
    same_sums(cached.at(point, True), built_anew.at(point, True), tolerance)
    same_sums(cached.in_double().at(point, True), built_anew.at(point, True), 1e-12)


def same_sums(found, expected, tolerance):
    for name in ("cost", "gradient", "hessian"):
        assert getattr(found, name) == pytest.approx(getattr(expected, name), rel=tolerance, abs=tolerance)
