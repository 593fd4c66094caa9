"""Parts that a boundary splits perfectly, so that without a penalty the weights grow without end."""

from functools import partial

import numpy as np

from polylogit.core.arrays import Matrix, Vector
from polylogit.core.newton import OPTIMUM, Fit, curvature_at, newton
from polylogit.core.objective import Objective
from polylogit.core.parts import Block
from polylogit.core.terms import TermMap


def separated(objective: Objective, fit: Fit) -> bool:
    """Whether a boundary splits the classes, wholly or for some of the parts, so that no optimum exists.

    The cost then levels off while each Newton step still moves the log-odds of those parts by about 1,
    and of no part the wrong way.
    """
    if fit.sums.wrong == 0 or _one_sided(objective):
        return True
    if not fit.converged:
        return False
    polished = newton(objective, fit.coefficients, tolerance=OPTIMUM / 100)
    step = curvature_at(objective, polished).solve(polished.sums.gradient)
    right, wrong = objective.parts.total(partial(_still_moving, objective.terms, step))
    return bool(right and not wrong)


def _one_sided(objective: Objective) -> bool:
    """Whether a variable that is a term is on the side of every part's class, as a level of one class is."""
    plain = [term[0] for term in objective.terms.terms if len(term) == 1]
    above, below = objective.parts.total(partial(_sides, plain))
    return bool(((above > 0) != (below > 0)).any())


def _sides(variables: list[int], block: Block) -> Matrix:
    signed = block.scores[variables] * block.signs
    return np.array([np.count_nonzero(signed > 0, 1), np.count_nonzero(signed < 0, 1)])


def _still_moving(terms: TermMap, step: Vector, block: Block) -> Vector:
    moves = -block.signs * terms.combine(terms.factors(block.scores), step)
    return np.array([np.count_nonzero(moves > 0.5), np.count_nonzero(moves < -1e-4)])
