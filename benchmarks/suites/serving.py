"""Large batches over HTTP, memory and start-up, against the model servers and a tuned FastAPI service."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from benchmarks import servers, wire
from benchmarks.agreement import same_probabilities
from benchmarks.datasets import generate
from benchmarks.environments import POLYLOGIT
from benchmarks.load import load, require_wrk
from benchmarks.models import NAME, shared_model, two_scores
from benchmarks.processes import pinned, run_command, two_cores
from benchmarks.results import RATE, US, Row, Samples, among, compare
from benchmarks.run import Run
from benchmarks.servers import Launcher, Server, serving
from benchmarks.wire import Format, Request
from polylogit import Model


class Entrant(NamedTuple):
    launcher: Launcher
    json: Format
    binary: Format | None = None  # only where it is quicker than JSON


MLSERVER, FASTAPI = "MLServer", "FastAPI + ONNX Runtime"
BARE = "only reading and replying"
ENTRANTS = {
    US: Entrant(servers.polylogit, wire.json_rows("/predict", model=NAME), wire.binary_tensor),
    MLSERVER: Entrant(servers.mlserver, wire.json_tensor),
    # KServe turns a binary tensor into Python lists, which takes longer than this route does.
    "KServe": Entrant(servers.kserve, wire.json_rows(f"/v1/models/{NAME}:predict")),
    "BentoML": Entrant(servers.bentoml, wire.json_rows("/predict")),
    FASTAPI: Entrant(servers.uvicorn("fastapi_app"), wire.json_rows("/predict"), wire.raw_doubles),
}

Calls = dict[str, tuple[Server, Request]]


def measure(run: Run) -> Iterator[Row]:
    require_wrk()
    model = shared_model(run, two_scores(20_000))
    model.save(run.folder / "model.json")
    run_command([POLYLOGIT, "import", "model.json", "--name", NAME], run.folder)
    scores = generate(two_scores(100_000), run.seed, lot=1).scores
    first = {name: entrant.json(scores[:1])[0] for name, entrant in ENTRANTS.items()}
    start = {name: partial(serving, ENTRANTS[name].launcher, run.folder, first[name]) for name in ENTRANTS}

    with pinned(two_cores()[1:]):
        with ExitStack() as stack:
            up = {name: stack.enter_context(start[name]()) for name in ENTRANTS}
            up[US].send(Request("/health"))  # Only now has it loaded every route.
            memory = {name: [up[name].child.memory("VmRSS")] for name in (US, MLSERVER)}
            yield compare("Memory of a serving worker", memory, "MB", target=2, charted=True)
            up[BARE] = stack.enter_context(serving(servers.uvicorn("bare_app"), run.folder))
            yield from _batches(run, up, model, scores)
        seconds = run.alternate({name: partial(_start_seconds, start[name]) for name in (US, MLSERVER)})
        yield compare("Start to first answer", seconds, target=3, charted=True)


def _checked(up: Mapping[str, Server], model: Model, scores: np.ndarray, binary: bool = False) -> Calls:
    """A request for each server, once it has given the right answer to it."""
    calls = {}
    for name, entrant in ENTRANTS.items():
        request, read = (entrant.binary if binary and entrant.binary else entrant.json)(scores)
        same_probabilities(name, read(up[name].send(request)), model.predict(scores).probability)
        calls[name] = up[name], request
    ours = calls[US][1]
    return calls | {BARE: (up[BARE], replace(ours, path=f"/{len(up[US].send(ours))}"))}


def _batches(run: Run, up: Mapping[str, Server], model: Model, scores: np.ndarray) -> Iterator[Row]:
    few, size = _checked(up, model, scores[:1_000]), f"{len(scores):,} rows"
    yield from _rows("/predict, 1,000 rows", _rates(run, few, connections=4), RATE)
    yield from _rows(f"/predict, {size}", _times(run, _checked(up, model, scores)), "s")
    yield from _rows(f"/v2 infer, {size}, binary", _times(run, _checked(up, model, scores, binary=True)), "s")


def _rows(case: str, samples: Samples, unit: str) -> Iterator[Row]:
    yield compare(case, among(samples, *ENTRANTS), unit, target=2, charted=True)
    ratio = compare(case, among(samples, BARE), unit).ratio
    yield compare(f"{case}: our time over that of {BARE}", {US: [1 / each for each in ratio]}, "times")


def _rates(run: Run, calls: Calls, connections: int) -> Samples:
    def rate(server: Server, request: Request) -> float:
        return load(server, [request], connections, 1 if run.quick else 2, run.folder).rate

    return run.alternate({name: partial(rate, *call) for name, call in calls.items()})


def _times(run: Run, calls: Calls) -> Samples:
    return run.time({name: partial(server.send, request) for name, (server, request) in calls.items()})


def _start_seconds(start: Callable[[], AbstractContextManager[Server]]) -> float:
    with start() as server:
        return server.start_seconds
