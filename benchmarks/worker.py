"""The far end of `Remote`: calls functions by name for the benchmark, in any environment."""

import os
import pickle
import sys
from collections.abc import Callable
from pkgutil import resolve_name
from typing import Any

from benchmarks.memory import megabytes, warm_allocator
from benchmarks.timing import clock

_prepared: list[Callable[[], object]] = []


def prepare(factory: str, *arguments: Any) -> tuple[int, Any]:
    """Keep the work that a factory returns. Gives its number, and its answer from a first call."""
    _prepared.append(resolve_name(factory)(*arguments))
    return len(_prepared) - 1, _prepared[-1]()


def time_prepared(number: int) -> float:
    return clock(_prepared[number])


def extra_memory(factory: str, *arguments: Any) -> float:
    """The megabytes by which the process's peak, once the work is done, exceeds what it held before."""
    work = resolve_name(factory)(*arguments)
    before = megabytes(os.getpid(), "VmRSS")
    work()
    return megabytes(os.getpid(), "VmHWM") - before


def main() -> None:
    warm_allocator()
    # Replies get the pipe to themselves, whatever a library prints.
    with os.fdopen(os.dup(sys.stdout.fileno()), "wb") as replies:
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
        while sys.stdin.buffer.peek(1):
            function, arguments = pickle.load(sys.stdin.buffer)
            pickle.dump(resolve_name(function)(*arguments), replies, pickle.HIGHEST_PROTOCOL)
            replies.flush()
