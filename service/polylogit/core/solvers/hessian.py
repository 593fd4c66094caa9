"""A factored Hessian: Newton steps, leverages and variances all come from it."""

from functools import cached_property

import numpy as np
from scipy.linalg import lapack

from polylogit.core.arrays import Matrix, Vector

# Added to the unit diagonal, the least first, so that duplicate or collinear terms still factor.
DAMPINGS = (1e-14, 1e-12, 1e-10, 1e-7, 1e-3)
# Single precision blurs the unit Hessian by about 1e-6, and underflows near 1e-38.
LEAST_SINGLE_EIGENVALUE = 1e-5
LEAST_SINGLE_DIAGONAL = 1e-25


class FactoredHessian:
    """The Cholesky factor L of D·H·D, where D scales H to a unit diagonal so that units do not matter."""

    def __init__(self, hessian: Matrix) -> None:
        self._diagonal = diagonal = hessian.diagonal().copy()  # A view would keep the whole Hessian.
        self._scale = np.where(diagonal > 0, diagonal, 1.0) ** -0.5
        unit = hessian * self._scale * self._scale[:, None]
        for damping in DAMPINGS:
            unit.ravel()[:: len(unit) + 1] = 1 + damping
            self._root, failed = lapack.dpotrf(unit.T, lower=1)
            if not failed:
                break

    @cached_property
    def suits_single(self) -> bool:
        """Whether single precision sees every direction. LAPACK bounds the least eigenvalue."""
        least = lapack.dpocon(self._root, 1.0, uplo="L")[0]
        return bool(least > LEAST_SINGLE_EIGENVALUE and self._diagonal.min() > LEAST_SINGLE_DIAGONAL)

    def solve(self, gradient: Vector) -> Vector:
        """H⁻¹ gradient."""
        solved: Vector = lapack.dpotrs(self._root, gradient * self._scale, lower=1)[0] * self._scale
        return solved

    def decrement(self, gradient: Vector) -> float:
        """How much a Newton step would lower the cost: g'H⁻¹g / 2."""
        return float(gradient @ self.solve(gradient)) / 2

    def inverse_root(self) -> Matrix:
        """The lower triangular R with R'R = H⁻¹."""
        root: Matrix = lapack.dtrtri(self._root, lower=1)[0] * self._scale
        return root
