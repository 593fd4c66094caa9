"""Predictions over HTTP, against MLServer, KServe, BentoML and a tuned FastAPI service."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from functools import partial
from time import perf_counter
from typing import NamedTuple

from benchmarks import servers, wire
from benchmarks.agreement import same_probabilities
from benchmarks.datasets import generate
from benchmarks.environments import POLYLOGIT
from benchmarks.load import Load, load, require_wrk
from benchmarks.models import NAME, shared_model, two_scores
from benchmarks.processes import pinned, run_command, two_cores
from benchmarks.results import RATE, US, Row, compare
from benchmarks.run import Run
from benchmarks.servers import Launcher, Server, serving
from benchmarks.wire import Format, Request


class Entrant(NamedTuple):
    launcher: Launcher
    json: Format
    binary: Format | None = None  # only where it is quicker than JSON


FASTAPI, EMPTY = "FastAPI + ONNX Runtime", "empty uvicorn app"
MODEL_SERVERS = ["MLServer", "KServe", "BentoML"]
ENTRANTS = {
    US: Entrant(servers.polylogit, wire.our_rows, wire.binary_tensor),
    "MLServer": Entrant(servers.mlserver, wire.json_tensor),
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

    with pinned(two_cores()[1:]), ExitStack() as stack:
        up = {
            name: stack.enter_context(serving(ENTRANTS[name].launcher, run.folder, first[name]))
            for name in ENTRANTS
        }
        empty = stack.enter_context(serving(servers.uvicorn("empty_app"), run.folder))

        def calls(rows: int, binary: bool = False) -> Calls:
            """A request for each server, once it has given the right answer to it."""
            checked = {}
            for name, entrant in ENTRANTS.items():
                request, read = ((binary and entrant.binary) or entrant.json)(scores[:rows])
                same_probabilities(
                    name, read(up[name].send(request)), model.predict(scores[:rows]).probability
                )
                checked[name] = up[name], request
            return checked

        yield from _one_row(run, calls(1) | {EMPTY: (empty, first[US])})
        memory = {name: [up[name].child.memory("VmRSS")] for name in (US, "MLServer")}
        yield compare("Memory of a serving worker", memory, "MB", target=2, charted=True)
        rates = _pick(_loads(run, calls(1_000), connections=4), ENTRANTS, "rate")
        yield compare("/predict, 1,000 rows", rates, RATE, target=3, charted=True)
        yield compare("/predict, 100,000 rows", _times(run, calls(100_000)), target=2, charted=True)
        seconds = _times(run, calls(100_000, binary=True))
        yield compare("/v2 infer, 100,000 rows, binary", seconds, target=5, charted=True)
        yield compare(
            "/v2 infer, 100,000 rows, against model servers",
            {name: seconds[name] for name in [US, *MODEL_SERVERS]},
        )
        stack.close()
        starts = {
            name: partial(_start, run, ENTRANTS[name].launcher, first[name]) for name in (US, "MLServer")
        }
        yield compare("Start to first answer", run.alternate(starts), target=3, charted=True)


def _one_row(run: Run, calls: Calls) -> Iterator[Row]:
    loads = _loads(run, calls, connections=32)
    case = "/predict, 1 row"
    rates = partial(_pick, loads, figure="rate")
    yield compare(f"{case}, against model servers", rates(MODEL_SERVERS), RATE, target=10, charted=True)
    yield compare(f"{case}, against FastAPI", rates([FASTAPI]), RATE, target=3, charted=True)
    yield compare(f"{case}, 99th percentile", _pick(loads, [FASTAPI], "slow"), target=1)
    yield compare(f"{case}, against uvicorn's limit", rates([EMPTY]), RATE)


def _loads(run: Run, calls: Calls, connections: int) -> dict[str, list[Load]]:
    seconds = 1 if run.quick else 2
    return run.alternate(
        {name: partial(load, *call, connections, seconds, run.folder) for name, call in calls.items()}
    )


def _pick(loads: Mapping[str, list[Load]], peers: Iterable[str], figure: str) -> dict[str, list[float]]:
    return {name: [getattr(sample, figure) for sample in loads[name]] for name in (US, *peers)}


def _times(run: Run, calls: Calls) -> dict[str, list[float]]:
    return run.time({name: partial(server.send, request) for name, (server, request) in calls.items()})


def _start(run: Run, launcher: Launcher, first: Request) -> float:
    start = perf_counter()
    with serving(launcher, run.folder, first):
        return perf_counter() - start
