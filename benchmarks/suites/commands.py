"""The command line against pandas and scikit-learn scripts, from the start of the process to its end."""

import json
from collections.abc import Callable, Iterator
from functools import partial

import polars as pl

from benchmarks.agreement import same_cost, same_probabilities
from benchmarks.datasets import generate
from benchmarks.environments import POLYLOGIT, python
from benchmarks.models import FIT_ARGUMENTS, NAME, shared_model, tuned_peer, two_scores
from benchmarks.processes import run_command
from benchmarks.results import US, Row, compare
from benchmarks.run import Run


def measure(run: Run) -> Iterator[Row]:
    shape = two_scores(run.rows(1_000_000))
    frame = generate(shape, run.seed).frame()
    frame.write_csv(run.folder / "history.csv")
    frame.drop("passed").write_csv(run.folder / "today.csv")

    _, setup, optimum = tuned_peer(run, shape)
    peer = f"pandas + {setup}"
    ours = _ours(run, "train", "history.csv", *FIT_ARGUMENTS, "--json")
    card = json.loads(ours())
    script = "benchmarks.peers.train_script"
    theirs = _theirs(run, "-m", script, "history.csv", json.dumps(setup), card["validation"]["rows"])
    same_cost(US, card["training"]["cost"], optimum)
    same_cost(peer, json.loads(theirs())["training"]["cost"], optimum)
    seconds = run.time({US: ours, peer: theirs})
    yield compare(f"CSV to stored model, {shape.rows:,} rows", seconds, target=3, charted=True)

    shared_model(run, shape)
    peer = "pandas + scikit-learn"
    ours = _ours(run, "predict", NAME, "today.csv", "-o", "ours.csv")
    theirs = _theirs(run, "-m", "benchmarks.peers.predict_script", "today.csv", "theirs.csv")
    ours(), theirs()
    decided = (pl.read_csv(run.folder / name)["probability"] for name in ("theirs.csv", "ours.csv"))
    same_probabilities(peer, *decided)
    seconds = run.time({US: ours, peer: theirs})
    yield compare(f"CSV to decided CSV, {shape.rows:,} rows", seconds, target=5, charted=True)

    statement = "import sklearn.linear_model"
    theirs = partial(run_command, [python("scikit-learn"), "-c", statement], run.folder)
    seconds = run.time({US: _ours(run, "--help"), statement: theirs})
    yield compare("polylogit --help", seconds, target=4, charted=True)


def _ours(run: Run, *arguments: object) -> Callable[[], str]:
    return partial(run_command, [POLYLOGIT, *arguments], run.folder)


def _theirs(run: Run, *arguments: object) -> Callable[[], str]:
    return partial(run_command, [python("libraries"), *arguments], run.folder)
