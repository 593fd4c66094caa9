"""Figures that mean something only on an idle machine: `make soak ARGS="-k test_speed"`."""

import json
import os
import shutil
import subprocess
import sys
import time
import timeit
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPConnection

import numpy as np
import orjson
import pytest

from benchmarks.load import SCRIPT
from polylogit.model.demo import chips
from tests.running import until
from tests.soak.line import CSV, JSON, answered, large_lot, promote, train
from tests.soak.load import steadily
from tests.soak.processes import job_processes, peak_memory, processor_seconds, workers
from tests.soak.sizes import SOAK, report, size, soak_only, within

ROWS = size(100_000, 1_000_000)
# Ten times the size may take this many times the time: linear, with room for noise.
LINEAR = 15


@contextmanager
def station(server, model, scores):
    """Predicts over one connection, at a fraction of httpx's cost."""
    body = json.dumps({"model": model, "scores": scores}).encode()

    def decide():
        connection.request("POST", "/predict", body, JSON)
        response = connection.getresponse()
        assert (response.status, b'"accept"' in response.read()) == (200, True)

    with closing(HTTPConnection("127.0.0.1", server.port, timeout=60)) as connection:
        yield decide


def large_work(server, kind, folder):
    """One large request. curl sends it at low priority, so that only the service's work holds up stations."""
    body, parts = folder / "body", chips(ROWS // 10)[0].tolist()
    post = ["--header", "Content-Type: application/json", "--data-binary", f"@{body}"]
    body.write_bytes(
        large_lot("large", ROWS) if kind == "trainings" else orjson.dumps({"model": "demo", "scores": parts})
    )
    if kind == "exports":
        named = {"model": "demo", "scores": parts, "id": list(range(len(parts))), "lot": "large"}
        answered(server.http.post("/predict", json=named))
    request = {
        "trainings": [*post, f"{server.url}/train"],
        "batches": [*post, f"{server.url}/predict"],
        "exports": ["--header", "Accept: text/csv", f"{server.url}/decisions?lot=large"],
    }[kind]
    command = [
        "nice",
        "-n",
        "19",
        "curl",
        "--silent",
        "--fail",
        "--noproxy",
        "*",
        "--output",
        os.devnull,
        *request,
    ]
    return lambda: subprocess.run(command, check=True)


@pytest.mark.parametrize("kind", ["trainings", "batches", "exports"])
def test_predictions_keep_coming_during_large_work(server, kind, tmp_path, subtests):
    work, seconds, done = large_work(server, kind, tmp_path), size(0.2, 20), 0
    if SOAK:
        work()
    with server.client() as watcher, station(server, "demo", [0.25, 0.5]) as decide:
        decide()
        with steadily(2, lambda: answered(watcher.get("/health"))):
            with steadily(size(100, 500), decide) as idle:
                time.sleep(seconds)
            with steadily(size(100, 500), decide) as busy:
                end = time.monotonic() + seconds
                while time.monotonic() < end:
                    work()
                    done += 1
    at_rest, working = (np.percentile(times, [50, 99, 100]) * 1000 for times in (idle, busy))
    report(
        f"Median, 99th percentile and longest /predict in ms: idle {at_rest.round(2)}; "
        f"during {done} {kind} {working.round(2)}."
    )
    within(subtests, working[1], max(3 * at_rest[1], 5))


@soak_only
def test_work_gets_done_while_other_programs_keep_every_core_busy(serve):
    http, body = serve().http, large_lot("large", ROWS)
    train(http, "line")
    tasks = {
        "training": lambda: answered(http.post("/train", content=body, headers=JSON), 201),
        "file": lambda: answered(
            http.post("/predict?model=line", content="x1\n" + "1\n" * ROWS, headers=CSV)
        ),
    }
    idle = {name: min(timeit.repeat(task, number=1, repeat=2)) for name, task in tasks.items()}
    spin = [sys.executable, "-c", "import time\nwhile time.process_time() < 60: pass"]
    with ExitStack() as programs:
        for _ in os.sched_getaffinity(0):
            programs.callback(programs.enter_context(subprocess.Popen(spin)).kill)
        busy = {name: timeit.timeit(task, number=1) for name, task in tasks.items()}
    for name in tasks:
        report(f"A {name} of {ROWS:,} rows: {idle[name]:.1f} s idle, {busy[name]:.1f} s on busy cores.")
        assert busy[name] < 20 * idle[name]


@soak_only
@pytest.mark.skipif(not shutil.which("wrk"), reason="needs wrk")
def test_more_workers_than_cores_do_not_lower_throughput(serve, tmp_path):
    """With wrk, since a Python client needs a core to itself, and would be what is measured."""
    rates, body = {}, tmp_path / "body.json"
    body.write_text(json.dumps({"model": "demo", "scores": [[0.25, 0.5]] * 1000}))
    for count in (1, 2, 4):
        server = serve("--demo", workers=count)
        until(lambda: len(workers(server)) == count)  # noqa: B023
        time.sleep(3)
        command = ["wrk", "-t1", "-c32", "-d5", f"--script={SCRIPT}", f"{server.url}/predict", body]
        summary = json.loads(subprocess.check_output(command).splitlines()[-1])
        assert summary["errors"] == 0
        rates[count] = round(summary["requests"] / summary["seconds"])
        server.stop()
    report(f"Requests of 1,000 parts a second, by workers: {rates}.")
    assert min(rates.values()) > 0.9 * rates[1]


def cost(server, action, times):
    """The service's processor milliseconds for each call, which other programs hardly disturb."""
    action()
    before = processor_seconds(server)
    for _ in range(times):
        action()
    return round((processor_seconds(server) - before) / times * 1000, 3)


def check_growth(what, usual, tenfold, constant=()):
    report(f"{what}: " + "; ".join(f"{name} {usual[name]:g} to {tenfold[name]:g}" for name in usual) + ".")
    for name in usual:
        assert tenfold[name] < usual[name] * (1.5 if name in constant else 10 if "MB" in name else LINEAR), (
            name
        )


@soak_only
def test_training_grows_linearly_with_rows(serve):
    def measure(rows):
        server, body = serve(), large_lot("large", rows)

        def training():
            answered(server.http.post("/train", content=body, headers=JSON), 201)

        training()
        # Read now: after a later training the process may be replaced, to hand its memory back.
        peak = round(max(map(peak_memory, job_processes(server))))
        return {"ms": cost(server, training, 3), "MB": peak}

    check_growth("Training 100,000, then 1,000,000 rows", measure(100_000), measure(1_000_000))


@soak_only
def test_the_store_grows_linearly_and_predictions_do_not_slow(serve):
    server = serve()
    http, folder = server.http, server.models_dir
    train(http, "line")

    def measure(models, versions):
        for number in range(2, versions + 1):
            shutil.copy(folder / "line" / "1.json", folder / "line" / f"{number}.json")
        for number in range(1, models):
            (folder / f"model{number}").mkdir(exist_ok=True)
            shutil.copy(folder / "line" / "1.json", folder / f"model{number}")
        assert answered(http.get("/models"))["total"] == models
        with station(server, "line", [1]) as decide:
            figures = {"predict ms": cost(server, decide, 10_000)}
        return figures | {
            "list models ms": cost(server, lambda: answered(http.get("/models")), 30),
            "list versions ms": cost(server, lambda: answered(http.get("/models/line/versions")), 30),
            "new version ms": cost(
                server, lambda: answered(http.post("/models/line/policy", json=change), 201), 50
            ),
            "promote ms": cost(server, lambda: promote(http, "model1", 1), 100),
            "MB": round(peak_memory(workers(server)[0])),
        }

    change = {"threshold": 0.6}
    what = "100 models and 1,000 versions, then ten times as many"
    check_growth(what, measure(100, 1000), measure(1000, 10_000), constant=["predict ms"])
