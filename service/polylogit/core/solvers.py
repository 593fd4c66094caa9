"""Three ways to the objective's minimum."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from polylogit.core.arrays import Vector
from polylogit.core.curvature import Curvature
from polylogit.core.newton import CONVERGED, OPTIMUM, Fit, Progress, curvature_at, newton, unreported
from polylogit.core.objective import Objective
from polylogit.core.parts import Block
from polylogit.core.terms import TermMap

POLISHED = 1e-17  # with few rows, going on to the last digit costs one cheap step
ROUGH = 0.02  # times terms over rows: far less than a sample's optimum is off by anyway
# From this degree on, a few far-out parts make the cost anything but quadratic.
STEEP_DEGREE = 5
CORRECTIONS = 4
CORRECTION_STEPS = 15


def solve(objective: Objective, progress: Progress = unreported, tolerance: float | None = None) -> Fit:
    """The tuned path: solve a sample first, so that all the rows take only a few passes."""
    rows, size, degree = objective.parts.census.rows, objective.terms.size, objective.terms.degree
    whole, zeros = objective.expanded(), np.zeros(size)
    wanted = max(1200, 12 * size, min(rows // 8, 600 * size * degree, 2**24 // size))
    if wanted > rows // 3 or (sample := objective.on_sample(wanted)).parts.census.rows > rows // 2:
        return newton(whole, zeros, None, tolerance or POLISHED, progress)
    tolerance = tolerance or OPTIMUM
    pilot = solve(sample, tolerance=ROUGH * size / wanted)
    start = Fit(pilot.coefficients, whole.at(pilot.coefficients), 0, False)
    if not (pilot.converged and start.sums.cost < math.log(2)):  # A separable sample is worse than none.
        return newton(whole, zeros, None, tolerance, progress)
    sample = sample.expanded()
    curvature = curvature_at(sample, pilot)
    if degree >= STEEP_DEGREE:
        start, curvature = _corrected(whole, sample, start, curvature, max(tolerance, CONVERGED))
    fit = newton(whole, start, curvature, tolerance, progress)
    return replace(fit, iterations=start.iterations + fit.iterations)


def _corrected(
    whole: Objective, sample: Objective, fit: Fit, curvature: Curvature, tolerance: float
) -> tuple[Fit, Curvature]:
    """Tilt the sample's cost until its gradient is that of all the rows, and minimise that.

    The sample holds the far-out parts, so the many short steps that they force are cheap there.
    """
    for _ in range(CORRECTIONS):
        gain = curvature.gain(fit.sums.gradient)
        if not gain > tolerance:
            break
        tilted = replace(sample, tilt=fit.sums.gradient - sample.at(fit.coefficients).gradient)
        better = newton(tilted, fit.coefficients, curvature, gain / 100, max_steps=CORRECTION_STEPS)
        if not (sums := whole.at(better.coefficients)).cost < fit.sums.cost:
            break
        fit, curvature = (
            Fit(better.coefficients, sums, fit.iterations + 1, False),
            curvature_at(sample, better),
        )
    return fit, curvature


def tnc(objective: Objective, progress: Progress = unreported) -> Fit:
    """SciPy's truncated Newton method, restarted when it gives up early."""
    from scipy.optimize import minimize

    objective = objective.expanded()

    def cost_and_gradient(coefficients: Vector) -> tuple[float, Vector]:
        sums = objective.at(coefficients)
        return sums.cost, sums.gradient

    point, iterations, restarts = np.zeros(objective.terms.size), 0, 5
    for restart in range(restarts):
        progress(restart / restarts)
        options = {"maxfun": 5000, "ftol": 0.0, "xtol": 0.0, "gtol": 1e-10}
        result = minimize(cost_and_gradient, point, jac=True, method="TNC", options=options)  # type: ignore[call-overload]
        point, iterations = result.x, iterations + result.nit
        if (fit := _judged(objective, point, iterations)).converged:
            break
    return fit


def gradient_descent(
    objective: Objective,
    start: Vector,
    learning_rate: float,
    iterations: int,
    progress: Progress = unreported,
) -> Fit:
    """Exactly `iterations` steps down the gradient."""
    objective, point = objective.expanded(), start
    for iteration in range(iterations):
        progress(iteration / iterations)
        point = point - learning_rate * objective.at(point).gradient
        if not np.isfinite(point[0]):
            break
    return _judged(objective, point, iterations)


def _judged(objective: Objective, point: Vector, iterations: int) -> Fit:
    """A fit, converged only if a Newton step from it would gain next to nothing."""
    sums = objective.at(point, hessian=True)
    assert sums.hessian is not None
    gain = Curvature(sums.hessian).gain(sums.gradient)
    return Fit(point, sums, iterations, gain < CONVERGED)


def separated(objective: Objective, fit: Fit) -> bool:
    """Whether a boundary splits the classes, wholly or for some of the parts, so that no optimum exists.

    The cost then levels off while each Newton step still moves the log-odds of those parts by about 1,
    and of no part the wrong way.
    """
    if fit.sums.wrong == 0:
        return True
    if not fit.converged:
        return False
    polished = newton(objective, fit.coefficients, tolerance=OPTIMUM / 100)
    step = curvature_at(objective, polished).solve(polished.sums.gradient)
    right, wrong = objective.parts.total(partial(_still_moving, objective.terms, step))
    return bool(right and not wrong)


def _still_moving(terms: TermMap, step: Vector, block: Block) -> Vector:
    moves = -block.signs * terms.combine(terms.factors(block.scores), step)
    return np.array([np.count_nonzero(moves > 0.5), np.count_nonzero(moves < -1e-4)])
