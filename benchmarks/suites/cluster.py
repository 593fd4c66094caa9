"""Training on more rows than memory holds: on one Dask worker, on two, and with no scheduler."""

import json
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from time import perf_counter, sleep
from typing import NamedTuple

from distributed import Client

from benchmarks.agreement import same_cost
from benchmarks.datasets import generate
from benchmarks.environments import POLYLOGIT
from benchmarks.errors import BenchmarkError
from benchmarks.memory import megabytes
from benchmarks.models import FIT_ARGUMENTS, NAME, two_scores
from benchmarks.processes import LOOPBACK, START_SECONDS, Child, free_port, run_command, started, two_cores
from benchmarks.results import US, Row, compare
from benchmarks.run import Run
from benchmarks.timing import alternate

DASK = Path(sys.executable).with_name("dask")
LOCAL_ONLY = ["--host", LOOPBACK, "--no-dashboard", "--dashboard-address", f"{LOOPBACK}:0"]
ONE, TWO, ALONE = "one worker", "two workers", "no scheduler"


class Outcome(NamedTuple):
    seconds: float
    cost: float
    peaks: dict[str, float]  # megabytes, for each process


def measure(run: Run) -> Iterator[Row]:
    files, shape = 8 if run.quick else 50, two_scores(run.rows(1_000_000))
    (run.folder / "history").mkdir()
    for lot in range(files):
        generate(shape, run.seed, lot).frame().write_parquet(run.folder / "history" / f"{lot:02}.parquet")
    rows = files * shape.rows

    ways = {
        name: partial(_train, run.folder, workers, rows) for workers, name in enumerate([ALONE, ONE, TWO])
    }
    outcomes = alternate(ways, least=1, most=1 if run.quick else 3, seconds=75)
    for name in (ONE, TWO):
        for outcome in outcomes[name]:
            same_cost(name, outcome.cost, outcomes[ALONE][0].cost)

    seconds = {name: [outcome.seconds for outcome in runs] for name, runs in outcomes.items()}
    yield compare(f"{rows:,} rows, {TWO}", {US: seconds[TWO], ONE: seconds[ONE]}, target=1.5, charted=True)
    yield compare(f"{rows:,} rows, {ALONE}", {US: seconds[ALONE]})
    for name, runs in outcomes.items():
        for process in runs[0].peaks:
            peaks = [outcome.peaks[process] for outcome in runs]
            yield compare(f"Peak memory, {name}: {process}", {US: peaks}, "MB", ceiling=1000)


def _train(folder: Path, workers: int, rows: int) -> Outcome:
    """One whole command, on a cluster started for it alone."""
    command = [POLYLOGIT, "train", "history/*.parquet", *FIT_ARGUMENTS]
    with ExitStack() as stack:
        cluster: dict[str, Child] = {}
        if workers:
            address = f"tcp://{LOOPBACK}:{free_port()}"
            cluster = stack.enter_context(_cluster(folder, address, workers))
            command += ["--scheduler", address]
        start, peak = perf_counter(), 0.0
        child = stack.enter_context(started(command, folder, two_cores()))
        while child.process.poll() is None:
            peak = max(peak, megabytes(child.process.pid, "VmHWM"))
            sleep(0.02)
        seconds = perf_counter() - start
        if child.process.returncode:
            raise child.failure("failed")
        peaks = {"command": peak} | {name: member.memory("VmHWM") for name, member in cluster.items()}
    training = json.loads(run_command([POLYLOGIT, "show", NAME, "--json"], folder))["training"]
    if training["rows"] != rows:
        raise BenchmarkError(f"The fit used {training['rows']:,} of {rows:,} rows.")
    return Outcome(seconds, training["cost"], peaks)


@contextmanager
def _cluster(folder: Path, address: str, workers: int) -> Iterator[dict[str, Child]]:
    """A scheduler, and single-threaded workers with a core each."""
    with ExitStack() as stack:
        scheduler = [DASK, "scheduler", *LOCAL_ONLY, "--port", address.rpartition(":")[2]]
        members = {"scheduler": stack.enter_context(started(scheduler, folder, two_cores()))}
        for number, core in enumerate(two_cores()[:workers], 1):
            worker = [DASK, "worker", address, *LOCAL_ONLY, "--nthreads", 1, "--no-nanny"]
            members[f"worker {number}"] = stack.enter_context(started(worker, folder, [core]))
        with Client(address, timeout=START_SECONDS) as client:
            for member in members.values():
                member.wait_for(partial(client.wait_for_workers, workers, START_SECONDS))
        yield members
