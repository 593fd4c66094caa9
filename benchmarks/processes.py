"""Child processes: pinned to cores, watched for memory, and always stopped."""

import os
import signal
import socket
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from time import monotonic, sleep
from typing import IO

import psutil

from benchmarks.environments import ROOT
from benchmarks.errors import BenchmarkError
from benchmarks.memory import megabytes

LOOPBACK = "127.0.0.1"
CORES = sorted(os.sched_getaffinity(0))
START_SECONDS = 60
STOP_SECONDS = 5


def environment(**variables: str) -> dict[str, str]:
    """This process's variables, less any that would move polylogit off its defaults."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("POLYLOGIT_")}
    return inherited | {"PYTHONPATH": str(ROOT)} | variables


def run_command(command: Sequence[object], folder: Path) -> str:
    """Run a command to its end, and return what it printed."""
    words = [str(word) for word in command]
    done = subprocess.run(words, cwd=folder, env=environment(), capture_output=True, text=True)
    if done.returncode:
        raise BenchmarkError(f"`{' '.join(words)}` failed:\n{done.stderr[-2000:]}")
    return done.stdout


@contextmanager
def pinned(cores: Sequence[int]) -> Iterator[None]:
    """Keep this thread, and any process that it starts meanwhile, on these cores."""
    before = os.sched_getaffinity(0)
    os.sched_setaffinity(0, cores)
    try:
        yield
    finally:
        os.sched_setaffinity(0, before)


def two_cores() -> list[int]:
    if len(CORES) < 2:
        raise BenchmarkError("This suite needs two cores.")
    return CORES[:2]


def free_port() -> int:
    with socket.create_server((LOOPBACK, 0)) as listener:
        return listener.getsockname()[1]


@dataclass(frozen=True, slots=True)
class Child:
    process: psutil.Popen
    log: IO[str]

    def family(self) -> list[psutil.Process]:
        return [self.process, *self.process.children(recursive=True)]

    def memory(self, kind: str) -> float:
        """The megabytes of the largest process of its family."""
        return max(megabytes(member.pid, kind) for member in self.family())

    def output(self) -> str:
        self.log.seek(0)
        return self.log.read()

    def failure(self, what: str) -> BenchmarkError:
        return BenchmarkError(f"`{' '.join(self.process.args)}` {what}:\n{self.output()[-2000:]}")

    def wait_for(self, attempt: Callable[[], object]) -> float:
        """When the child stopped refusing connections. It must then listen on loopback alone."""
        end = monotonic() + START_SECONDS
        while self.process.poll() is None and monotonic() < end:
            with suppress(ConnectionError):
                attempt()
                answered = monotonic()
                break
            sleep(0.005)
        else:
            raise self.failure("did not come up")
        for link in (link for member in self.family() for link in member.net_connections()):
            if link.status == psutil.CONN_LISTEN and link.laddr.ip.removeprefix("::ffff:") != LOOPBACK:
                raise self.failure(f"listens on {link.laddr.ip}")
        return answered


@contextmanager
def started(
    command: Sequence[object],
    folder: Path,
    cores: Sequence[int] = CORES,
    variables: Mapping[str, str] | None = None,
) -> Iterator[Child]:
    """Run a command in the background, and end it and its children on leaving."""
    with tempfile.TemporaryFile("a+") as log:
        with pinned(cores):
            process = psutil.Popen(
                [str(word) for word in command],
                cwd=folder,
                env=environment(**variables or {}),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                process_group=0,
            )
        try:
            yield Child(process, log)
        finally:
            for request in (signal.SIGTERM, signal.SIGKILL):
                with suppress(ProcessLookupError, psutil.TimeoutExpired):
                    os.killpg(process.pid, request)
                    process.wait(STOP_SECONDS)
