"""Scaler, polynomial map and logistic regression, from scikit-learn and glum."""

import os
import warnings
from collections.abc import Callable
from functools import cache

import numpy as np
import sklearn
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler
from threadpoolctl import ThreadpoolController

from benchmarks.peers.setup import LAMBDA, Setup

CORES = len(os.sched_getaffinity(0))
MAX_ITERATIONS = 10_000

sklearn.set_config(assume_finite=True, skip_parameter_validation=True)
warnings.simplefilter("ignore")  # convergence is judged by the cost


def term_map(degree: int, order: str = "F") -> Pipeline:
    return make_pipeline(StandardScaler(), PolynomialFeatures(degree, include_bias=False, order=order))


def regression(setup: Setup, rows: int):
    if setup.solver != "glum":
        return LogisticRegression(
            C=1 / LAMBDA, solver=setup.solver, tol=setup.tolerance, max_iter=MAX_ITERATIONS
        )
    from glum import GeneralizedLinearRegressor  # slow to import, so only when it is wanted

    return GeneralizedLinearRegressor(
        family="binomial", alpha=LAMBDA / rows, gradient_tol=setup.tolerance, force_all_finite=False
    )


def threads(count: int):
    """A context that caps the BLAS and OpenMP threads."""
    return _pools().limit(limits=min(count, CORES))


@cache
def _pools() -> ThreadpoolController:
    return ThreadpoolController()


def fit(scores: np.ndarray, labels: np.ndarray, setup: Setup) -> Pipeline:
    mapping, model = term_map(setup.degree, setup.order), regression(setup, len(labels))
    with threads(setup.threads):
        model.fit(mapping.fit_transform(scores), labels)
    return Pipeline([*mapping.steps, ("model", model)])


def fitting(scores: np.ndarray, labels: np.ndarray, setup: Setup) -> Callable[[], None]:
    """The work that is timed against `polylogit.train`."""

    def work() -> None:
        fit(scores, labels, setup)

    return work


def log_odds(model, terms: np.ndarray) -> np.ndarray:
    return terms @ model.coef_.ravel() + model.intercept_


def cost(model, terms: np.ndarray, labels: np.ndarray) -> float:
    """mean log-loss + lambda / (2·rows) · Σ weight²"""
    odds = log_odds(model, terms)
    loss = np.mean(np.logaddexp(0, odds) - labels * odds)
    return float(loss + LAMBDA / (2 * len(labels)) * np.square(model.coef_).sum())
