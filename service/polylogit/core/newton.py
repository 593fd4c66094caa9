"""Newton's method, with quasi-Newton steps wherever a Hessian would cost more than it saves."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from polylogit.core.arrays import Matrix, Vector
from polylogit.core.curvature import Curvature
from polylogit.core.objective import Objective, Sums

Progress = Callable[[float], None]

# Tolerances are on the cost still to be gained, as the Newton decrement estimates it.
OPTIMUM = 1e-11
CONVERGED = 1e-9  # where rounding stops a solver short of its tolerance, this still counts
MAX_STEPS = 500
MAX_CUTS = 60
MEMORY = 30
ARMIJO = 1e-4


@dataclass(frozen=True, slots=True)
class Fit:
    """Where a solver stopped, and whether that is the optimum."""

    coefficients: Vector
    sums: Sums
    iterations: int
    converged: bool


def unreported(fraction: float) -> None:
    """Progress that nobody watches."""


def hessian_at(objective: Objective, fit: Fit, most_rows: int | None = None) -> Matrix:
    """The Hessian where a fit stopped; from a sample, if it is not at hand and the rows are many."""
    if fit.sums.hessian is not None:
        return fit.sums.hessian
    hessian = (objective.on_sample(most_rows) if most_rows else objective).at(fit.coefficients, True).hessian
    assert hessian is not None
    return hessian


def curvature_at(objective: Objective, fit: Fit, most_rows: int | None = None) -> Curvature:
    return Curvature(hessian_at(objective, fit, most_rows))


def newton(
    objective: Objective,
    start: Vector | Fit,
    curvature: Curvature | None = None,
    tolerance: float = OPTIMUM,
    progress: Progress = unreported,
    max_steps: int = MAX_STEPS,
) -> Fit:
    """L-BFGS updates carry a Hessian along, until the passes since it have cost as much as a new one.

    `curvature` stands in for the first Hessian. A `start` that is a fit on this objective saves a pass,
    and is taken to be close enough for that Hessian to serve longer.
    """
    patience = _patience(objective)
    if isinstance(start, Fit):
        point, here, patience = start.coefficients, start.sums, max(4, 2 * patience)
    else:
        point, here = start, objective.at(start, hessian=curvature is None or patience < 2)
    history: list[tuple[Vector, Vector]] = []
    steps, age, gain = 0, 0, math.inf
    while True:
        if here.hessian is not None:
            curvature, history, age = Curvature(here.hessian), [], 0
        assert curvature is not None
        direction = _direction(here.gradient, curvature, history)
        gain, last_gain = -float(here.gradient @ direction) / 2, gain
        stalled = last_gain / 2 < gain < OPTIMUM
        if gain < tolerance or stalled or not math.isfinite(gain) or steps == max_steps:
            return Fit(point, here, steps, -OPTIMUM < gain < max(tolerance, CONVERGED))
        progress(min(1.0, max(0.0, math.log(gain) / math.log(min(tolerance, OPTIMUM)))))
        steps, age = steps + 1, age + 1
        falling = gain < last_gain < math.inf
        steps_ahead = math.log(tolerance / gain) / math.log(gain / last_gain) if falling else math.inf
        refresh = patience < 2 or min(age + 1, 2 * steps_ahead) > patience
        if found := _line_search(objective, point, here, direction, refresh):
            moved, turned = found[0] - point, found[1].gradient - here.gradient
            if moved @ turned > 0:
                history = [*history[-MEMORY:], (moved, turned)]
            point, here = found
        elif here.hessian is None:
            here = objective.at(point, hessian=True)
        else:
            return Fit(point, here, steps, gain < CONVERGED)


def _patience(objective: Objective) -> float:
    """How many passes for the gradient, with Python's share of each, cost as much as a Hessian."""
    gradient, factoring = objective.nanoseconds(False), objective.terms.size**3 / 90
    return (objective.nanoseconds(True) - gradient + factoring) / (gradient + 40_000)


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
    """Shorten the step until it lowers the cost enough, by Armijo's rule."""
    slope, length = float(here.gradient @ direction), 1.0
    for _ in range(MAX_CUTS):
        trial = point + length * direction
        there = objective.at(trial, hessian)
        if there.cost <= here.cost + ARMIJO * length * slope + 1e-15 * abs(here.cost):
            return trial, there
        # To the lowest point of the parabola through what is known, within reason.
        length *= min(0.5, max(0.1, -length * slope / (2 * (there.cost - here.cost - length * slope))))
    return None
