"""Newton's method, with quasi-Newton steps wherever a Hessian would cost more than it saves."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

from polylogit.core.arrays import Matrix, Vector
from polylogit.core.objective.derivatives import Sums
from polylogit.core.objective.objective import Objective
from polylogit.core.solvers.hessian import FactoredHessian
from polylogit.core.solvers.lbfgs import QuasiNewton
from polylogit.core.solvers.line_search import line_search

Progress = Callable[[float], None]

# Tolerances are on the cost still to be gained, as the Newton decrement estimates it.
OPTIMUM = 1e-11
CONVERGED = 1e-9  # where rounding stops a solver short of its tolerance, this still counts
MAX_STEPS = 500
SLOW = 0.2  # A step that leaves more than this share of the gain may call for a new Hessian.
NEARLY = 30  # times the tolerance: from here, one more step usually does
# A step cut to less than this, or this many steps, suggest that an objective's savings mislead.
SHORT_STEP, SAVING_STEPS = 0.3, 18
# Steps that gain next to nothing are rounding; but past a far-out part, there may be more to gain.
PLATEAU_STEPS = 15
CHEAP_PASS = 400_000  # nanoseconds


@dataclass(frozen=True, slots=True)
class Fit:
    """Where a solver stopped, and whether that is the optimum.

    `curvature` is the last that it used, and `drift` is how far the cost has fallen since that was taken.
    """

    coefficients: Vector
    sums: Sums
    iterations: int
    converged: bool
    curvature: FactoredHessian | None = None
    drift: float = math.inf


def unreported(fraction: float) -> None:
    """Progress that nobody watches."""


def hessian_at(objective: Objective, fit: Fit) -> Matrix:
    """The Hessian where a fit stopped."""
    hessian = objective.at(fit.coefficients, True).hessian if fit.sums.hessian is None else fit.sums.hessian
    assert hessian is not None
    return hessian


def factored_hessian_at(objective: Objective, fit: Fit) -> FactoredHessian:
    if fit.curvature and fit.sums.hessian is not None:  # The solver has factored that very Hessian.
        return fit.curvature
    return FactoredHessian(hessian_at(objective, fit))


def newton(
    objective: Objective,
    start: Vector | Fit,
    curvature: FactoredHessian | None = None,
    tolerance: float = OPTIMUM,
    progress: Progress = unreported,
    max_steps: int = MAX_STEPS,
    close: float = 0.0,
) -> Fit:
    """L-BFGS updates carry a Hessian along, until progress is slow and has cost as much as a new one.

    `curvature` stands in for the first Hessian. A `start` that is a fit on this objective saves a pass.
    `close` asks for a Hessian from within that share of the optimum's cost, while it can still save steps.
    At a tolerance of CONVERGED or less, the last pass is always in double precision.
    """
    patience, strict, walled = _patience(objective), tolerance <= CONVERGED, objective.has_walls
    if isinstance(start, Fit):
        point, here = start.coefficients, start.sums
    else:
        point, here = start, objective.at(start, hessian=curvature is None or patience == 0)
    guide = QuasiNewton(curvature, math.inf) if curvature else None
    steps, stalls, gain = 0, 0, math.inf
    while True:
        if here.hessian is not None:
            guide = QuasiNewton(FactoredHessian(here.hessian), here.cost)
        assert guide is not None
        direction = guide.direction(here.gradient)
        gain, last_gain = -float(here.gradient.dot(direction)) / 2, gain

        # Stop here, unless this pass is not to be trusted and must be made again.
        stalls = stalls + (last_gain / 2 < gain < OPTIMUM) if gain < CONVERGED else 0
        stalled = gain < OPTIMUM and stalls > PLATEAU_STEPS
        done = gain < tolerance or stalled or not math.isfinite(gain) or steps == max_steps
        blurred = here.single and not (guide.curvature.suits_single and math.isfinite(gain))
        stale = done and strict and walled and here.hessian is None  # It may hold a wall that is gone.
        if blurred or stale or (done and strict and here.single):
            objective = objective.in_double()
            here, gain = objective.at(point, hessian=blurred or stale), math.inf
            continue
        if done:
            converged = -OPTIMUM < gain < max(tolerance, CONVERGED)
            return Fit(point, here, steps, converged, guide.curvature, guide.cost - here.cost)

        # Choose what the next pass computes.
        progress(min(1.0, max(0.0, math.log(gain) / math.log(min(tolerance, OPTIMUM)))))
        ahead = _steps_ahead(gain, last_gain, tolerance)
        slow = gain > SLOW * last_gain and ahead >= 1 and min(guide.age + 2, 2 * ahead) > patience
        due = 5 * gain < close * here.cost < guide.cost - here.cost + gain
        if objective.single and strict and ahead < 1:
            objective = objective.in_double()

        # The curvature is greatest at zero, so the more there is to gain, the shorter a first step falls.
        length = 1 + 5 * gain if steps == 0 and patience == 0 and not point.any() else 1.0
        step = line_search(objective, point, here, direction, length, slow or due or patience == 0)
        steps += 1
        misled = not step or (guide.age == 0 and step.length < SHORT_STEP and objective.tilt is None)
        if step:
            guide.learn(moved := step.length * direction, step.sums.gradient - here.gradient)
            point, here, walled = point + moved, step.sums, walled or step.length < 1
        if (objective.single or objective.thinned) and (misled or steps == SAVING_STEPS):
            objective = replace(objective.in_double(), thinned=False).with_cached_terms()
            here, patience = objective.at(point, hessian=True), _patience(objective)
        elif not step and here.hessian is None:
            here = objective.at(point, hessian=True)
        elif not step:
            return Fit(point, here, steps, gain < CONVERGED, guide.curvature, 0.0)


def _steps_ahead(gain: float, last_gain: float, tolerance: float) -> float:
    """At the present pace. Under 1, the next step is likely the last."""
    if gain < NEARLY * tolerance:
        return 0
    return (
        math.log(tolerance / gain) / math.log(gain / last_gain) if gain < last_gain < math.inf else math.inf
    )


def _patience(objective: Objective) -> float:
    """How many passes for the gradient, with Python's share of each, cost as much as a Hessian.

    It is 0 if a whole Hessian is so cheap that it pays at every step.
    """
    gradient, factoring = objective.nanoseconds(False), objective.terms.size**3 / 90
    passes = (objective.nanoseconds(True) - gradient + factoring) / (gradient + 40_000)
    cheap = passes < 2 and objective.hessian_share == 1 and objective.nanoseconds(True) < CHEAP_PASS
    return 0 if cheap else passes
