"""Training as polylogit does it by default: fit, validate on held-out rows, and store durably."""

import json
import os
from copy import deepcopy
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.metrics import accuracy_score, log_loss, roc_auc_score
from sklearn.model_selection import StratifiedKFold

from benchmarks.peers.fitting import cost, log_odds, regression, term_map, threads
from benchmarks.peers.setup import Setup

FOLDS = 5


def read_parts(source) -> tuple[np.ndarray, np.ndarray]:
    frame = pd.read_csv(source, engine="pyarrow")
    labels = frame.pop("passed").to_numpy()
    return frame.to_numpy(), labels


def train_and_store(scores: np.ndarray, labels: np.ndarray, setup: Setup, validated_rows: int) -> dict:
    """Validates on as many rows as polylogit did, and writes model.json in the working folder."""
    mapping, model = term_map(setup.degree, setup.order), regression(setup, len(labels))
    with threads(setup.threads):
        terms = mapping.fit_transform(scores)
        model.fit(terms, labels)
        validation = _validate(model, terms[:validated_rows], labels[:validated_rows])
    card = {
        "mean": mapping[0].mean_.tolist(),
        "scale": mapping[0].scale_.tolist(),
        "weights": model.coef_.ravel().tolist(),
        "intercept": np.ravel(model.intercept_).item(),
        "training": {"cost": cost(model, terms, labels)},
        "validation": validation,
    }
    with Path("model.json").open("w") as file:
        json.dump(card, file)
        file.flush()
        os.fsync(file.fileno())
    return card


def _validate(model, terms: np.ndarray, labels: np.ndarray) -> dict[str, float]:
    """Each fold reuses the map and starts from the full fit, which is the quickest way."""
    held_out = np.empty(len(labels))
    for train, test in StratifiedKFold(FOLDS).split(terms, labels):
        refit = deepcopy(model).set_params(warm_start=True).fit(terms[train], labels[train])
        held_out[test] = expit(log_odds(refit, terms[test]))
    return {
        "log_loss": log_loss(labels, held_out),
        "accuracy": accuracy_score(labels, held_out >= 0.5),
        "auc": roc_auc_score(labels, held_out),
    }
