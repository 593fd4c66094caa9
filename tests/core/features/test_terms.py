import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.preprocessing import PolynomialFeatures

from polylogit.core.features.terms import TermMap, full_map, monomials
from tests.core.generated import seeds, term_lists, variables


@pytest.mark.parametrize(("width", "degree"), [(1, 12), (2, 6), (3, 5), (5, 2), (4, 1)])
def test_terms_come_in_the_order_of_scikit_learn(width, degree):
    scores = variables(np.random.default_rng(0), width)
    terms = TermMap(monomials(range(1, width + 1), degree), width)
    expected = PolynomialFeatures(degree).fit_transform(scores[1:].T).T
    assert terms.expand(terms.factors(scores)) == pytest.approx(expected)


@given(term_lists, st.sampled_from([4, 40]), seeds)
def test_any_terms_sum_as_their_products_do(listed, width, seed):
    random = np.random.default_rng(seed)
    scores, terms = variables(random, width), TermMap(listed, width)
    products = np.array([scores[list(term)].prod(0) for term in [(0,), *listed]])
    coefficients, values = random.normal(size=terms.size), random.normal(size=30)
    assert terms.matvec(terms.factors(scores), coefficients) == pytest.approx(coefficients @ products)
    assert terms.rmatvec(terms.factors(scores), values) == pytest.approx(products @ values)


@pytest.mark.parametrize(("scores", "levels", "degree"), [(2, 0, 12), (3, 2, 5), (8, 0, 3), (20, 3, 2)])
def test_a_full_map_has_the_hessian_of_its_terms_from_fewer_products(scores, levels, degree):
    random, width = np.random.default_rng(0), 1 + scores + levels
    given, weights = variables(random, width), random.random(30)
    terms = full_map(tuple(range(2, 2 + scores)), tuple(range(2 + scores, 1 + width)), width, degree)
    products = np.array([given[list(term)].prod(0) for term in [(0,), *terms.terms]])
    expected = np.einsum("ir,r,jr->ij", products, weights, products)
    assert terms.moments
    np.testing.assert_allclose(terms.sandwich(terms.factors(given), weights), expected, 1e-10)
    np.testing.assert_allclose(terms.expanded.sandwich(products, weights), expected, 1e-10)
