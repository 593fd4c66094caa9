"""The default model against tuned LightGBM on generated lines: the time, and the log-loss on fresh parts."""

from collections.abc import Iterator
from functools import partial
from statistics import geometric_mean

import numpy as np

import polylogit
from benchmarks.datasets import Parts
from benchmarks.lines import LINES, draw
from benchmarks.processes import CORES
from benchmarks.remote import Remote
from benchmarks.results import US, Row, Spread, among, compare, overall
from benchmarks.run import Run
from benchmarks.timing import once

ROWS, FRESH_ROWS = 10_000, 40_000
CLIP = 1e-6
PEER, VALIDATED = "LightGBM search", "validated"


def measure(run: Run) -> Iterator[Row]:
    random, plain, validated, ratios = np.random.default_rng(run.seed), [], [], []
    warm_up = draw(LINES[-1], random, 500)
    _ours(True, warm_up, warm_up.scores)
    _theirs(run.peer, warm_up, warm_up.scores)
    for line in LINES:
        parts, fresh = draw(line, random, run.rows(ROWS)), draw(line, random, FRESH_ROWS)
        learners = {
            US: partial(_ours, False),
            VALIDATED: partial(_ours, True),
            PEER: partial(_theirs, run.peer),
        }
        rounds = run.alternate({name: partial(each, parts, fresh.scores) for name, each in learners.items()})
        seconds = {name: [taken for taken, _ in results] for name, results in rounds.items()}
        ours, theirs = (_log_loss(rounds[name][0][1], fresh.labels) for name in (US, PEER))
        case = f"{line.__name__.replace('_', ' ')}, {len(parts.labels):,} × {parts.scores.shape[1]}"
        plain.append(compare(case, among(seconds, PEER)))
        validated.append(compare(f"{case}, with validation", {US: seconds[VALIDATED], PEER: seconds[PEER]}))
        ratios.append(ours / theirs)
        yield from (plain[-1], validated[-1], Row(f"{case}, log-loss", "", Spread.of([ours]), {PEER: theirs}))
    yield overall("Default model, against LightGBM", plain, target=2)
    yield overall("Default model with validation, against LightGBM", validated, target=1)
    case = f"Log-loss over LightGBM's, geometric mean of {len(ratios)}"
    yield Row(case, "", Spread.of([geometric_mean(ratios)]), ceiling=0.85)


def _ours(validate: bool, parts: Parts, fresh: np.ndarray) -> tuple[float, np.ndarray]:
    train = partial(polylogit.train, validate=validate, policy={"out_of_range": "extrapolate"})
    seconds, model = once(lambda: train(parts.scores, parts.labels))
    return seconds, model.predict(fresh).probability


def _theirs(peer: Remote, parts: Parts, fresh: np.ndarray) -> tuple[float, np.ndarray]:
    return peer.call("peers.boosting:search_and_predict", parts.scores, parts.labels, fresh, len(CORES))


def _log_loss(probability: np.ndarray, labels: np.ndarray) -> float:
    return float(-np.log(np.where(labels, probability, 1 - probability).clip(CLIP, 1 - CLIP)).mean())
