from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from polylogit.core.dataset import Block, Dataset
from polylogit.core.features.terms import TermMap, linear_map, monomials
from polylogit.core.objective.objective import Objective
from polylogit.core.solvers.hessian import FactoredHessian
from polylogit.core.solvers.lbfgs import LBFGS
from polylogit.core.solvers.line_search import line_search
from polylogit.core.solvers.newton import newton


def problem(rows=500, width=3, degree=1, kinship=0.0, lambda_=1.0):
    random = np.random.default_rng(0)
    scores = random.normal(size=(width, rows))
    signs = np.sign(random.logistic(size=rows) + 1 + scores[0] - scores[1])
    scores[1:] = (1 - kinship) * scores[1:] + kinship * scores[0]
    parts = Dataset.of(Block(np.vstack([np.ones(rows), scores]), signs, np.ones(rows)))
    return Objective(parts, TermMap(monomials(range(1, width + 1), degree), width), lambda_)


def peer_optimum(objective):
    block, terms = objective.parts.sample(10**6), objective.terms
    peer = LogisticRegression(C=1 / objective.lambda_, solver="newton-cholesky", tol=1e-13)
    peer.fit(terms.expand(terms.factors(block.scores))[1:].T, block.signs)
    return np.append(peer.intercept_, peer.coef_)


@pytest.mark.parametrize("start", [0.0, 3.0, -40.0])
def test_the_optimum_is_reached_from_near_and_far(start):
    objective = problem()
    fit = newton(objective, np.full(4, start), tolerance=1e-17)
    assert fit.converged
    assert fit.coefficients == pytest.approx(peer_optimum(objective), abs=1e-7)


def test_a_start_at_the_optimum_takes_no_step():
    assert newton(problem(), peer_optimum(problem())).iterations == 0


def test_a_fit_that_runs_out_of_steps_has_not_converged():
    fit = newton(problem(), np.zeros(4), max_steps=1)
    assert (fit.iterations, fit.converged) == (1, False)


def test_a_misleading_preconditioner_does_not_change_the_optimum():
    objective = problem(5000, 8, 2)
    fit = newton(objective, np.zeros(45), FactoredHessian(np.diag(np.logspace(-3, 1, 45))))
    assert fit.sums.cost == pytest.approx(objective.at(peer_optimum(objective)).cost, abs=1e-9)


@pytest.mark.parametrize(("kinship", "lambda_"), [(0, 1), (0.99, 1e-6)])
def test_a_fit_with_approximations_ends_at_the_optimum_in_double_precision(kinship, lambda_):
    exact = problem(20_000, 5, 2, kinship, lambda_)
    fit = newton(replace(exact, single=True, subsampled=True), np.zeros(21))
    assert fit.converged
    assert fit.sums.cost == pytest.approx(exact.at(fit.coefficients).cost, abs=1e-13)
    assert fit.sums.cost == pytest.approx(exact.at(peer_optimum(exact)).cost, abs=1e-10)


def test_a_score_that_is_no_number_does_not_converge():
    parts = Dataset.of(Block(np.array([[1, 1], [0, np.nan]]), np.array([1.0, -1]), np.ones(2)))
    assert not newton(Objective(parts, linear_map(1), 1.0), np.zeros(2)).converged


def test_the_line_search_cuts_a_long_step_until_the_cost_falls():
    objective, point = problem(), np.zeros(4)
    here = objective.at(point)
    step = line_search(objective, point, here, -1000 * here.gradient, hessian=False)
    assert step.length < 0.1
    assert objective.at(-1000 * step.length * here.gradient).cost < here.cost


def test_lbfgs_gives_the_direction_of_the_dense_bfgs_update():
    random = np.random.default_rng(0)
    lbfgs, inverse = LBFGS(FactoredHessian(2 * np.eye(4)), 0.0), np.eye(4) / 2
    for s in random.normal(size=(3, 4)):
        y = s * [1, 2, 5, 9]
        lbfgs.update(s, y)
        left = np.eye(4) - np.outer(s, y) / (s @ y)
        inverse = left @ inverse @ left.T + np.outer(s, s) / (s @ y)
    assert lbfgs.direction(np.ones(4)) == pytest.approx(-inverse.sum(1))
