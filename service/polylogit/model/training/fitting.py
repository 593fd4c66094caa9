"""Running the solver that was asked for, and refusing a fit that cannot be trusted."""

import math

import numpy as np

from polylogit.core.arrays import Vector
from polylogit.core.decision.envelope import ALL_PARTS, Envelope
from polylogit.core.features.terms import padded
from polylogit.core.objective.objective import Objective
from polylogit.core.solvers.classic import gradient_descent, tnc
from polylogit.core.solvers.newton import Fit, Progress
from polylogit.core.solvers.separation import separated
from polylogit.core.solvers.solve import finished, solve
from polylogit.errors import InvalidInput, UntrustedFit
from polylogit.schemas.options import TrainOptions

MOST_DROWNED = 1e8


def run_solver(objective: Objective, options: TrainOptions, progress: Progress) -> Fit:
    if options.solver == "gradient_descent":
        start = _start(objective, options)
        return gradient_descent(objective, start, options.learning_rate, options.iterations, progress)
    return (tnc if options.solver == "tnc" else solve)(objective, progress)


def check_digits(objective: Objective, envelope: Envelope) -> None:
    """Unscaled, a term of scores far from zero varies only in digits that rounding takes. A solver cannot
    see that it has missed such a term, and would call its fit converged.
    """
    low, high = envelope.low[ALL_PARTS], envelope.high[ALL_PARTS]
    middle, half_range = (high + low) / 2, (high - low) / 2
    offsets = np.fmax(1, np.abs(middle) / np.where(half_range > 0, half_range, np.inf))
    factors = padded(objective.terms.terms)
    by_variable = np.pad(offsets, (1, factors.max()), constant_values=1)  # the constant, and indicators
    drowned = float(by_variable[factors].prod(0).max())
    # The weights that would bring the term out are about this large, so a penalty may rule it out anyway.
    weights = drowned / np.abs(middle).max()
    if drowned > MOST_DROWNED and objective.lambda_ * weights * weights < 1e7 * objective.parts.counts.weight:
        raise UntrustedFit(
            "The fit did not converge: these scores vary too little beside their distance from zero for "
            'double precision; use scaling "standard".'
        )


def trusted_fit(objective: Objective, options: TrainOptions, progress: Progress) -> Fit:
    fit = run_solver(objective, options, progress)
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
