"""What the record and the monitor cost a station, and how they answer with ten million parts in SQLite."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from functools import partial
from http.client import HTTPConnection
from pathlib import Path
from time import perf_counter

import numpy as np

from benchmarks import servers
from benchmarks.environments import POLYLOGIT
from benchmarks.load import SERIAL, load, require_wrk
from benchmarks.processes import LOOPBACK, pinned, run_command, two_cores
from benchmarks.results import RATE, US, Row, compare
from benchmarks.run import Run
from benchmarks.servers import Launch, Server, serving
from benchmarks.traffic import Line
from benchmarks.wire import Request, json_request
from polylogit.monitor.watch import watch_of
from polylogit.record.database import database_of
from polylogit.record.entries import Decided, entries_of, now
from polylogit.record.identity import Identity
from polylogit.record.writing import write
from polylogit.settings import Settings
from polylogit.store.store import Store

LINE, NAME, OFF = Line(10, 2), "line", "with both off"
SITES, LOT_PARTS, REQUESTS = 4, 50_000, 2000


def measure(run: Run) -> Iterator[Row]:
    require_wrk()
    LINE.train(run.seed).save(run.folder / "model.json")
    for name in ("rates", "large"):
        (run.folder / name).mkdir()
        run_command([POLYLOGIT, "import", "../model.json", "--name", NAME], run.folder / name)
    yield from _rates(run, run.folder / "rates")
    yield from _large(run, run.folder / "large", run.rows(10_000_000))


def _unrecorded(folder: Path, port: int) -> Launch:
    launch = servers.polylogit(folder, port)
    return replace(launch, variables={**launch.variables, "POLYLOGIT_RECORD": "false"})


def _rates(run: Run, folder: Path) -> Iterator[Row]:
    def rate(server: Server, requests: list[Request]) -> float:
        return load(server, requests, 32, 1 if run.quick else 2, folder).rate

    random = np.random.default_rng([run.seed, 1])
    with (
        serving(servers.polylogit, folder) as on,
        serving(_unrecorded, folder) as off,
        pinned(two_cores()[1:]),
    ):
        for parts in (1, 4, 16):
            anonymous, named = [], []
            for _ in range(REQUESTS):
                scores = np.array(list(LINE.parts(parts, random)[0].values())).T.tolist()
                request = partial(json_request, "/predict", model=NAME, scores=scores)
                anonymous.append(request())
                named.append(request(id=[f"SN{SERIAL}{part:02}" for part in range(parts)], lot="L17"))
            for name, requests, target in (("monitored", anonymous, 0.85), ("recorded", named, 0.5)):
                rivals = {US: on, OFF: off}
                for server in rivals.values():
                    server.send(requests[0])
                rates = run.alternate(
                    {side: partial(rate, server, requests) for side, server in rivals.items()}
                )
                yield compare(f"{parts} in a request, {name}", rates, RATE, target=target)
        if b"polylogit_unrecorded_parts_total 0.0" not in on.send(Request("/metrics")):
            raise on.child.failure("answered parts without recording them")


def _large(run: Run, folder: Path, parts: int) -> Iterator[Row]:
    settings, among = Settings(models_dir=folder / "models"), f"among {parts:,} parts"
    _fill(settings, parts, run.seed)
    size = settings.record_file.stat().st_size
    yield compare(f"On disk, for each part of {LINE.scores} scores", {US: [size / parts]}, "bytes")
    with serving(servers.polylogit, folder) as server, pinned(two_cores()[1:]):
        numbers = iter(np.random.default_rng(run.seed).integers(parts, size=10**6).tolist())
        cases = {
            f"Finding one part {among}": (lambda: f"/decisions?id=SN{next(numbers):08}", 0.01),
            f"A page of one lot {among}": (lambda: "/decisions?lot=L0", None),
            f"The monitor {among}": (lambda: f"/models/{NAME}/monitor", 0.2),
        }
        for case, (path, ceiling) in cases.items():
            server.send(Request(path()))
            yield compare(
                case, run.time({US: lambda path=path: server.send(Request(path()))}), ceiling=ceiling
            )
        _, short = _export(server, "?lot=L0")
        seconds, whole = _export(server, "")
        yield compare(f"Exporting {parts:,} parts", {US: [seconds]})
        yield compare("Memory while exporting them", {US: [whole], "one lot": [short]}, "MB", target=0.8)


def _fill(settings: Settings, parts: int, seed: int) -> None:
    """Through the product's own writers, since sending so many parts would take much longer."""
    model, random = Store(settings).get(NAME), np.random.default_rng([seed, 2])
    for lot, first in enumerate(range(0, parts, LOT_PARTS)):
        numbers = range(first, min(first + LOT_PARTS, parts))
        scores = random.normal(size=(LINE.scores, len(numbers)))
        sites = [str(number % SITES) for number in numbers]
        identity = Identity([f"SN{number:08}" for number in numbers], [f"L{lot}"] * len(numbers), site=sites)
        decided = Decided(model, scores, model.decide(scores), identity)
        write(database_of(settings), list(entries_of(decided, now())))
        watch_of(settings).observe(model, scores, decided.answers.decision, sites)
        watch_of(settings).flush()
    database_of(settings).close()


def _export(server: Server, query: str) -> tuple[float, float]:
    """The seconds, and the most megabytes that the service's processes held together."""
    start, most = perf_counter(), 0
    with closing(HTTPConnection(LOOPBACK, server.port, timeout=servers.REPLY_SECONDS)) as connection:
        connection.request("GET", f"/decisions{query}", headers={**server.headers, "Accept": "text/csv"})
        reply = connection.getresponse()
        while reply.read(2**22):
            most = max(most, sum(process.memory_info().rss for process in server.child.family()))
    return perf_counter() - start, most / 1e6
