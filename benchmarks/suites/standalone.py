"""What has no peer, timed so that anything out of line shows."""

from collections.abc import Callable, Iterator
from functools import partial
from io import BytesIO
from pathlib import Path
from urllib.parse import urlencode

import numpy as np
import polars as pl

import polylogit
from benchmarks import servers
from benchmarks.datasets import Parts, generate
from benchmarks.environments import POLYLOGIT
from benchmarks.errors import BenchmarkError
from benchmarks.lines import draw, wear
from benchmarks.models import FIT_OPTIONS, NAME, two_scores
from benchmarks.processes import pinned, run_command, two_cores
from benchmarks.results import US, Row, compare
from benchmarks.run import Run
from benchmarks.servers import Server, serving
from benchmarks.timing import once
from benchmarks.wire import Request, json_request
from polylogit.schemas.options import LabelOptions
from polylogit.tables.shapes.files import with_verdicts
from polylogit.tables.source import table_from
from polylogit.tables.table import Table

XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
LONG_HISTORY = "history"
SMALL, LARGE = 2_000, 100_000
TESTS, LOTS, STATION_ROWS = 50, 10, 1_000


def measure(run: Run) -> Iterator[Row]:
    parts = generate(two_scores(run.rows(10_000)), run.seed)
    with serving(servers.polylogit, run.folder) as server, pinned(two_cores()[1:]):
        server.send(json_request("/train", scores=parts.scores, labels=parts.labels, **FIT_OPTIONS))
        requests = _requests(parts) | _listings(run)
        cases = {case: partial(server.send, request) for case, request in requests.items()}
        for case, work in (cases | _client_calls(server, parts)).items():
            work()
            yield compare(case, run.time({US: work}))
    for rows in (SMALL,) if run.quick else (SMALL, LARGE):
        yield from _datalogs(run, rows)
        yield from _recorded(run, rows)
        yield from _commands(run, rows)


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


def _datalogs(run: Run, rows: int) -> Iterator[Row]:
    """A line's files, read in this process. The plain one is the yardstick of the others."""
    parts, size = _line(run, rows), f"{rows:,} parts of {TESTS} tests"
    scores = parts.drop("passed")
    long = parts.unpivot(index=["serial", "lot", "passed"], variable_name="test_name", value_name="result")
    wide_file, long_file = _saved(run, "wide", parts), _saved(run, "long", long.sort("serial", "test_name"))
    verdicts = _saved(run, "verdicts", parts.select("serial", "lot", "passed").reverse())
    for case, source in {
        "A wide CSV to a table": wide_file,
        "A long CSV to a table": long_file,
        "A wide CSV joined to its verdicts": with_verdicts(_saved(run, "scores", scores), verdicts),
    }.items():
        table = _read(source)
        if table.rows != rows or "passed" not in table.names:
            raise BenchmarkError(f"{case} gave {table.rows:,} rows of {table.names}")
        yield compare(f"{case}, {size}", run.time({US: partial(_read, source)}))


def _line(run: Run, rows: int) -> pl.DataFrame:
    numbers = pl.int_range(rows)
    parts = draw(wear, np.random.default_rng(run.seed), rows).frame()
    return parts.with_columns(pl.col(pl.Float64).round(4)).with_columns(
        serial=pl.format("SN{}", numbers), lot=pl.format("L{}", numbers * LOTS // rows)
    )


def _saved(run: Run, name: str, frame: pl.DataFrame) -> Path:
    path = run.folder / f"{name}.csv"
    frame.write_csv(path)
    return path


def _read(source: object) -> Table:
    table = table_from(source, LabelOptions())
    for place in range(len(table.names)):
        table.column_at(place)
    return table


def _recorded(run: Run, rows: int) -> Iterator[Row]:
    """What a service tells of two versions, once a station has sent it the line's parts."""
    parts, size = _line(run, rows), f"{rows:,} parts of {TESTS} tests"
    folder, model = run.folder / f"recorded-{rows}", f"/models/{NAME}"
    folder.mkdir()
    body = parts.write_csv().encode()
    upload = partial(Request, body=body, headers={"Content-Type": "text/csv"})
    outcomes = parts.select("serial", "lot", "passed").write_csv().encode()
    with serving(servers.polylogit, folder) as server, pinned(two_cores()[1:]):
        for strength in (1, 100):
            server.send(upload(f"/train?name={NAME}&degree=1&lambda={strength}"))
        for lot in parts.iter_slices(STATION_ROWS):
            scores, ids = lot.drop("serial", "lot", "passed").to_numpy(order="c"), lot["serial"].to_list()
            server.send(json_request("/predict", model=NAME, scores=scores, id=ids, lot=lot["lot"].to_list()))
        for case, request in {
            "/outcomes": upload(f"{model}/outcomes", body=outcomes),
            "/compare, recorded": Request(f"{model}:2/compare?with={NAME}:1"),
            "/compare, CSV": upload(f"{model}:2/compare?with={NAME}:1"),
            "/monitor": Request(f"{model}/monitor"),
            "/report": Request(f"{model}/report"),
        }.items():
            server.send(request)
            yield compare(f"{case}, {size}", run.time({US: partial(server.send, request)}))


def _commands(run: Run, rows: int) -> Iterator[Row]:
    """Each round takes a new models folder, with no server, through every command."""
    parts = generate(two_scores(rows), run.seed).frame()
    file = _saved(run, "parts", parts.with_columns(serial=pl.format("SN{}", pl.int_range(rows))))
    seconds: dict[str, list[float]] = {}
    for number in range(1 if run.quick else 3):
        folder = run.folder / f"commands-{rows}-{number}"
        folder.mkdir()
        for command, *arguments in [
            ("train", file, "--name", NAME),
            ("predict", NAME, file, "-o", "decided.csv"),
            ("evaluate", NAME, file),
            ("outcomes", NAME, file),
            ("decisions", NAME, "-o", "recorded.csv"),
            ("monitor", NAME),
            ("models",),
            ("show", NAME),
            ("promote", f"{NAME}:1"),
            ("policy", NAME, "--threshold", 0.8),
            ("compare", f"{NAME}:2"),
            ("history", NAME),
            ("plot", NAME, "-o", "plot.svg"),
            ("report", NAME, "-o", "report.html"),
            ("export", NAME, "-o", "model.json"),
            ("import", "model.json"),
            ("delete", f"{NAME}:2"),
            ("backup", "backup.zip"),
            ("restore", "backup.zip", "--models-dir", "restored"),
            ("key",),
        ]:
            taken, _ = once(partial(run_command, [POLYLOGIT, command, *arguments], folder))
            seconds.setdefault(command, []).append(taken)
    for command, samples in seconds.items():
        yield compare(f"polylogit {command}, {rows:,} parts", {US: samples})
