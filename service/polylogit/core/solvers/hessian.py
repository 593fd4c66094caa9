"""A factored Hessian: Newton steps, leverages and variances all come from it."""

from functools import cached_property

import numpy as np
from scipy.linalg import lapack

from polylogit.core.arrays import Matrix, Vector

# Shares added to the diagonal, the least first, so that duplicate or collinear terms still factor.
DAMPINGS = (1e-14, 1e-12, 1e-10, 1e-7, 1e-3)
# Single precision blurs a Hessian of unit diagonal by about 1e-6, and underflows near 1e-38.
LEAST_SINGLE_EIGENVALUE = 1e-5
LEAST_SINGLE_DIAGONAL = 1e-25


class FactoredHessian:
    """The Cholesky factor of H. Its accuracy does not depend on the terms' units (van der Sluis, 1969)."""

    def __init__(self, hessian: Matrix) -> None:
        self._diagonal = hessian.diagonal().copy()  # A view would keep the whole Hessian.
        positive = np.where(self._diagonal > 0, self._diagonal, 1.0)
        for damping in DAMPINGS:
            damped = hessian.copy()
            damped.ravel()[:: len(damped) + 1] = positive * (1 + damping)
            self._root, failed = lapack.dpotrf(damped.T, lower=1, overwrite_a=1)
            if not failed:
                break

    @cached_property
    def suits_single(self) -> bool:
        """Whether single precision sees every direction. LAPACK bounds the least eigenvalue."""
        if not self._diagonal.min() > LEAST_SINGLE_DIAGONAL:
            return False
        unit = self._root / np.sqrt(self._diagonal)[:, None]
        return bool(lapack.dpocon(unit, 1.0, uplo="L")[0] > LEAST_SINGLE_EIGENVALUE)

    def solve(self, gradient: Vector) -> Vector:
        """H⁻¹ gradient."""
        solved: Vector = lapack.dpotrs(self._root, gradient, lower=1)[0]
        return solved

    def decrement(self, gradient: Vector) -> float:
        """How much a Newton step would lower the cost: g'H⁻¹g / 2."""
        return float(gradient @ self.solve(gradient)) / 2

    def inverse_root(self) -> Matrix:
        """The lower triangular R with R'R = H⁻¹."""
        root: Matrix = lapack.dtrtri(self._root, lower=1)[0]
        return root
