"""The default solver: Newton's method, warm-started from a sample so that all the rows take few passes."""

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
HIDDEN = 5e-9  # of the cost: the most that high-leverage rows may hide
LOWEST_TOLERANCE = 1e-24
# From this degree on, a few high-leverage rows make the cost anything but quadratic. So they do at a lower
# degree, where long tails give terms as large as normal scores do at degree 5.
STEEP_DEGREE, STEEP_TERM = 5, 5000
TAME_DEGREE = 3  # Up to here, a sample's Hessian is a fair preconditioner for a step or two.
STEEP_ROWS = 300  # for each term; with fewer, steps on all the rows are as quick as gradient corrections
CORRECTIONS, CORRECTION_STEPS = 4, 15


def solve(objective: Objective, progress: Progress = unreported, tolerance: float | None = None) -> Fit:
    rows, size, degree = objective.parts.counts.rows, objective.terms.size, objective.terms.degree
    close = CLOSE if tolerance is None and size - 1 <= MOST_TERMS_WITH_INTERVAL else 0
    wanted = max(1200, 12 * size, min(rows // 10, 300 * size * degree, 2**24 // size))
    sample = objective.on_sample(wanted) if wanted <= rows // 3 else objective
    if sample.parts.counts.rows > rows // 2:
        whole = _approximated(objective, None).with_cached_terms()
        polishes = objective.lambda_ and not whole.subsampled
        tolerance = tolerance or min(_tolerance(objective), POLISHED if polishes else OPTIMUM)
        return newton(whole, np.zeros(size), None, tolerance, progress, close=close)
    tolerance = tolerance or _tolerance(objective)
    warm = solve(sample, tolerance=ROUGH * size / wanted)
    whole = _approximated(objective, warm).with_cached_terms()
    far_out = degree >= STEEP_DEGREE or (degree > 1 and objective.largest_term > STEEP_TERM)
    steep = far_out and (rows > STEEP_ROWS * size or not whole.subsampled)
    # A sample's optimum is about terms / (2·rows) too high. A Hessian from there may not serve the intervals.
    too_soon = degree <= TAME_DEGREE and 0 < close * warm.sums.cost < size / (2 * wanted)
    sums = whole.at(warm.coefficients, hessian=not (steep or too_soon))
    if not (warm.converged and sums.cost < math.log(2)):  # A separable sample is worse than none.
        return newton(whole, np.zeros(size), None, tolerance, progress, close=close)
    start = Fit(warm.coefficients, sums, preconditioner=warm.preconditioner)
    if steep:
        sample = _approximated(sample, warm).with_cached_terms()
        start = _gradient_corrected(whole, sample, warm, start, max(tolerance, CONVERGED))
    fit = newton(whole, start, start.preconditioner, tolerance, progress, close=close)
    return replace(fit, iterations=start.iterations + fit.iterations)


def solve_from(
    objective: Objective, start: Vector, progress: Progress, tolerance: float | None = None
) -> Fit:
    """From a `start` that a search has already brought near the optimum."""
    whole = objective.approximated(allow_single=False).with_cached_terms()
    return newton(whole, start, None, tolerance or _tolerance(objective), progress)


def _tolerance(objective: Objective) -> float:
    """A high-leverage row's curvature hides what the others have to gain: a step then gains only their
    gradient over its largest term. Under a penalty, a gain of G leaves a gradient of at least √(2·G·penalty).

    At lambda 0, going further would blur the sign of separation that `separated` looks for.
    """
    if not objective.lambda_:
        return OPTIMUM
    gradient = math.sqrt(2 * HIDDEN * objective.lambda_ / objective.parts.counts.weight)
    return min(OPTIMUM, max(LOWEST_TOLERANCE, gradient / objective.largest_term))


def finished(objective: Objective, fit: Fit) -> Fit:
    """At lambda 0, once the classes are known not to be separated: go on as far as rounding allows."""
    further = newton(objective.with_cached_terms(), fit.coefficients, tolerance=LOWEST_TOLERANCE)
    return replace(further, iterations=fit.iterations + further.iterations)


def _approximated(objective: Objective, known: Fit | None) -> Objective:
    """A `known` fit may show that single precision would not do."""
    return objective.approximated(not (known and known.preconditioner) or known.preconditioner.suits_single)


def _gradient_corrected(whole: Objective, sample: Objective, local: Fit, fit: Fit, tolerance: float) -> Fit:
    """A few rounds of DANE (Shamir, Srebro and Zhang, 2014), with the sample as the one local problem:

        w ← argmin over v of  sample(v) + (∇whole(w) − ∇sample(w))·v

    The sample holds the high-leverage rows, so the many short steps that they force are cheap there.
    `local` and `fit` are at one point, on the sample and on all the rows.
    """
    correction = np.zeros(whole.terms.size)
    for _ in range(CORRECTIONS):
        point, hessian = fit.coefficients, factored_hessian_at(sample, local)
        decrement = hessian.decrement(fit.sums.gradient)
        if not decrement < fit.sums.cost:  # The sample lacks something, such as a rare category.
            return replace(fit, sums=whole.at(point, hessian=True))
        if decrement < tolerance:
            return replace(fit, preconditioner=hessian)
        more = fit.sums.gradient - local.sums.gradient
        correction = correction + more
        sample = replace(sample, correction=correction)
        cost = local.sums.cost + float(more @ point)
        start = Fit(point, replace(local.sums, cost=cost, gradient=fit.sums.gradient, hessian=None))
        local = newton(sample, start, hessian, decrement / 50, max_steps=CORRECTION_STEPS)
        sums = whole.at(local.coefficients)
        if not sums.cost < fit.sums.cost:
            return replace(fit, preconditioner=hessian)
        fit = Fit(local.coefficients, sums, fit.iterations + 1, False, local.preconditioner)
    return fit


def final_hessian(objective: Objective, fit: Fit) -> FactoredHessian | None:
    """For intervals: the solver's last Hessian if it was taken close to the optimum, or else a new one."""
    if len(objective.terms.terms) > MOST_TERMS_WITH_INTERVAL:
        return None
    if fit.preconditioner and fit.drift < CLOSE * fit.sums.cost:
        return fit.preconditioner
    return factored_hessian_at(_approximated(objective, fit), fit)
