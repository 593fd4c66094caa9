"""The model that most suites share, as we train it and as the peers do."""

from collections.abc import Callable
from functools import cache, partial

import polylogit
from benchmarks.datasets import Parts, Shape, generate
from benchmarks.peers.setup import LAMBDA, Tuning
from benchmarks.run import Run

NAME = "parts"
DEGREE = 6
FIT_OPTIONS = {"name": NAME, "degree": DEGREE, "lambda": LAMBDA}
FIT_ARGUMENTS = [f"--{option}={value}" for option, value in FIT_OPTIONS.items()]


def two_scores(rows: int) -> Shape:
    return Shape(rows, 2, DEGREE)


def fitting(parts: Parts, degree: int) -> Callable[[], "polylogit.Model"]:
    """Our training, with validation off."""
    return partial(polylogit.train, parts.scores, parts.labels, degree=degree, lambda_=LAMBDA, validate=False)


@cache
def tuned_peer(run: Run, shape: Shape) -> Tuning:
    """Kept from suite to suite, since the search takes many fits."""
    parts = generate(shape, run.seed)
    return run.peer.call("peers.tuning:fastest", parts.scores, parts.labels, shape.degree)


def shared_model(run: Run, shape: Shape) -> "polylogit.Model":
    """Train a model, and leave the same weights in the folder for scikit-learn and ONNX Runtime."""
    parts = generate(shape, run.seed)
    model = fitting(parts, shape.degree)()
    weights = list(model.card.weights), model.card.intercept
    run.peer.call("peers.exporting:export", parts.scores, shape.degree, *weights, run.folder)
    return model
