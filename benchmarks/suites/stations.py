"""Requests of 1 to 16 parts, in every shape that stations send, against FastAPI and the model servers."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from statistics import median
from typing import Any

import numpy as np
import orjson

from benchmarks import servers, traffic
from benchmarks.agreement import same_probabilities
from benchmarks.environments import POLYLOGIT
from benchmarks.load import SERIAL, load, require_wrk
from benchmarks.models import NAME
from benchmarks.processes import pinned, run_command, two_cores
from benchmarks.results import RATE, US, Row, Samples, among, compare, overall, worst
from benchmarks.run import Run
from benchmarks.servers import Server, serving
from benchmarks.timing import alternate
from benchmarks.traffic import LINES, Case
from benchmarks.wire import INFER, Request, json_request
from polylogit import Model

FASTAPI, RECORDING = "FastAPI + ONNX Runtime", "polylogit, recording"
MODEL_SERVERS = {"MLServer": servers.mlserver, "KServe": servers.kserve, "BentoML": servers.bentoml}
LAUNCHERS = {US: servers.polylogit, FASTAPI: servers.uvicorn("fastapi_app"), **MODEL_SERVERS}
# The two classic requests are always there, each with a target of its own.
FIXED = {Case(LINES[0], "flat"): 5, Case(LINES[0], "lists"): 4}
LEAST_JUDGED = 0.7  # Strays have no probability.

Calls = dict[str, tuple[Server, list[Request]]]


def measure(run: Run) -> Iterator[Row]:
    require_wrk()
    models = {line: line.train(run.seed) for line in LINES}
    for line, model in models.items():
        model.save(run.folder / "model.json")
        run_command([POLYLOGIT, "import", "model.json", "--name", line.name], run.folder)
        traffic.export_for_peers(line.name, model, run.folder)
    rows: dict[str, list[Row]] = {}
    with pinned(two_cores()[1:]), ExitStack() as stack:
        simplest = Case(LINES[0], "lists")
        first = {
            name: _request(name, simplest, next(simplest.columns(0)), models[LINES[0]]) for name in LAUNCHERS
        }
        up = {
            name: stack.enter_context(serving(launcher, run.folder, first[name]))
            for name, launcher in LAUNCHERS.items()
        }
        up[RECORDING] = up[US]
        for case in [*FIXED, *traffic.draw_cases(2 if run.quick else 10, run.seed)]:
            for kind, row in _rows(run, case, _checked(up, case, models[case.line], run.seed)).items():
                rows.setdefault(kind, []).append(row)
                yield replace(row, case=f"{case}; {kind}")
        explained = Case(LINES[1], "objects", explain=True)
        calls = _checked(up, explained, models[explained.line], run.seed)
        yield compare(str(explained), _rates(run, calls, [US, FASTAPI], 32), RATE, target=1.5, charted=True)
    for (kind, each), target in zip(rows.items(), (5, 10, 2, 1.5), strict=True):
        yield overall(f"1 to 16 parts, {kind}", each, target)
        yield worst(f"1 to 16 parts, {kind}", each)


def _rows(run: Run, case: Case, calls: Calls) -> dict[str, Row]:
    once = _rates(run, calls, list(MODEL_SERVERS), 32, rounds=1)
    fastest = max(once, key=lambda name: median(once[name]))
    rates = _rates(run, calls, [US, RECORDING, FASTAPI, fastest], 32)
    row = partial(compare, str(case), unit=RATE)
    return {
        "against FastAPI": row(among(rates, FASTAPI), target=FIXED.get(case, 3)),
        "against model servers": row(among(rates, fastest)),
        "recorded": row({US: rates[RECORDING], FASTAPI: rates[FASTAPI]}, target=2),
        "one connection": row(_rates(run, calls, [US, FASTAPI], 1), target=1.5),
    }


def _rates(run: Run, calls: Calls, names: list[str], connections: int, rounds: int = 3) -> Samples:
    def rate(name: str) -> float:
        return load(*calls[name], connections, 1, run.folder).rate

    rounds = 1 if run.quick else rounds
    return alternate({name: partial(rate, name) for name in names}, rounds, rounds, 0)


def _checked(up: Mapping[str, Server], case: Case, model: Model, seed: int) -> Calls:
    """Each server's requests, once it has given the right answer to them all."""
    drawn, calls = list(case.columns(seed)), {}
    expected = np.concatenate([model.predict(columns).probability for columns in drawn])
    for name, server in up.items():
        requests = [_request(name, case, columns, model) for columns in drawn]
        replies = [orjson.loads(server.send(request)) for request in requests]
        given = [
            reply["outputs"][0]["data"] if "outputs" in reply else reply["probability"] for reply in replies
        ]
        same_probabilities(name, np.array(given, float), expected, LEAST_JUDGED)
        calls[name] = server, requests
    return calls


def _request(server: str, case: Case, columns: dict[str, Any], model: Model) -> Request:
    """FastAPI gets the very same shape. A model server that lacks the shape gets its own plainest one."""
    name = case.line.name
    if server == "MLServer":
        (tensor,) = traffic.fields(replace(case, form="tensor"), columns, model)["inputs"]
        return json_request(INFER, id=name, inputs=[tensor | {"name": "station"}])
    if server in MODEL_SERVERS and case.form == "tensor":
        case = replace(case, form="lists")
    fields = traffic.fields(case, columns, model)
    if server not in (US, RECORDING):
        return json_request(
            f"/v1/models/{NAME}:predict" if server == "KServe" else "/station", model=name, **fields
        )
    ids = [f"SN{SERIAL}{part:02}" for part in range(case.parts)]
    if case.form == "tensor":
        named = {"name": "id", "shape": [case.parts], "datatype": "BYTES", "data": ids}
        return json_request(
            f"/v2/models/{name}/infer", inputs=fields["inputs"] + [named] * (server == RECORDING)
        )
    if server == RECORDING:
        fields |= {"id": ids[0] if case.form == "flat" else ids, "lot": "L17"}
    return json_request("/predict", model=name, **fields, **({"explain": True} if case.explain else {}))
