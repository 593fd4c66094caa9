import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import PolynomialFeatures

from polylogit.core.dataset import Block
from polylogit.core.features.terms import full_map
from polylogit.core.selection.folds import folds_of
from polylogit.core.selection.leave_one_out import Trials, left_out_log_odds
from polylogit.core.solvers.hessian import FactoredHessian


@pytest.mark.parametrize("size", [3, 450])
def test_left_out_log_odds_are_one_newton_step_on_the_other_rows(size):
    terms = np.random.default_rng(0).normal(size=(size, 600))
    hessian, own = terms @ terms.T / 4 + np.eye(size), terms[:, 0]
    block = Block(terms, np.ones(600), np.ones(600))
    found = left_out_log_odds(block, np.zeros(size), FactoredHessian(hessian).inverse_root())
    assert found[0] == pytest.approx(own @ np.linalg.solve(hessian - np.outer(own, own) / 4, -own / 2))


@pytest.mark.parametrize(("rows", "degree"), [(300, 2), (5000, 4)])
def test_trials_that_start_from_each_other_give_the_losses_of_separate_refits(rows, degree):
    random = np.random.default_rng(0)
    scores = random.uniform(-1.5, 1.5, (rows, 5))
    signs = np.sign(scores[:, 0] * scores[:, 1] + random.logistic(size=rows))
    block = Block(np.vstack([np.ones(rows), scores.T]), signs, np.ones(rows), np.arange(rows) // 10)
    terms = full_map((1, 2, 3, 4, 5), (), 5, degree)
    trials = Trials(block, terms, 1e-11)
    found = trials.run(0.1, trials.run(30, np.zeros(terms.size))).losses
    products, fold = PolynomialFeatures(degree, include_bias=False).fit_transform(scores), folds_of(block)[2]
    refit = LogisticRegression(C=10, solver="newton-cholesky", tol=1e-10).fit(products[~fold], signs[~fold])
    expected = np.logaddexp(0, -signs[fold] * refit.decision_function(products[fold]))
    assert found[fold] == pytest.approx(expected, abs=1e-4)
