"""Three ways to the objective's minimum."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from polylogit.core.arrays import Matrix, Vector
from polylogit.core.curvature import Curvature
from polylogit.core.objective import Objective, Sums
from polylogit.core.parts import Block
from polylogit.core.terms import TermMap

Progress = Callable[[float], None]

# Tolerances are on the cost still to be gained, as the Newton decrement estimates it.
OPTIMUM = 1e-11
POLISHED = 1e-17  # with few rows, going on to the last digit costs one cheap step
ROUGH = 0.02  # times terms over rows: far below what a sample's optimum is off by anyway
MAX_STEPS = 500
MAX_HALVINGS = 60
MEMORY = 30
GUIDED_PATIENCE = 3


@dataclass(frozen=True, slots=True)
class Fit:
    """Where a solver stopped, and whether that is the optimum."""

    coefficients: Vector
    sums: Sums
    iterations: int
    converged: bool


def unreported(fraction: float) -> None:
    """Progress that nobody watches."""


def solve(objective: Objective, progress: Progress = unreported) -> Fit:
    """The tuned path: Newton's method on a growing sample, then a few quasi-Newton passes over all rows."""
    start, guide = _pilot(objective)
    return newton(objective.expanded(), start, None, POLISHED if guide is None else OPTIMUM, progress, guide)


def _pilot(objective: Objective) -> tuple[Vector, Objective | None]:
    """The optimum of a sample, and that sample; or zeros, if the rows are too few to need one."""
    rows, size = objective.parts.census.rows, objective.terms.size
    wanted = max(1200, 12 * size, min(rows // 8, 600 * size * objective.terms.degree, 2**24 // size))
    if wanted > rows // 3 or (sample := objective.on_sample(wanted)).parts.census.rows > rows // 2:
        return np.zeros(size), None
    start, guide = _pilot(sample)
    sample = sample.expanded()
    fit = newton(sample, start, tolerance=ROUGH * size / wanted, guide=guide)
    if not fit.converged or fit.sums.wrong == 0 == objective.lambda_:
        return np.zeros(size), None
    return fit.coefficients, sample


def curvature_at(objective: Objective, fit: Fit, most_rows: int | None = None) -> Curvature:
    """The Hessian where a fit stopped, from a sample if it is not at hand and the rows are many."""
    if fit.sums.hessian is not None:
        return Curvature(fit.sums.hessian)
    return Curvature(_hessian(objective.on_sample(most_rows) if most_rows else objective, fit.coefficients))


def _hessian(objective: Objective, coefficients: Vector) -> Matrix:
    hessian = objective.at(coefficients, hessian=True).hessian
    assert hessian is not None
    return hessian


def _patience(objective: Objective) -> float:
    """How many passes for the gradient cost as much as one for the Hessian, from timings in nanoseconds."""
    rows, terms = objective.parts.census.rows, objective.terms
    gradient = 40_000 + rows * (10 + terms.work / 6)
    hessian = rows * terms.size * (0.5 + terms.size / 45) + terms.size**3 / 90
    return hessian / gradient


def newton(
    objective: Objective,
    start: Vector,
    curvature: Curvature | None = None,
    tolerance: float = OPTIMUM,
    progress: Progress = unreported,
    guide: Objective | None = None,
) -> Fit:
    """Newton steps with an Armijo line search. Where Hessians are dear, L-BFGS updates carry an old one
    along, until the passes since it was taken have cost as much as a new one.

    `guide` is the objective on a sample, whose cheaper Hessian serves for as long as it works.
    """
    patience = _patience(objective)
    if guide is not None:
        curvature, cheap, patience = Curvature(_hessian(guide, start)), patience / 4, GUIDED_PATIENCE * patience
    point, here = start, objective.at(start, hessian=curvature is None or patience < 2)
    if start.any() and not here.cost < math.log(2):  # worse than no start at all
        return newton(objective, np.zeros_like(start), None, tolerance, progress)
    history: list[tuple[Vector, Vector]] = []
    age, gain = 0, math.inf
    for steps in range(MAX_STEPS):  # noqa: B007 - counted in the result
        if here.hessian is not None:
            curvature, history, age, guide = Curvature(here.hessian), [], 0, None
        assert curvature is not None
        direction = _direction(here.gradient, curvature, history)
        gain, last_gain = -float(here.gradient @ direction) / 2, gain
        stalled = last_gain / 2 < gain < OPTIMUM
        if gain < tolerance or stalled or not math.isfinite(gain):
            break
        progress(min(1.0, max(0.0, math.log(gain) / math.log(tolerance))))
        age += 1
        # At the present rate, this many more steps; a Hessian pays only if it costs fewer.
        ahead = math.log(tolerance / gain) / math.log(gain / last_gain) if gain < last_gain < math.inf else math.inf
        refresh = patience < 2 or min(age + 1, 2 * ahead) > patience
        found = _line_search(objective, point, here, direction, refresh)
        if found is None:
            if here.hessian is not None:
                break
            here = objective.at(point, hessian=True)
            continue
        moved, turned = found[0] - point, found[1].gradient - here.gradient
        if moved @ turned > 0:
            history = [*history[-MEMORY:], (moved, turned)]
        point, here = found
        if guide is not None and not refresh and age > 1 and age % math.ceil(cheap) == 0 and ahead > 2 + 2 * cheap:
            curvature, history = Curvature(_hessian(guide, point)), []
    return Fit(point, here, steps, gain < max(tolerance, 100 * OPTIMUM))


def _direction(gradient: Vector, curvature: Curvature, history: Sequence[tuple[Vector, Vector]]) -> Vector:
    """L-BFGS's two loops, around a real Hessian."""
    direction, shares = -gradient, []
    for moved, turned in reversed(history):
        shares.append((moved @ direction) / (moved @ turned))
        direction = direction - shares[-1] * turned
    direction = curvature.solve(direction)
    for (moved, turned), share in zip(history, reversed(shares), strict=True):
        direction += (share - (turned @ direction) / (moved @ turned)) * moved
    return direction


def _line_search(
    objective: Objective, point: Vector, here: Sums, direction: Vector, hessian: bool
) -> tuple[Vector, Sums] | None:
    slope, length = float(here.gradient @ direction), 1.0
    for _ in range(MAX_HALVINGS):
        trial = point + length * direction
        there = objective.at(trial, hessian)
        excess = there.cost - here.cost - length * slope
        if excess <= -0.9999 * length * slope + 1e-15 * here.cost:
            return trial, there
        # To the lowest point of the parabola through what is known, within reason.
        length *= min(0.5, max(0.1, -length * slope / (2 * excess)))
    return None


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
    gain = float(sums.gradient @ Curvature(sums.hessian).solve(sums.gradient)) / 2
    return Fit(point, sums, iterations, gain < 100 * OPTIMUM)


def separated(objective: Objective, fit: Fit) -> bool:
    """Whether a boundary splits the classes, wholly or for some of the parts, so that no optimum exists.

    The cost then levels off while each Newton step still moves the log-odds of those parts by about 1.
    """
    if fit.sums.wrong == 0:
        return True
    if not fit.converged:
        return False
    polished = newton(objective, fit.coefficients, tolerance=OPTIMUM / 100)
    step = curvature_at(objective, polished).solve(polished.sums.gradient)
    return objective.parts.total(partial(_still_moving, objective.terms, step)) > 0


def _still_moving(terms: TermMap, step: Vector, block: Block) -> int:
    return int(np.count_nonzero(np.abs(terms.combine(terms.factors(block.scores), step)) > 0.5))
