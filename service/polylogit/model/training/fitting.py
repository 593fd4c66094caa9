"""Running the solver that was asked for, and refusing a fit that cannot be trusted."""

import math
from dataclasses import dataclass, replace

import numpy as np

from polylogit.core.arrays import Matrix, Vector
from polylogit.core.dataset import Dataset
from polylogit.core.features.polynomial import Polynomial
from polylogit.core.objective.objective import Objective
from polylogit.core.solvers.classic import gradient_descent, tnc
from polylogit.core.solvers.hessian import FactoredHessian
from polylogit.core.solvers.newton import Fit, Progress
from polylogit.core.solvers.separation import separated
from polylogit.core.solvers.solve import final_hessian, finished, solve, solve_from
from polylogit.errors import InvalidInput, UntrustedFit
from polylogit.model.training.choosing.setting import Setting
from polylogit.schemas.options import TrainOptions

MOST_DROWNED = 1e8


@dataclass(frozen=True)
class Fitted:
    """The model, and each member's fit. `cost` and `accuracy` are on the rows that were fitted.

    A member with too many terms to have intervals has no Hessian.
    """

    polynomial: Polynomial
    fits: list[Fit]
    hessians: list[FactoredHessian | None]
    cost: float
    accuracy: float

    @property
    def converged(self) -> bool:
        return all(fit.converged for fit in self.fits)


def objectives_of(parts: Dataset, setting: Setting) -> list[Objective]:
    """One for each member, on variables that they share."""
    shared = setting.preprocessor.objective(parts, setting.terms, 0.0)
    return [
        replace(shared, terms=member.terms, lambda_=member.lambda_, penalty_factors=member.penalty_factors)
        for member in setting.members
    ]


def fit_setting(parts: Dataset, setting: Setting, options: TrainOptions, progress: Progress) -> Fitted:
    objectives, fits, hessians = objectives_of(parts, setting), [], []
    if not setting.terms.terms:  # Without a bad part the intercept has no optimum, so it stays as it is.
        constant = setting.rough_polynomial()
        fit = Fit(
            constant.coefficients, objectives[0].at(constant.coefficients, hessian=True), converged=True
        )
        return Fitted(constant, [fit], [final_hessian(objectives[0], fit)], fit.sums.cost, 1 - fit.sums.wrong)
    for objective, member in zip(objectives, setting.members, strict=True):
        if options.scaling == "none" and options.solver != "gradient_descent":
            _check_digits(objective, setting.preprocessor.low, setting.preprocessor.high)
        fits.append(_trusted_fit(objective, options, progress, member.start if setting.piecewise else None))
        hessians.append(final_hessian(objective, fits[-1]))
    polynomial, sums = setting.polynomial([fit.coefficients for fit in fits]), fits[0].sums
    if len(fits) > 1:
        sums = replace(objectives[0], terms=setting.terms, lambda_=0.0, penalty_factors=1.0).at(
            polynomial.coefficients
        )
        for member, fit in zip(setting.members, fits, strict=True):
            penalty = member.lambda_ / 2 * (member.penalty_factors * fit.coefficients[1:] ** 2).sum()
            sums.cost += member.share * penalty / parts.counts.weight
    return Fitted(polynomial, fits, hessians, sums.cost, 1 - sums.wrong)


def covariance_root(setting: Setting, fitted: Fitted, weight: float) -> Matrix | None:
    """The lower triangular R with R'R the covariance of the coefficients, if there is one.

    For a blend that is Σ share·covariance, which bounds the variance however its members go together.
    """
    roots = []
    for member, hessian in zip(setting.members, fitted.hessians, strict=True):
        if hessian is None:
            return None
        roots.append(hessian.inverse_root() * math.sqrt(member.share / weight))
    root = roots[0]
    if setting.piecewise:
        identity = np.eye(setting.terms.size)
        placed = [
            own @ identity[setting.places(member)] for own, member in zip(roots, setting.members, strict=True)
        ]
        root = np.flip(np.linalg.qr(np.flip(np.vstack(placed)), "r"))
    return root if np.isfinite(root).all() else None


def run_solver(
    objective: Objective, options: TrainOptions, progress: Progress, near: Vector | None = None
) -> Fit:
    if options.solver == "gradient_descent":
        start = _start(objective, options)
        return gradient_descent(objective, start, options.learning_rate, options.iterations, progress)
    if options.solver == "auto" and near is not None:
        return solve_from(objective, near, progress)
    return (tnc if options.solver == "tnc" else solve)(objective, progress)


def _check_digits(objective: Objective, low: Vector, high: Vector) -> None:
    """Unscaled, a term of scores far from zero varies only in digits that rounding takes. A solver cannot
    see that it has missed such a term, and would call its fit converged.
    """
    middle, half_range = (high + low) / 2, (high - low) / 2
    offsets = np.fmax(1, np.abs(middle) / np.where(half_range > 0, half_range, np.inf))
    factors = objective.terms.padded
    by_variable = np.pad(offsets, (1, factors.max()), constant_values=1)  # the constant, and indicators
    drowned = float(by_variable[factors].prod(0).max())
    # The weights that would bring the term out are about this large, so a penalty may rule it out anyway.
    weights = drowned / np.abs(middle).max()
    if drowned > MOST_DROWNED and objective.lambda_ * weights * weights < 1e7 * objective.parts.counts.weight:
        raise UntrustedFit(
            "The fit did not converge: these scores vary too little beside their distance from zero for "
            'double precision; use scaling "standard".'
        )


def _trusted_fit(objective: Objective, options: TrainOptions, progress: Progress, near: Vector | None) -> Fit:
    fit = run_solver(objective, options, progress, near)
    rescale = ', or scaling "standard"' if options.scaling == "none" else ""
    finite = math.isfinite(fit.sums.cost) and np.isfinite(fit.coefficients).all()
    descends = options.solver == "gradient_descent"
    if descends and (not finite or _diverged(objective, fit, options)):
        raise UntrustedFit(
            f"Gradient descent diverged: its cost went up; use a smaller learning_rate{rescale}."
        )
    if finite and objective.lambda_ == 0 and separated(objective, fit):
        raise UntrustedFit(
            "The good and bad parts are perfectly separated, wholly or in part (a few far-out parts are "
            "enough), so at lambda 0 the weights grow without end; use a lambda above 0."
        )
    if objective.lambda_ == 0 and fit.converged and not descends:
        fit = finished(objective, fit)
    if not finite or not (fit.converged or descends):
        solver = ', or solver "auto"' if options.solver == "tnc" else ""
        raise UntrustedFit(
            f"The fit did not converge in {fit.iterations:,} iterations; "
            f"use a larger lambda, a lower degree{rescale}{solver}."
        )
    return fit


def _diverged(objective: Objective, fit: Fit, options: TrainOptions) -> bool:
    """Too long a step swings to and fro, so the next point is looked at too."""
    following = fit.coefficients - options.learning_rate * fit.sums.gradient
    worst = max(objective.at(following).cost, fit.sums.cost)
    return fit.iterations > 0 and not worst <= objective.at(_start(objective, options)).cost + 1e-12


def _start(objective: Objective, options: TrainOptions) -> Vector:
    count = objective.terms.size - 1
    weights = [0.0] * count if options.initial_weights is None else options.initial_weights
    if len(weights) != count:
        raise InvalidInput(
            f'"initial_weights" needs one value for each term: {count:,}, not {len(weights):,}.'
        )
    return np.array([options.initial_intercept, *weights])
