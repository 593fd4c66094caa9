"""L-BFGS, started from a real Hessian: Nocedal and Wright, Numerical Optimization (2006), algorithm 7.4.

Each step s, with the change y in the gradient over it, updates the inverse:

    H⁻¹ ← (I − s·y'/sy) H⁻¹ (I − y·s'/sy) + s·s'/sy,    sy = s'y
"""

from collections import deque

from polylogit.core.arrays import Vector
from polylogit.core.solvers.hessian import FactoredHessian

MEMORY = 31


class LBFGS:
    """`cost` is that of the point where the Hessian was taken, and `age` counts the steps since."""

    def __init__(self, preconditioner: FactoredHessian, cost: float) -> None:
        self.preconditioner, self.cost, self.age = preconditioner, cost, 0
        self._pairs: deque[tuple[Vector, Vector, float]] = deque(maxlen=MEMORY)

    def update(self, s: Vector, y: Vector) -> None:
        self.age += 1
        sy = s.dot(y)
        if sy > 0:
            self._pairs.append((s, y, sy))

    def direction(self, gradient: Vector) -> Vector:
        """−H⁻¹ gradient, by the two-loop recursion."""
        direction, alphas = -gradient, []
        for s, y, sy in reversed(self._pairs):
            alphas.append(s.dot(direction) / sy)
            direction -= alphas[-1] * y
        direction = self.preconditioner.solve(direction)
        for (s, y, sy), alpha in zip(self._pairs, reversed(alphas), strict=True):
            direction += (alpha - y.dot(direction) / sy) * s
        return direction
