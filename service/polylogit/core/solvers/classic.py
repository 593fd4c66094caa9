"""The two solvers that can be asked for by name: truncated Newton, and gradient descent."""

import numpy as np

from polylogit.core.arrays import Vector
from polylogit.core.objective.objective import Objective
from polylogit.core.solvers.hessian import FactoredHessian
from polylogit.core.solvers.newton import CONVERGED, Fit, Progress

RESTARTS = 5


def tnc(objective: Objective, progress: Progress) -> Fit:
    """SciPy's truncated Newton method (Nash, 1984), restarted when it gives up early."""
    from scipy.optimize import minimize

    objective = objective.with_cached_terms()

    def cost_and_gradient(coefficients: Vector) -> tuple[float, Vector]:
        sums = objective.at(coefficients)
        return sums.cost, sums.gradient

    point, iterations = np.zeros(objective.terms.size), 0
    for restart in range(RESTARTS):
        progress(restart / RESTARTS)
        options = {"maxfun": 5000, "ftol": 0.0, "xtol": 0.0, "gtol": 1e-10}
        result = minimize(cost_and_gradient, point, jac=True, method="TNC", options=options)  # type: ignore[call-overload]
        point, iterations = result.x, iterations + result.nit
        fit = _fit_at(objective, point, iterations)
        if fit.converged:
            break
    return fit


def gradient_descent(objective: Objective, start: Vector, rate: float, steps: int, progress: Progress) -> Fit:
    """Exactly `steps` times, w ← w − rate·gradient."""
    objective, point = objective.with_cached_terms(), start
    for step in range(steps):
        progress(step / steps)
        point = point - rate * objective.at(point).gradient
        if not np.isfinite(point[0]):
            break
    return _fit_at(objective, point, steps)


def _fit_at(objective: Objective, point: Vector, iterations: int) -> Fit:
    """Converged only if a Newton step from it would gain next to nothing."""
    sums = objective.at(point, hessian=True)
    decrement = FactoredHessian(objective.hessian(point, sums)).decrement(sums.gradient)
    return Fit(point, sums, iterations, decrement < CONVERGED)
