"""Starting each server on loopback and on one core, and sending it requests."""

import json
import secrets
import socket
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from http.client import HTTPConnection
from pathlib import Path
from time import monotonic

from benchmarks.environments import POLYLOGIT, python
from benchmarks.errors import BenchmarkError
from benchmarks.models import NAME
from benchmarks.processes import LOOPBACK, Child, free_port, started, two_cores
from benchmarks.wire import Request

KEY = secrets.token_urlsafe(32)
REPLY_SECONDS = 300


@dataclass(frozen=True, slots=True)
class Launch:
    command: Sequence[object]
    variables: Mapping[str, str] = field(default_factory=dict)
    headers: Mapping[str, str] = field(default_factory=dict)  # for every request


Launcher = Callable[[Path, int], Launch]


def polylogit(folder: Path, port: int) -> Launch:
    return Launch(
        [POLYLOGIT, "serve", "--port", port], {"POLYLOGIT_API_KEY": KEY}, {"Authorization": f"Bearer {KEY}"}
    )


def uvicorn(module: str) -> Launcher:
    def launch(folder: Path, port: int) -> Launch:
        command = [python("libraries"), "-m", "uvicorn", f"benchmarks.peers.{module}:app", *_address(port)]
        return Launch([*command, "--no-access-log", "--no-proxy-headers", "--log-level", "warning"])

    return launch


def mlserver(folder: Path, port: int) -> Launch:
    settings = {
        "host": LOOPBACK,
        "http_port": port,
        "grpc_port": free_port(),
        "parallel_workers": 0,  # on one core, a pool of workers only adds a hop
        "debug": False,
        "gzip_enabled": False,
        "metrics_endpoint": None,
    }
    model = {"name": NAME, "implementation": "benchmarks.peers.mlserver_runtime.Runtime"}
    (folder / "settings.json").write_text(json.dumps(settings))
    (folder / "model-settings.json").write_text(json.dumps(model))
    return Launch([python("mlserver").with_name("mlserver"), "start", "."])


def kserve(folder: Path, port: int) -> Launch:
    return Launch([python("kserve"), "-m", "benchmarks.peers.kserve_app", LOOPBACK, port])


def bentoml(folder: Path, port: int) -> Launch:
    command = [python("bentoml"), "-m", "bentoml", "serve", "benchmarks.peers.bentoml_app:Parts"]
    variables = {"BENTOML_HOME": str(folder / "bentoml"), "BENTOML_DO_NOT_TRACK": "true"}
    return Launch([*command, *_address(port), "--do-not-track", "--quiet"], variables)


def _address(port: int) -> list[object]:
    return ["--host", LOOPBACK, "--port", port]


@dataclass(frozen=True, slots=True)
class Server:
    child: Child
    port: int
    headers: Mapping[str, str]
    start_seconds: float = 0.0

    @property
    def url(self) -> str:
        return f"http://{LOOPBACK}:{self.port}"

    def send(self, request: Request) -> bytes:
        """With the standard library's client, which adds next to nothing to a large request's time."""
        method = "GET" if request.body is None else "POST"
        with closing(HTTPConnection(LOOPBACK, self.port, timeout=REPLY_SECONDS)) as connection:
            connection.request(method, request.path, request.body, {**self.headers, **request.headers})
            reply = connection.getresponse()
            body = reply.read()
        if reply.status >= 300:
            raise Refusal(f"{request.path} answered {reply.status}: {body[:500]!r}")
        return body


class Refusal(BenchmarkError, ConnectionError):
    """An error status. A starting server may give one until its model has loaded."""


@contextmanager
def serving(launcher: Launcher, folder: Path, first: Request | None = None) -> Iterator[Server]:
    """A server that has answered its first request, or without one, has opened its port."""
    port = free_port()
    launch = launcher(folder, port)
    begun = monotonic()
    with started(launch.command, folder, two_cores()[:1], launch.variables) as child:
        server = Server(child, port, launch.headers)
        answered = child.wait_for(
            lambda: server.send(first) if first else socket.create_connection((LOOPBACK, port)).close()
        )
        yield replace(server, start_seconds=answered - begun)
