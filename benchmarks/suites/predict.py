"""`Model.predict` against scikit-learn and ONNX Runtime, given the same weights."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from benchmarks.agreement import same_probabilities
from benchmarks.datasets import Shape, generate
from benchmarks.models import shared_model, two_scores
from benchmarks.results import US, Row, compare
from benchmarks.run import Run
from benchmarks.timing import clock

MODELS = [two_scores(20_000), Shape(20_000, 20, 2)]


def measure(run: Run) -> Iterator[Row]:
    # The number of rows, the engines to beat, and by how much.
    cases = [
        (run.rows(1_000_000), ["scikit-learn", "ONNX Runtime"], 3),
        (1, ["scikit-learn"], 10),
        (1, ["ONNX Runtime"], None),
    ]
    for trained_on in MODELS:
        model = shared_model(run, trained_on)
        for rows, engines, target in cases:
            shape = replace(trained_on, rows=rows)
            scores = generate(shape, run.seed, lot=1).scores
            rivals = {US: partial(clock, partial(model.predict, scores))}
            for engine in engines:
                rivals[engine], answer = run.peer.prepare(
                    "peers.scoring:predicting", engine, run.folder, scores
                )
                same_probabilities(engine, answer, model.predict(scores).probability)
            yield compare(
                f"Model.predict, {shape}", run.alternate(rivals), target=target, charted=bool(target)
            )
