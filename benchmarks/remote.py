"""Calling functions in another interpreter, where they are timed without the cost of the trip."""

import pickle
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from subprocess import PIPE, Popen
from typing import Any

from benchmarks.environments import python
from benchmarks.errors import BenchmarkError
from benchmarks.processes import environment


@dataclass(frozen=True, slots=True)
class Remote:
    """Functions are named as `module:function`, within the benchmarks package."""

    process: Popen

    def call(self, function: str, *arguments: Any) -> Any:
        try:
            pickle.dump((f"benchmarks.{function}", arguments), self.process.stdin, pickle.HIGHEST_PROTOCOL)
            self.process.stdin.flush()
            return pickle.load(self.process.stdout)
        except (EOFError, BrokenPipeError):
            raise BenchmarkError(f"{function} failed; its traceback is above.") from None

    def prepare(self, factory: str, *arguments: Any) -> tuple[Callable[[], float], Any]:
        """A timer for the work that a factory returns, and that work's answer."""
        number, answer = self.call("worker:prepare", f"benchmarks.{factory}", *arguments)
        return partial(self.call, "worker:time_prepared", number), answer


@contextmanager
def remote(interpreter: Path | None = None) -> Iterator[Remote]:
    """A fresh process; unless told otherwise, one that has the peer libraries."""
    command = [interpreter or python("libraries"), "-c", "from benchmarks.worker import main; main()"]
    with Popen(command, stdin=PIPE, stdout=PIPE, env=environment()) as process:
        yield Remote(process)
