"""`polylogit.train` against scaler, map and the fastest of scikit-learn and glum, to the same optimum."""

import sys
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from benchmarks.agreement import same_cost
from benchmarks.datasets import Shape, fresh_shapes, generate
from benchmarks.models import fitting, tuned_peer, two_scores
from benchmarks.remote import remote
from benchmarks.results import US, Row, compare, overall
from benchmarks.run import Run
from benchmarks.timing import clock

FIXED_SHAPES = [
    two_scores(118),
    two_scores(10_000),
    two_scores(1_000_000),
    Shape(200_000, 8, 3),
    Shape(500_000, 50, 1),
    Shape(100_000, 30, 2),
]


def measure(run: Run) -> Iterator[Row]:
    rows = []
    for shape in FIXED_SHAPES + fresh_shapes(run.seed):
        rows.append(_race(run, replace(shape, rows=run.rows(shape.rows))))
        yield rows[-1]
    yield overall("Training, fixed shapes", rows[: len(FIXED_SHAPES)], target=3)
    yield overall("Training, all shapes", rows, target=6)
    yield _memory(run, two_scores(run.rows(1_000_000)))


def _race(run: Run, shape: Shape) -> Row:
    parts = generate(shape, run.seed)
    setup, _, optimum = tuned_peer(run, shape)
    ours = fitting(parts, shape.degree)
    same_cost(f"{US} on {shape}", ours().card.training.cost, optimum)
    rivals = {US: partial(clock, ours)}
    # Threaded BLAS can stall a hundredfold when a core is taken, so one thread always runs as well.
    for threads in sorted({1, setup.threads}):
        name = f"{setup}, {threads} threads" if threads > 1 else str(setup)
        arguments = parts.scores, parts.labels, setup._replace(threads=threads)
        rivals[name], _ = run.peer.prepare("peers.fitting:fitting", *arguments)
    return compare(f"Training, {shape}", run.alternate(rivals), target=2)


def _memory(run: Run, shape: Shape) -> Row:
    """Each side in a fresh process that already holds the input."""
    parts = generate(shape, run.seed)
    setup = tuned_peer(run, shape).scikit_learn
    with remote(Path(sys.executable)) as us, remote() as peer:
        ours = us.call("worker:extra_memory", "benchmarks.models:fitting", parts, shape.degree)
        theirs = peer.call(
            "worker:extra_memory", "benchmarks.peers.fitting:fitting", parts.scores, parts.labels, setup
        )
    return compare(f"Memory beyond the input, {shape}", {US: [ours], str(setup): [theirs]}, "MB", ceiling=100)
