"""Three ways to the objective's minimum."""

import math
from dataclasses import replace

import numpy as np

from polylogit.core.arrays import Vector
from polylogit.core.objective.objective import Objective
from polylogit.core.solvers.hessian import FactoredHessian
from polylogit.core.solvers.newton import (
    CONVERGED,
    OPTIMUM,
    Fit,
    Progress,
    factored_hessian_at,
    newton,
    unreported,
)

POLISHED = 1e-17  # with few rows, going on to the last digit costs one cheap step
CLOSE = 0.01  # of the cost: a Hessian from no further above the optimum gives intervals within a few percent
MOST_TERMS_WITH_INTERVAL = 300
ROUGH = 0.1  # times terms over rows: far less than a sample's optimum is off by anyway
HIDDEN = 5e-9  # of the cost: the most that far-out parts may hide
LOWEST_TOLERANCE = 1e-24
WORTH_SAVING = 200_000  # nanoseconds for a pass with its Hessian
SINGLE_TERMS = 12  # With fewer, or at degree 1, rounding the variables takes as long as it saves.
# From this degree on, a few far-out parts make the cost anything but quadratic.
STEEP_DEGREE = 5
TAME_DEGREE = 3  # Up to here, a sample's Hessian is a fair guide for a step or two.
STEEP_ROWS = 300  # for each term; with fewer, thinned steps on all the rows are as quick as corrections
CORRECTIONS = 4
CORRECTION_STEPS = 15


def solve(objective: Objective, progress: Progress = unreported, tolerance: float | None = None) -> Fit:
    """The tuned path: solve a sample first, so that all the rows take only a few passes."""
    rows, size, degree = objective.parts.counts.rows, objective.terms.size, objective.terms.degree
    zeros = np.zeros(size)
    close = CLOSE if tolerance is None and _has_intervals(objective) else 0
    wanted = max(1200, 12 * size, min(rows // 10, 300 * size * degree, 2**24 // size))
    if wanted > rows // 3 or (sample := objective.on_sample(wanted)).parts.counts.rows > rows // 2:
        whole = _quickest(objective, None).with_cached_terms()
        polishes = objective.lambda_ and not whole.thinned
        tolerance = tolerance or min(_tolerance(objective), POLISHED if polishes else OPTIMUM)
        return newton(whole, zeros, None, tolerance, progress, close=close)
    tolerance = tolerance or _tolerance(objective)
    pilot = solve(sample, tolerance=ROUGH * size / wanted)
    whole = _quickest(objective, pilot).with_cached_terms()
    steep = degree >= STEEP_DEGREE and (rows > STEEP_ROWS * size or not whole.thinned)
    # A sample's optimum is about terms / (2·rows) too high. A Hessian from there may not serve the intervals.
    too_soon = degree <= TAME_DEGREE and 0 < close * pilot.sums.cost < size / (2 * wanted)
    sums = whole.at(pilot.coefficients, hessian=not (steep or too_soon))
    start = Fit(pilot.coefficients, sums, 0, False, pilot.curvature)
    if not (pilot.converged and start.sums.cost < math.log(2)):  # A separable sample is worse than none.
        return newton(whole, zeros, None, tolerance, progress, close=close)
    if steep:
        start = _corrected(
            whole, _quickest(sample, pilot).with_cached_terms(), pilot, start, max(tolerance, CONVERGED)
        )
    fit = newton(whole, start, start.curvature, tolerance, progress, close=close)
    return replace(fit, iterations=start.iterations + fit.iterations)


def _tolerance(objective: Objective) -> float:
    """A far-out part's curvature hides what the others have to gain: a step then gains only their gradient
    over its largest term. Under a penalty, a gain of G leaves a gradient of at least √(2·G·penalty).

    At lambda 0, going further would blur the sign of separation that `separated` looks for.
    """
    if not objective.lambda_:
        return OPTIMUM
    gradient = math.sqrt(2 * HIDDEN * objective.lambda_ / objective.parts.counts.weight)
    return min(OPTIMUM, max(LOWEST_TOLERANCE, gradient / objective.outlying))


def finished(objective: Objective, fit: Fit) -> Fit:
    """At lambda 0, once the classes are known not to be separated: go on as far as rounding allows."""
    further = newton(objective.with_cached_terms(), fit.coefficients, tolerance=LOWEST_TOLERANCE)
    return replace(further, iterations=fit.iterations + further.iterations)


def _quickest(objective: Objective, known: Fit | None) -> Objective:
    """The objective with the savings that pay. A `known` fit may show that single precision would not do."""
    if objective.has_walls or objective.nanoseconds(True) < WORTH_SAVING:
        return objective
    blurred = known and known.curvature and not known.curvature.suits_single
    single = objective.terms.degree > 1 and objective.terms.size > SINGLE_TERMS and not blurred
    return replace(objective, thinned=True, single=single)


def _corrected(whole: Objective, sample: Objective, local: Fit, fit: Fit, tolerance: float) -> Fit:
    """Tilt the sample's cost until its gradient is that of all the rows, and minimise that.

    The sample holds the far-out parts, so the many short steps that they force are cheap there.
    `local` and `fit` are at one point, on the sample and on all the rows.
    """
    tilt = np.zeros(whole.terms.size)
    for _ in range(CORRECTIONS):
        point, curvature = fit.coefficients, factored_hessian_at(sample, local)
        gain = curvature.decrement(fit.sums.gradient)
        if not gain < fit.sums.cost:  # The sample lacks something, such as a rare category.
            return replace(fit, sums=whole.at(point, hessian=True))
        if gain < tolerance:
            return replace(fit, curvature=curvature)
        more = fit.sums.gradient - local.sums.gradient
        tilted = replace(
            local.sums, cost=local.sums.cost + float(more @ point), gradient=fit.sums.gradient, hessian=None
        )
        sample = replace(sample, tilt=(tilt := tilt + more))
        local = newton(sample, Fit(point, tilted, 0, False), curvature, gain / 50, max_steps=CORRECTION_STEPS)
        if not (sums := whole.at(local.coefficients)).cost < fit.sums.cost:
            return replace(fit, curvature=curvature)
        fit = Fit(local.coefficients, sums, fit.iterations + 1, False, local.curvature)
    return fit


def _has_intervals(objective: Objective) -> bool:
    return len(objective.terms.terms) <= MOST_TERMS_WITH_INTERVAL


def final_hessian(objective: Objective, fit: Fit) -> FactoredHessian | None:
    """For intervals: the solver's last curvature if it was taken close to the optimum, or else a new one."""
    if not _has_intervals(objective):
        return None
    if fit.curvature and fit.drift < CLOSE * fit.sums.cost:
        return fit.curvature
    return factored_hessian_at(_quickest(objective, fit), fit)


def tnc(objective: Objective, progress: Progress = unreported) -> Fit:
    """SciPy's truncated Newton method, restarted when it gives up early."""
    from scipy.optimize import minimize

    objective = objective.with_cached_terms()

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
    objective, point = objective.with_cached_terms(), start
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
    gain = FactoredHessian(sums.hessian).decrement(sums.gradient)
    return Fit(point, sums, iterations, gain < CONVERGED)


final_curvature = final_hessian
