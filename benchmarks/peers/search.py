"""scikit-learn's way to choose degree and lambda: LogisticRegressionCV for each degree."""

from math import comb

import numpy as np
from sklearn.linear_model import LogisticRegressionCV
from sklearn.model_selection import StratifiedKFold

from benchmarks.peers.fitting import term_map, threads
from benchmarks.timing import once

MAX_DEGREE = 8
MAX_TERMS = 300


def search(scores: np.ndarray, labels: np.ndarray, jobs: int):
    """The map and the model of the degree with the best cross-validated log-loss."""
    candidates = []
    for degree in range(1, MAX_DEGREE + 1):
        if comb(scores.shape[1] + degree, degree) - 1 > MAX_TERMS:
            break
        mapping = term_map(degree, "C")
        model = LogisticRegressionCV(
            Cs=10,
            l1_ratios=(0,),
            cv=StratifiedKFold(5, shuffle=True, random_state=0),
            scoring="neg_log_loss",
            solver="newton-cholesky",
            n_jobs=jobs,
            use_legacy_attributes=False,
        )
        candidates.append((mapping, model.fit(mapping.fit_transform(scores), labels)))
    return max(candidates, key=lambda candidate: candidate[1].scores_.mean(axis=0).max())


def search_and_predict(
    scores: np.ndarray, labels: np.ndarray, held_out: np.ndarray, jobs: int
) -> tuple[float, np.ndarray]:
    """The seconds that the search takes, and its winner's probabilities for the held-out rows."""
    with threads(1):
        seconds, (mapping, model) = once(lambda: search(scores, labels, jobs))
    return seconds, model.predict_proba(mapping.transform(held_out))[:, 1]
