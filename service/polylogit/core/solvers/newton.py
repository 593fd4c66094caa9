"""Newton's method with a line search, carried on by L-BFGS wherever a Hessian costs more than it saves.

Each step goes along −H⁻¹g. The Newton decrement, taken here as g'H⁻¹g / 2, estimates how much cost is left
to gain, and all tolerances are on it. See Nocedal and Wright, Numerical Optimization (2006).
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

from polylogit.core.arrays import Vector
from polylogit.core.objective.derivatives import Sums
from polylogit.core.objective.objective import Objective
from polylogit.core.solvers.hessian import FactoredHessian
from polylogit.core.solvers.lbfgs import LBFGS
from polylogit.core.solvers.line_search import line_search

Progress = Callable[[float], None]

OPTIMUM = 1e-11
CONVERGED = 1e-9  # where rounding stops a solver short of its tolerance, this still counts
MAX_STEPS = 500
SLOW = 0.3  # A step that leaves more than this share of the decrement may call for a new Hessian.
# A step cut to less than this, or this many steps, suggest that an objective's approximations mislead.
SHORT_STEP, APPROXIMATE_STEPS = 0.05, 40
# Steps that gain next to nothing are rounding; but past a high-leverage row, there may be more to gain.
PLATEAU_STEPS = 15


@dataclass(frozen=True, slots=True)
class Fit:
    """Where a solver stopped, and whether that is the optimum.

    `preconditioner` is the last Hessian that it used, and the cost has since fallen by `drift`.
    """

    coefficients: Vector
    sums: Sums
    iterations: int = 0
    converged: bool = False
    preconditioner: FactoredHessian | None = None
    drift: float = math.inf


def unreported(fraction: float) -> None:
    """Progress that nobody watches."""


def factored_hessian_at(objective: Objective, fit: Fit) -> FactoredHessian:
    if fit.preconditioner and fit.sums.hessian is not None:  # The solver has factored that very Hessian.
        return fit.preconditioner
    return FactoredHessian(objective.hessian(fit.coefficients, fit.sums))


def newton(
    objective: Objective,
    start: Vector | Fit,
    preconditioner: FactoredHessian | None = None,
    tolerance: float = OPTIMUM,
    progress: Progress = unreported,
    max_steps: int = MAX_STEPS,
    close: float = 0.0,
) -> Fit:
    """Minimise `objective`. At a tolerance of CONVERGED or less, the last pass is in double precision.

    `preconditioner` stands in for the first Hessian. A `start` that is a fit on this objective saves a pass.
    `close` asks for a Hessian from within that share of the optimum's cost, while it can still save steps.
    """
    if not isinstance(start, Fit):
        start = Fit(start, objective.at(start, preconditioner is None or objective.hessian_passes == 0))
    elif preconditioner is None and start.sums.hessian is None:
        start = Fit(start.coefficients, objective.at(start.coefficients, hessian=True))
    solver = _Newton(objective, start, preconditioner, tolerance)
    while True:
        direction = solver.find_direction()
        done = solver.has_converged() or solver.steps == max_steps
        if solver.repeat_doubtful_pass(done):
            continue
        if done:
            return solver.fit(-OPTIMUM < solver.decrement < max(tolerance, CONVERGED))
        progress(min(1.0, max(0.0, math.log(solver.decrement) / math.log(min(tolerance, OPTIMUM)))))
        if not solver.take_step(direction, solver.wants_hessian(close)):
            return solver.fit(solver.decrement < CONVERGED)


class _Newton:
    """The solver's state. `here` holds the sums at `point`."""

    def __init__(
        self, objective: Objective, start: Fit, preconditioner: FactoredHessian | None, tolerance: float
    ) -> None:
        self.objective, self.point, self.here = objective, start.coefficients, start.sums
        self.tolerance, self.strict = tolerance, tolerance <= CONVERGED
        self.hessian_passes, self.high_leverage = objective.hessian_passes, objective.high_leverage
        self.steps = self.stalls = 0
        self.decrement = self.last_decrement = math.inf
        if preconditioner:
            self.lbfgs = LBFGS(preconditioner, math.inf)

    def find_direction(self) -> Vector:
        if self.here.hessian is not None:
            self.lbfgs = LBFGS(FactoredHessian(self.here.hessian), self.here.cost)
        direction = self.lbfgs.direction(self.here.gradient)
        self.last_decrement, self.decrement = self.decrement, -float(self.here.gradient.dot(direction)) / 2
        stalled = self.last_decrement / 2 < self.decrement < OPTIMUM
        self.stalls = self.stalls + stalled if self.decrement < CONVERGED else 0
        return direction

    def has_converged(self) -> bool:
        """Or has gone as far as rounding allows."""
        plateau = self.decrement < OPTIMUM and self.stalls > PLATEAU_STEPS
        return self.decrement < self.tolerance or plateau or not math.isfinite(self.decrement)

    def repeat_doubtful_pass(self, done: bool) -> bool:
        """Make the last pass again in double precision, if it cannot be trusted; and say whether it was."""
        here, final = self.here, done and self.strict
        ill_conditioned = here.single and not (
            self.lbfgs.preconditioner.suits_single and math.isfinite(self.decrement)
        )
        # An old Hessian may hold the curvature of a high-leverage row that has since lost it.
        stale = final and self.high_leverage and here.hessian is None
        if not (ill_conditioned or stale or (final and here.single)):
            return False
        self.objective = self.objective.in_double()
        self.here, self.decrement = self.objective.at(self.point, ill_conditioned or stale), math.inf
        return True

    def wants_hessian(self, close: float) -> bool:
        """Whether one is cheap, or progress is slow and has cost as much as one, or `close` is reached."""
        ahead, cost = self._steps_ahead(), self.here.cost
        slow = self.decrement > SLOW * self.last_decrement and ahead >= 1
        worth_it = min(self.lbfgs.age + 2, 2 * ahead) > self.hessian_passes
        due = 5 * self.decrement < close * cost < self.lbfgs.cost - cost + self.decrement
        return self.hessian_passes == 0 or (slow and worth_it) or due

    def take_step(self, direction: Vector, hessian: bool) -> bool:
        """Search along `direction`. False if the cost cannot be lowered, even with an exact Hessian."""
        if self.strict and self._steps_ahead() < 1:  # The last pass must be in double precision anyway.
            self.objective = self.objective.in_double()
        step = line_search(self.objective, self.point, self.here, direction, hessian)
        self.steps += 1
        fresh = self.lbfgs.age == 0 and self.objective.correction is None
        misled = step is None or (fresh and step.length < SHORT_STEP) or self.steps == APPROXIMATE_STEPS
        if step:
            self.lbfgs.update(step.length * direction, step.sums.gradient - self.here.gradient)
            self.point, self.here = self.point + step.length * direction, step.sums
            self.high_leverage |= step.length < 1
        if misled and (self.objective.single or self.objective.subsampled):
            self.objective = replace(self.objective.in_double(), subsampled=False).with_cached_terms()
            self.hessian_passes = self.objective.hessian_passes
        elif step or self.here.hessian is not None:
            return step is not None
        self.here = self.objective.at(self.point, hessian=True)
        return True

    def fit(self, converged: bool) -> Fit:
        drift = self.lbfgs.cost - self.here.cost
        return Fit(self.point, self.here, self.steps, converged, self.lbfgs.preconditioner, drift)

    def _steps_ahead(self) -> float:
        """At the present pace. Under 1, the next step is likely the last."""
        if not self.decrement < self.last_decrement < math.inf:
            return math.inf
        return math.log(self.tolerance / self.decrement) / math.log(self.decrement / self.last_decrement)
