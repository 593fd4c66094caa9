"""What has no peer, timed so that anything out of line shows."""

from collections.abc import Callable, Iterator
from functools import partial
from io import BytesIO
from urllib.parse import urlencode

import polylogit
from benchmarks import servers
from benchmarks.datasets import Parts, generate
from benchmarks.environments import POLYLOGIT
from benchmarks.models import FIT_OPTIONS, NAME, two_scores
from benchmarks.processes import pinned, run_command, two_cores
from benchmarks.results import US, Row, compare
from benchmarks.run import Run
from benchmarks.servers import Server, serving
from benchmarks.timing import once
from benchmarks.wire import Request, json_request

XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
LONG_HISTORY = "history"


def measure(run: Run) -> Iterator[Row]:
    parts = generate(two_scores(run.rows(10_000)), run.seed)
    with serving(servers.polylogit, run.folder) as server, pinned(two_cores()[1:]):
        server.send(json_request("/train", scores=parts.scores, labels=parts.labels, **FIT_OPTIONS))
        requests = _requests(parts) | _listings(run)
        cases = {case: partial(server.send, request) for case, request in requests.items()}
        for case, work in (cases | _client_calls(server, parts)).items():
            work()
            yield compare(case, run.time({US: work}))
    yield from _commands(run, parts)


def _requests(parts: Parts) -> dict[str, Request]:
    frame, size = parts.frame(), f"{len(parts.labels):,} rows"
    scores = frame.drop("passed")
    workbook = BytesIO()
    frame.write_excel(workbook)
    predict = partial(json_request, "/predict", model=NAME)
    model = f"/models/{NAME}:1"
    return {
        f"/predict, {size} as lists": predict(scores=parts.scores),
        f"/predict, {size} as objects": predict(scores=scores.to_dicts()),
        f"/predict, {size} as columns": predict(scores=scores.to_dict(as_series=False)),
        f"/predict, {size} of CSV": Request(
            f"/predict?model={NAME}",
            scores.write_csv().encode(),
            {"Content-Type": "text/csv", "Accept": "text/csv"},
        ),
        f"/predict, {size} of xlsx": Request(
            f"/predict?model={NAME}", workbook.getvalue(), {"Content-Type": XLSX}
        ),
        f"/predict, {size}, explained": predict(scores=parts.scores, explain=True),
        "/predict, 1 row as an object": predict(scores=scores.row(0, named=True)),
        "/predict, 1 row, explained": predict(scores=parts.scores[0], explain=True),
        f"/train, {size} of xlsx": Request(
            f"/train?{urlencode(FIT_OPTIONS)}", workbook.getvalue(), {"Content-Type": XLSX}
        ),
        f"/evaluate, {size}": json_request(f"{model}/evaluate", scores=parts.scores, labels=parts.labels),
        "/plot, SVG": Request(f"{model}/plot"),
        "/plot, PNG": Request(f"{model}/plot?format=png"),
        "/export, ONNX": Request(f"{model}/export?format=onnx"),
    }


def _listings(run: Run) -> dict[str, Request]:
    """Writes the versions straight into the store, since training so many would take minutes."""
    versions, models = run.rows(10_000), run.folder / "models"
    stored = (models / NAME / "1.json").read_bytes()
    (models / LONG_HISTORY).mkdir()
    for version in range(1, versions + 1):
        (models / LONG_HISTORY / f"{version}.json").write_bytes(stored)
    among, path = f"among {versions:,} versions", f"/models/{LONG_HISTORY}"
    return {
        f"/models, {among}": Request("/models"),
        f"/versions, first page, {among}": Request(f"{path}/versions"),
        f"/versions, last page, {among}": Request(f"{path}/versions?limit=100&offset={versions - 100}"),
        f"/predict, 1 row, {among}": json_request("/predict", model=LONG_HISTORY, scores=[0, 0]),
    }


def _client_calls(server: Server, parts: Parts) -> dict[str, Callable[[], object]]:
    predict = partial(polylogit.Client(server.url, api_key=servers.KEY).predict, NAME)
    return {
        "Client.predict, 1 row": partial(predict, parts.scores[0].tolist()),
        f"Client.predict, {len(parts.labels):,} rows": partial(predict, parts.scores),
    }


def _commands(run: Run, parts: Parts) -> Iterator[Row]:
    """Each round takes a name of its own through every command, in a models folder with no server."""
    folder = run.folder / "commands"
    folder.mkdir()
    parts.frame().write_csv(folder / "parts.csv")
    seconds: dict[str, list[float]] = {}
    for number in range(1 if run.quick else 3):
        name = f"{NAME}{number}"
        for command, *arguments in [
            ("train", "parts.csv", "--name", name),
            ("predict", name, "parts.csv", "-o", "decided.csv"),
            ("evaluate", name, "parts.csv"),
            ("models",),
            ("show", name),
            ("promote", f"{name}:1"),
            ("policy", name, "--threshold", 0.8),
            ("plot", name, "-o", f"{name}.svg"),
            ("export", name, "-o", f"{name}.json"),
            ("import", f"{name}.json"),
            ("delete", f"{name}:2"),
            ("key",),
        ]:
            taken, _ = once(partial(run_command, [POLYLOGIT, command, *arguments], folder))
            seconds.setdefault(command, []).append(taken)
    for command, samples in seconds.items():
        yield compare(f"polylogit {command}", {US: samples})
