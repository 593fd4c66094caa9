"""How far to go along a direction: Nocedal and Wright, Numerical Optimization (2006), chapter 3.

    Armijo:  cost(t) ≤ cost(0) + ARMIJO·t·slope(0)        Wolfe:  slope(t) > WOLFE·slope(0)

The cost hardly feels a high-leverage row until its log-odds change sign, and then shoots up. A step that
stops short of there leaves the next Hessian blind to the row, so after backtracking the search zooms in.
"""

from typing import NamedTuple

from polylogit.core.arrays import Vector
from polylogit.core.objective.derivatives import Sums
from polylogit.core.objective.objective import Objective

MOST_BACKTRACKS = 60
MOST_ZOOMS = 8
ARMIJO = 1e-4
WOLFE = 0.9
SINGLE_NOISE = 1e-7  # what single precision may add to a cost


class Step(NamedTuple):
    length: float
    sums: Sums
    slope: float


def line_search(
    objective: Objective, point: Vector, here: Sums, direction: Vector, hessian: bool
) -> Step | None:
    """The whole step or a part of it that lowers the cost enough, by Armijo's rule; or None."""

    def step(length: float, hessian: bool = False) -> Step:
        sums = objective.at(point + length * direction, hessian)
        return Step(length, sums, float(sums.gradient @ direction))

    def lowers(near: Step, far: Step) -> bool:
        return far.sums.cost <= near.sums.cost + ARMIJO * (far.length - near.length) * start.slope + noise

    start, far = Step(0.0, here, float(here.gradient @ direction)), step(1.0, hessian)
    noise = SINGLE_NOISE if here.single else 1e-15 * abs(here.cost)
    if lowers(start, far):
        return far
    for _ in range(MOST_BACKTRACKS):
        # To the lowest point of the parabola through what is known, within reason.
        share = -far.length * start.slope / (2 * _excess(start, far))
        near = step(far.length * min(0.5, max(0.1, share)))
        if lowers(start, near):
            break
        far = near
    else:
        return None
    for _ in range(MOST_ZOOMS):
        if near.slope > WOLFE * start.slope or not far.slope > near.slope:
            break
        # To where the two tangents meet.
        width = far.length - near.length
        share = 1 - _excess(near, far) / (width * (far.slope - near.slope))
        between = step(near.length + width * min(0.8, max(0.2, share)))
        near, far = (between, far) if lowers(near, between) else (near, between)
    return step(near.length, hessian) if hessian else near


def _excess(near: Step, far: Step) -> float:
    """How far the cost lies above the near tangent."""
    return far.sums.cost - near.sums.cost - (far.length - near.length) * near.slope
