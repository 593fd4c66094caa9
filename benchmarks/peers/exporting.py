"""A polylogit model's weights, saved as a scikit-learn pipeline and as its ONNX graph."""

import pickle
from pathlib import Path

import numpy as np
from skl2onnx import to_onnx
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline

from benchmarks.peers.fitting import term_map
from benchmarks.peers.scoring import GRAPH, PIPELINE


def export(scores: np.ndarray, degree: int, weights: list[float], intercept: float, folder: Path) -> None:
    model = LogisticRegression()
    model.classes_, model.n_features_in_ = np.array([0, 1]), len(weights)
    model.coef_, model.intercept_ = np.array([weights]), np.array([intercept])
    pipeline = Pipeline([*term_map(degree).fit(scores).steps, ("model", model)])
    (folder / PIPELINE).write_bytes(pickle.dumps(pipeline))
    graph = to_onnx(pipeline, scores[:1], options={"zipmap": False})
    (folder / GRAPH).write_bytes(graph.SerializeToString())
