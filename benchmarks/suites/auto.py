"""Choosing degree and lambda, against scikit-learn's search: the time, and the held-out log-loss."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count
from statistics import mean

import numpy as np

import polylogit
from benchmarks.datasets import Parts, Shape, generate, public_sets
from benchmarks.processes import CORES
from benchmarks.remote import Remote
from benchmarks.results import US, Row, Spread, among, compare, overall
from benchmarks.run import Run
from benchmarks.timing import alternate, once

SHAPES = [
    Shape(300, 2, 4),
    Shape(1_000, 12, 1, ("badly scaled",)),
    Shape(2_000, 4, 2, ("correlated",)),
    Shape(5_000, 3, 3, ("1% bad",)),
]
FOLDS = 5
CLIP = 1e-6
PEER, VALIDATED = "scikit-learn search", "validated"

# From training parts and held-out scores to the seconds spent training and the held-out probabilities.
Learner = Callable[[Parts, np.ndarray], tuple[float, np.ndarray]]


def measure(run: Run) -> Iterator[Row]:
    shapes = SHAPES[:2] if run.quick else SHAPES
    generated = {", ".join([f"{s.rows:,} × {s.features}", *s.traits]): generate(s, run.seed) for s in shapes}
    groups = {"generated": generated, "public": {} if run.quick else public_sets()}
    warm_up = generate(SHAPES[0], run.seed)
    for learner in (partial(_ours, True), partial(_theirs, run.peer, len(CORES))):
        learner(warm_up, warm_up.scores)
    for kind, sets in groups.items():
        if sets:
            yield from _group(run, kind, sets)


def _group(run: Run, kind: str, sets: dict[str, Parts]) -> Iterator[Row]:
    plain, validated, losses = [], [], []
    for name, parts in sets.items():
        case = f"auto, {name} ({kind})"
        seconds, loss = _cross_validate(run.peer, parts, folds=2 if run.quick else FOLDS)
        plain.append(compare(case, among(seconds, PEER), target=4))
        validated.append(compare(f"{case}, with validation", {US: seconds[VALIDATED], PEER: seconds[PEER]}))
        losses.append(loss)
        yield from (plain[-1], validated[-1])
        yield _loss_row(f"{case}, held-out log-loss", loss[US], loss[PEER], ceiling=1.05 * loss[PEER] + 0.005)
    yield overall(f"auto, {kind} sets", plain, target=30)
    yield overall(f"auto with validation, {kind} sets", validated, target=10)
    ours, theirs = (mean(loss[side] for loss in losses) for side in (US, PEER))
    yield _loss_row(f"Mean held-out log-loss, {kind} sets", ours, theirs, ceiling=theirs)


def _cross_validate(
    peer: Remote, parts: Parts, folds: int
) -> tuple[dict[str, list[float]], dict[str, float]]:
    """Each fold is one round of timing, and gives its share of the held-out log-loss."""
    fold_of = np.arange(len(parts.labels)) % FOLDS
    losses: dict[str, list[float]] = defaultdict(list)

    def turns(name: str, learner: Learner) -> Iterator[float]:
        for fold in count():
            held = fold_of == fold
            seconds, probability = learner(
                Parts(parts.scores[~held], parts.labels[~held]), parts.scores[held]
            )
            likelihood = np.where(parts.labels[held], probability, 1 - probability)
            losses[name].extend(-np.log(likelihood.clip(CLIP, 1 - CLIP)))
            yield seconds

    learners = {US: partial(_ours, False), VALIDATED: partial(_ours, True), PEER: _faster_search(peer)}
    rivals = {name: turns(name, learner).__next__ for name, learner in learners.items()}
    return alternate(rivals, folds, folds, 0), {name: float(np.mean(loss)) for name, loss in losses.items()}


def _ours(validate: bool, parts: Parts, held_out: np.ndarray) -> tuple[float, np.ndarray]:
    train = partial(
        polylogit.train, basis="polynomial", validate=validate, policy={"out_of_range": "extrapolate"}
    )
    seconds, model = once(lambda: train(parts.scores, parts.labels))
    return seconds, model.predict(held_out).probability


def _theirs(peer: Remote, jobs: int, parts: Parts, held_out: np.ndarray) -> tuple[float, np.ndarray]:
    return peer.call("peers.search:search_and_predict", parts.scores, parts.labels, held_out, jobs)


def _faster_search(peer: Remote) -> Learner:
    """Its first turn tries one process and one for each core; later turns keep to the faster."""
    choices = {1, len(CORES)}

    def search(parts: Parts, held_out: np.ndarray) -> tuple[float, np.ndarray]:
        tries = {jobs: _theirs(peer, jobs, parts, held_out) for jobs in choices}
        best = min(tries, key=lambda jobs: tries[jobs][0])
        choices.intersection_update({best})
        return tries[best]

    return search


def _loss_row(case: str, ours: float, theirs: float, ceiling: float) -> Row:
    return Row(case, "", Spread.of([ours]), {PEER: theirs}, ceiling=ceiling)
