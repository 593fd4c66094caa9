"""LightGBM, with its leaves and its rounds chosen by cross-validation."""

import lightgbm
import numpy as np

from benchmarks.timing import once

LEAVES = (4, 16, 48)
MOST_ROUNDS, PATIENCE, FOLDS = 600, 20, 3
MORE_ROUNDS = 1.1  # for the refit, which has more rows than a fold
SETTINGS = {
    "objective": "binary",
    "learning_rate": 0.08,
    "min_child_samples": 10,
    "lambda_l2": 1,
    "feature_fraction": 0.8,
    "max_bin": 127,
    "verbose": -1,
}


def search(scores: np.ndarray, labels: np.ndarray, threads: int) -> lightgbm.Booster:
    settings = SETTINGS | {"num_threads": threads}
    parts = lightgbm.Dataset(scores, labels, params=settings, free_raw_data=False)

    def losses(leaves: int) -> list[float]:
        stop = [lightgbm.early_stopping(PATIENCE, verbose=False)]
        curves = lightgbm.cv(
            settings | {"num_leaves": leaves}, parts, MOST_ROUNDS, nfold=FOLDS, callbacks=stop
        )
        return curves["valid binary_logloss-mean"]

    leaves, curve = min(((leaves, losses(leaves)) for leaves in LEAVES), key=lambda tried: tried[1][-1])
    return lightgbm.train(settings | {"num_leaves": leaves}, parts, round(MORE_ROUNDS * len(curve)))


def search_and_predict(
    scores: np.ndarray, labels: np.ndarray, held_out: np.ndarray, threads: int
) -> tuple[float, np.ndarray]:
    """The seconds that the search takes, and its winner's probabilities for the held-out rows."""
    seconds, model = once(lambda: search(scores, labels, threads))
    return seconds, model.predict(held_out)
