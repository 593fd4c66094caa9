"""L-BFGS around a real Hessian: the steps since it was taken show how the curvature has changed."""

from collections import deque

from polylogit.core.arrays import Vector
from polylogit.core.solvers.hessian import FactoredHessian

MEMORY = 31


class QuasiNewton:
    """`cost` is that of the point where the Hessian was taken, and `age` counts the steps since."""

    def __init__(self, curvature: FactoredHessian, cost: float) -> None:
        self.curvature, self.cost, self.age = curvature, cost, 0
        self._steps: deque[tuple[Vector, Vector, float]] = deque(maxlen=MEMORY)

    def learn(self, moved: Vector, turned: Vector) -> None:
        """From a step, and the change in the gradient over it."""
        self.age += 1
        if (bend := moved.dot(turned)) > 0:
            self._steps.append((moved, turned, bend))

    def direction(self, gradient: Vector) -> Vector:
        direction, shares = -gradient, []
        for moved, turned, bend in reversed(self._steps):
            shares.append(moved.dot(direction) / bend)
            direction -= shares[-1] * turned
        direction = self.curvature.solve(direction)
        for (moved, turned, bend), share in zip(self._steps, reversed(shares), strict=True):
            direction += (share - turned.dot(direction) / bend) * moved
        return direction
