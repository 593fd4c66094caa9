"""Training again on the parts of a fold. Whatever looked at the labels is done anew."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from polylogit.core.arrays import Vector
from polylogit.core.dataset import Block, Dataset
from polylogit.core.features.polynomial import Polynomial
from polylogit.core.preprocessing.preprocessor import Preprocessor
from polylogit.core.preprocessing.survey import typical_rows
from polylogit.core.solvers.newton import OPTIMUM, newton, unreported
from polylogit.core.solvers.solve import solve, solve_from
from polylogit.model.training.choosing.auto import preprocessor_for
from polylogit.model.training.choosing.choice import Choice, choose
from polylogit.model.training.choosing.polynomial import polynomial_setting
from polylogit.model.training.choosing.setting import Setting, Task
from polylogit.model.training.fitting import Fitted, objectives_of, run_solver
from polylogit.schemas.options import TrainOptions
from polylogit.tables.training.training_data import TrainingData

# A refit that starts from the full fit is about terms / (8·rows) above its own optimum. To forget the
# held-out parts, it goes on until only this share of terms / rows is left, and less where the cost is low.
FORGOTTEN = 3e-4
CLOSE_ENOUGH = 1e-7  # of the cost, for any other refit


class Refitted(NamedTuple):
    """The polynomial and the preprocessor take the scores of `features` alone."""

    polynomial: Polynomial
    preprocessor: Preprocessor
    features: list[int]


Refit = Callable[[Block], Refitted]


def refitter(data: TrainingData, task: Task, full_fit: Callable[[], tuple[Choice, Fitted]]) -> Refit:
    """`full_fit` gives that of all the rows. It is waited for only where the options fix the map."""
    options = task.options
    full = full_fit() if task.map_given and options.select is None else None

    def refit(block: Block) -> Refitted:
        fold = replace(data, parts=Dataset.of(block))
        if not (full and fold.parts.counts.bad):
            fold, features, _, own, _ = choose(fold, task, unreported)
            return Refitted(_fit(fold, own, options), own.preprocessor, features)
        setting, fitted, features = full[0].setting, full[1], list(range(len(block.scores)))
        preprocessor = preprocessor_for(fold, fold.parts.sample(typical_rows(len(features))), options)
        # The indicators stay as they are, even for a level that these parts lack.
        scaling = replace(preprocessor.scaling, levels=setting.preprocessor.scaling.levels)
        own = polynomial_setting(
            fold, replace(preprocessor, scaling=scaling), [setting.terms], False, options, unreported
        )
        if own.search or options.solver == "gradient_descent":
            return Refitted(_fit(fold, own, options), preprocessor, features)
        return Refitted(own.polynomial([_from_full_fit(fold, own, fitted)]), preprocessor, features)

    return refit


def _fit(fold: TrainingData, setting: Setting, options: TrainOptions) -> Polynomial:
    if not setting.terms.terms or (setting.settled and options.solver != "gradient_descent"):
        return setting.rough_polynomial()
    fits = []
    for objective, member in zip(objectives_of(fold.parts, setting), setting.members, strict=True):
        if options.solver == "gradient_descent":
            fits.append(run_solver(objective, options, unreported))
        elif member.start is None:
            fits.append(solve(objective, tolerance=CLOSE_ENOUGH))
        else:
            fits.append(solve_from(objective, member.start, unreported, CLOSE_ENOUGH))
    return setting.polynomial([fit.coefficients for fit in fits])


def _from_full_fit(fold: TrainingData, setting: Setting, fitted: Fitted) -> Vector:
    (objective,), (fit,), (hessian,) = objectives_of(fold.parts, setting), fitted.fits, fitted.hessians
    # With every part on its right side, nothing would move a refit off what it learnt of the rest.
    start, guess = (fit.coefficients, hessian) if fit.sums.wrong else (0 * fit.coefficients, None)
    tolerance = min(1e-6, FORGOTTEN * setting.terms.size / fold.parts.counts.rows) * min(1, 3 * fit.sums.cost)
    return newton(objective.with_cached_terms(), start, guess, max(tolerance, OPTIMUM)).coefficients
