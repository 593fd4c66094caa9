"""Complete and quasi-complete separation (Albert and Anderson, 1984): without a penalty, no optimum."""

from functools import partial

import numpy as np

from polylogit.core.arrays import Matrix, Vector
from polylogit.core.dataset import Block
from polylogit.core.features.terms import TermMap
from polylogit.core.objective.objective import Objective
from polylogit.core.solvers.newton import OPTIMUM, Fit, factored_hessian_at, newton

# A separated part is pushed only until its loss is negligible. One with log-odds beyond this is far out, and
# moves because its huge terms magnify the last digits of a step.
FAR_OUT = 1000


def separated(objective: Objective, fit: Fit) -> bool:
    """Whether a boundary splits the classes, wholly or for some of the parts, so that no optimum exists.

    The cost then levels off while each Newton step still moves the log-odds of those parts by about 1.
    """
    if fit.sums.wrong == 0 or _one_sided(objective):
        return True
    if not fit.converged:
        return False
    polished = newton(objective, fit.coefficients, tolerance=OPTIMUM / 100)
    step = factored_hessian_at(objective, polished).solve(polished.sums.gradient)
    return objective.parts.total(partial(_still_moving, objective.terms, polished.coefficients, step)) > 0


def _one_sided(objective: Objective) -> bool:
    """Whether a variable that is a term is on the side of every part's class, as a level of one class is."""
    plain = [term[0] for term in objective.terms.terms if len(term) == 1]
    above, below = objective.parts.total(partial(_sides, plain))
    return bool(((above > 0) != (below > 0)).any())


def _sides(variables: list[int], block: Block) -> Matrix:
    signed = block.scores[variables] * block.signs
    return np.array([np.count_nonzero(signed > 0, 1), np.count_nonzero(signed < 0, 1)])


def _still_moving(terms: TermMap, coefficients: Vector, step: Vector, block: Block) -> int:
    factors = terms.factors(block.scores)
    moves, log_odds = -block.signs * terms.matvec(factors, step), terms.matvec(factors, coefficients)
    return int(np.count_nonzero((moves > 0.5) & (np.abs(log_odds) < FAR_OUT)))
