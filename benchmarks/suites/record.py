"""What the record and the monitor cost a station, and how they answer with ten million parts in SQLite."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from functools import partial
from http.client import HTTPConnection
from pathlib import Path
from time import perf_counter, sleep

import numpy as np

from benchmarks import servers
from benchmarks.environments import POLYLOGIT
from benchmarks.load import SERIAL, load, require_wrk
from benchmarks.processes import LOOPBACK, pinned, run_command, two_cores
from benchmarks.results import RATE, US, Row, compare
from benchmarks.run import Run
from benchmarks.servers import Launch, Server, serving
from benchmarks.timing import alternate
from benchmarks.traffic import Line
from benchmarks.wire import Request, json_request
from polylogit.core.decision.policy import Answers
from polylogit.monitor.watch import WRITE_SECONDS, watch_of
from polylogit.record.database import database_of
from polylogit.record.entries import Decided, entries_of, now
from polylogit.record.identity import Identity
from polylogit.record.writing import write
from polylogit.settings import Settings
from polylogit.store.store import Store

LINE, WIDE, OFF = Line(10, 2), Line(200, 1), "with both off"
STATIONS, SITES, LOT_PARTS, REQUESTS = 32, 4, 50_000, 2000
SECONDS = 5  # The monitor works up to a second late, so a short turn would leave much of that out.
ROUNDS = 7  # where there is a target, since single rounds differ by a tenth


def measure(run: Run) -> Iterator[Row]:
    require_wrk()
    for line in (LINE, WIDE):
        line.train(run.seed).save(run.folder / f"{line.name}.json")
    for name in ("rates", "file", "large"):
        (run.folder / name).mkdir()
        for line in (LINE, WIDE):
            run_command([POLYLOGIT, "import", f"../{line.name}.json", "--name", line.name], run.folder / name)
    yield from _rates(run, run.folder / "rates")
    yield _filled(run, run.folder / "file", run.rows(1_000_000), LOT_PARTS)
    yield _filled(run, run.folder / "large", run.rows(10_000_000), SITES)
    yield from _large(run, run.folder / "large", run.rows(10_000_000))


def _unrecorded(folder: Path, port: int) -> Launch:
    launch = servers.polylogit(folder, port)
    return replace(launch, variables={**launch.variables, "POLYLOGIT_RECORD": "false"})


def _requests(line: Line, parts: int, ids: str | None, random: np.random.Generator) -> list[Request]:
    """Each station has a lot and serial numbers of its own, and a part for each site."""
    requests = []
    for number in range(REQUESTS):
        station, sites = number % STATIONS, list(range(parts))
        scores = np.array(list(line.parts(parts, random)[0].values())).T.tolist()
        fields = {"model": line.name, "scores": scores, "lot": f"L{station}", "site": sites}
        if ids == "random":
            fields["id"] = [f"{random.bytes(4).hex()}{SERIAL}{random.bytes(2).hex()}" for _ in sites]
        elif ids:
            fields["id"] = [f"T{station}-{SERIAL}{site:02}" for site in sites]
        request = json_request("/predict", **fields)
        key = {"Idempotency-Key": SERIAL} if ids == "keyed" else {}
        requests.append(replace(request, headers={**request.headers, **key}))
    return requests


def _rates(run: Run, folder: Path) -> Iterator[Row]:
    def rate(server: Server, requests: list[Request]) -> float:
        measured = load(server, requests, STATIONS, 1 if run.quick else SECONDS, folder).rate
        sleep(WRITE_SECONDS)  # or the monitor's last sums would slow the other server
        return measured

    cases = [
        (f"{parts} in a request, {name}", LINE, parts, ids, target)
        for parts in (1, 4, 16)
        for name, ids, target in (("monitored", None, 0.85), ("recorded", "serial", 0.5))
    ] + [
        ("4 in a request, recorded, random ids", LINE, 4, "random", None),
        ("4 in a request, recorded, each with an Idempotency-Key", LINE, 4, "keyed", None),
        (f"4 in a request, recorded, {WIDE.scores} scores", WIDE, 4, "serial", None),
    ]
    random = np.random.default_rng([run.seed, 1])
    with (
        serving(servers.polylogit, folder) as on,
        serving(_unrecorded, folder) as off,
        pinned(two_cores()[1:]),
    ):
        for case, line, parts, ids, target in cases:
            rivals, requests = {US: on, OFF: off}, _requests(line, parts, ids, random)
            for server in rivals.values():
                server.send(requests[0])
            turns = {side: partial(rate, server, requests) for side, server in rivals.items()}
            rates = alternate(turns, ROUNDS, ROUNDS, 0) if target and not run.quick else run.alternate(turns)
            yield compare(case, rates, RATE, target=target)
        if b"polylogit_unrecorded_parts_total 0.0" not in on.send(Request("/metrics")):
            raise on.child.failure("answered parts without recording them")


def _large(run: Run, folder: Path, parts: int) -> Iterator[Row]:
    among = f"among {parts:,} parts"
    with serving(servers.polylogit, folder) as server, pinned(two_cores()[1:]):
        numbers = iter(np.random.default_rng(run.seed).integers(parts, size=10**6).tolist())
        cases = {
            f"Finding one part {among}": (lambda: f"/decisions?id=SN{next(numbers):08}", 0.01),
            f"A page of one lot {among}": (lambda: "/decisions?lot=L0", None),
            f"The monitor {among}": (lambda: f"/models/{LINE.name}/monitor", 0.2),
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


def _filled(run: Run, folder: Path, parts: int, together: int) -> Row:
    """Through the product's own writers, since sending so many parts would take much longer."""
    settings, random = Settings(models_dir=folder / "models"), np.random.default_rng([run.seed, 2])
    model = Store(settings).get(LINE.name)
    for lot, first in enumerate(range(0, parts, LOT_PARTS)):
        numbers = range(first, min(first + LOT_PARTS, parts))
        scores = random.normal(size=(LINE.scores, len(numbers)))
        ids, sites = [f"SN{number:08}" for number in numbers], [str(number % SITES) for number in numbers]
        answers, entries = model.decide(scores), []
        for start in range(0, len(numbers), together):
            own = slice(start, start + together)
            identity = Identity(ids[own], [f"L{lot}"] * len(ids[own]), site=sites[own])
            decided = Decided(model, scores[:, own], Answers(*(array[own] for array in answers)), identity)
            entries += entries_of(decided, now())
        for start in range(0, len(entries), 500):
            write(database_of(settings), entries[start : start + 500])
        watch_of(settings).observe(model, scores, answers.decision, sites)
        watch_of(settings).flush()
    database_of(settings).close()
    case = f"On disk, for each part of {LINE.scores} scores, sent {together:,} at a time"
    return compare(case, {US: [settings.record_file.stat().st_size / parts]}, "bytes")


def _export(server: Server, query: str) -> tuple[float, float]:
    """The seconds, and the most megabytes that the service's processes held together."""
    start, most = perf_counter(), 0
    with closing(HTTPConnection(LOOPBACK, server.port, timeout=servers.REPLY_SECONDS)) as connection:
        connection.request("GET", f"/decisions{query}", headers={**server.headers, "Accept": "text/csv"})
        reply = connection.getresponse()
        while reply.read(2**22):
            most = max(most, sum(process.memory_info().rss for process in server.child.family()))
    return perf_counter() - start, most / 1e6
