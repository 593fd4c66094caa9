"""Sustained load from wrk."""

import json
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from benchmarks.errors import BenchmarkError
from benchmarks.processes import run_command
from benchmarks.servers import Server
from benchmarks.wire import Request

SCRIPT = Path(__file__).with_name("load.lua")
SERIAL = "#" * 12  # The script counts up here, as a line does.


class Load(NamedTuple):
    rate: float  # requests a second
    slow: float  # the 99th percentile of latency, in seconds


def require_wrk() -> None:
    if not shutil.which("wrk"):
        raise BenchmarkError("This suite needs wrk on the PATH; on Debian or Ubuntu, `apt install wrk`.")


def load(server: Server, requests: Sequence[Request], connections: int, seconds: int, folder: Path) -> Load:
    """The requests are lines of JSON, with one path and the same headers."""
    body, request = folder / "request.body", requests[0]
    body.write_bytes(b"\n".join(each.body for each in requests))
    headers = [f"--header={name}: {value}" for name, value in {**server.headers, **request.headers}.items()]
    command = ["wrk", "--threads=1", f"--connections={connections}", f"--duration={seconds}", "--timeout=30"]
    output = run_command([*command, *headers, f"--script={SCRIPT}", server.url + request.path, body], folder)
    server.send(request)  # waits out the requests that wrk left behind, which would slow the next server
    summary = json.loads(output.splitlines()[-1])
    if summary["errors"] or not summary["requests"]:
        raise server.child.failure(f"failed {summary['errors']} of {summary['requests']} requests")
    return Load(summary["requests"] / summary["seconds"], summary["slow"])
