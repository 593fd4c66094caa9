"""`Model.predict` against scikit-learn and ONNX Runtime, given the same weights."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from benchmarks.agreement import same_probabilities
from benchmarks.datasets import Shape, generate
from benchmarks.models import shared_model, two_scores
from benchmarks.peers.scoring import ENGINES
from benchmarks.results import US, Row, Samples, among, compare
from benchmarks.run import Run
from benchmarks.timing import clock
from polylogit import Model

SCIKIT_LEARN, ONNX_RUNTIME = ENGINES
MODELS = [two_scores(20_000), Shape(20_000, 20, 2)]


def measure(run: Run) -> Iterator[Row]:
    for shape in MODELS:
        model = shared_model(run, shape)
        many, one = replace(shape, rows=run.rows(1_000_000)), replace(shape, rows=1)
        both = _race(run, model, many)
        yield compare(f"Model.predict, {many}", both, target=3, charted=True)
        both = _race(run, model, one)
        yield compare(f"Model.predict, {one}", among(both, SCIKIT_LEARN), target=10, charted=True)
        yield compare(f"Model.predict, {one}, against {ONNX_RUNTIME}", among(both, ONNX_RUNTIME))


def _race(run: Run, model: Model, shape: Shape) -> Samples:
    scores = generate(shape, run.seed, lot=1).scores
    rivals = {US: partial(clock, partial(model.predict, scores))}
    for engine in ENGINES:
        rivals[engine], answer = run.peer.prepare("peers.scoring:predicting", engine, run.folder, scores)
        same_probabilities(engine, answer, model.predict(scores).probability)
    return run.alternate(rivals)
