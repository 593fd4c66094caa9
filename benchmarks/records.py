"""Each suite's latest results on disk, with the conditions under which they were measured."""

import os
import platform
import re
from dataclasses import dataclass
from datetime import date
from importlib.metadata import version
from pathlib import Path

import numpy  # noqa: F401  (loads the BLAS that threadpoolctl reports)
import psutil
from pydantic import TypeAdapter
from threadpoolctl import threadpool_info

from benchmarks.environments import HOME, REQUIREMENTS
from benchmarks.results import Row
from benchmarks.run import Run

OUR_LIBRARIES = ("polylogit", "numpy", "scipy", "polars", "pydantic", "dask")


@dataclass(frozen=True, slots=True)
class Record:
    suite: str
    conditions: dict[str, str]
    rows: list[Row]


_JSON = TypeAdapter(Record)


def path(suite: str) -> Path:
    return HOME / f"{suite}.json"


def save(suite: str, run: Run, rows: list[Row]) -> None:
    path(suite).write_bytes(_JSON.dump_json(Record(suite, _conditions(run), rows), indent=1))


def load(suite: str) -> Record:
    return _JSON.validate_json(path(suite).read_bytes())


def _conditions(run: Run) -> dict[str, str]:
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    hardware = [
        processor[1] if processor else platform.machine(),
        f"{len(os.sched_getaffinity(0))} cores",
        f"{psutil.virtual_memory().total / 2**30:.0f} GiB",
        f"{platform.system()} {platform.machine()}",
    ]
    blas = {
        f"{pool['internal_api']} {pool['version']}, {pool.get('architecture', 'default')} kernel"
        for pool in threadpool_info()
        if pool["user_api"] == "blas" and "numpy" in pool["filepath"]
    }
    ours = [f"Python {platform.python_version()}", *(f"{name} {version(name)}" for name in OUR_LIBRARIES)]
    peers = {pin.replace("==", " ") for pins in REQUIREMENTS.values() for pin in pins}
    return {
        "Run": f"{date.today()}, {'quick' if run.quick else 'full'}, seed {run.seed}",
        "Hardware": ", ".join(hardware),
        "BLAS": "; ".join(sorted(blas)) or "unknown",
        "Ours": ", ".join(ours),
        "Peers": ", ".join(sorted(peers)),
    }
