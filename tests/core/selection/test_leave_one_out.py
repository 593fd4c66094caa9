import numpy as np
import pytest

from polylogit.core.dataset import Block
from polylogit.core.selection.leave_one_out import left_out_log_odds
from polylogit.core.solvers.hessian import FactoredHessian


@pytest.mark.parametrize("size", [3, 450])
def test_left_out_log_odds_are_one_newton_step_on_the_other_rows(size):
    terms = np.random.default_rng(0).normal(size=(size, 600))
    hessian, own = terms @ terms.T / 4 + np.eye(size), terms[:, 0]
    block = Block(terms, np.ones(600), np.ones(600))
    found = left_out_log_odds(block, np.zeros(size), FactoredHessian(hessian).inverse_root())
    assert found[0] == pytest.approx(own @ np.linalg.solve(hessian - np.outer(own, own) / 4, -own / 2))
