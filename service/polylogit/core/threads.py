"""Sharing blocks of rows out among the cores."""

import math
import os
import sys
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import cache
from threading import Event
from typing import Any, TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

T = TypeVar("T")
MOST_THREADS = 8

# glibc maps each large array afresh, and hands it back when freed, until it has seen a larger one go.
# Without this, page faults on our many short-lived arrays take longer than the arithmetic.
np.empty(31 * 2**20, np.uint8)


def stretches(rows: int, most: int) -> list[slice]:
    """Even stretches of at most `most` rows; one, if there are no rows. Two cores share them equally."""
    return _cut(rows, 1 if rows <= most else 2 * math.ceil(rows / most / 2))


def _cut(rows: int, count: int) -> list[slice]:
    return [slice(rows * at // count, rows * (at + 1) // count) for at in range(count)]


def add_up(values: Iterable[Any]) -> Any:
    """None stands for the sum of nothing, as for a piece whose rows were all left out."""
    total = None
    for value in values:
        if value is not None:
            total = value if total is None else total + value
    return total


@np.errstate(all="ignore")
def add_in_turn(measure: Callable[[Any], T], pieces: Sequence[Any]) -> Any:
    return add_up(map(measure, pieces))


def add_on_threads(measure: Callable[[Any], T], pieces: Sequence[Any]) -> Any:
    """Each thread adds up a fixed stretch of the pieces, so that the same data gives the same sum."""
    if len(pieces) < 2 or cores() < 2:
        return add_in_turn(measure, pieces)
    first, *rest = _cut(len(pieces), min(len(pieces), cores()))
    others = [_pool(os.getpid()).submit(add_in_turn, measure, pieces[stretch]) for stretch in rest]
    return add_up([add_in_turn(measure, pieces[first]), *(other.result() for other in others)])


def on_threads(work: Callable[[Any], T], pieces: Sequence[Any]) -> Any:
    """A list of the results, in order."""
    return add_on_threads(lambda piece: [work(piece)], pieces)


def side_by_side(
    first: Callable[[], object],
    work: Callable[[T], object],
    pieces: Sequence[T],
    at_once: int,
    progress: Callable[[float], None],
) -> None:
    """`first` on this thread, and `work` on each piece. An error in `first` is the one that is raised."""
    first_ended = Event()
    with ThreadPoolExecutor(at_once) as pool:  # Not the shared pool, on which the work itself may wait.
        try:
            if at_once > 1:
                pool.submit(first_ended.wait)  # holds the place of `first`
            results = (pool.map if at_once > 1 else map)(work, pieces)
            first()
            first_ended.set()
            for done, _ in enumerate(results, 1):
                progress(done / len(pieces))
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            first_ended.set()


@cache
def cores() -> int:
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(MOST_THREADS, usable or 1)


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One for each process, since threads do not survive a fork."""
    return ThreadPoolExecutor(cores(), "polylogit")


def one_blas_thread() -> AbstractContextManager[Any]:
    """Our threads already share the work out, and those of BLAS would only compete with them."""
    # SciPy brings a BLAS of its own, which a controller sees only once it is loaded.
    limited: AbstractContextManager[Any] = _blas("scipy.linalg" in sys.modules).limit(limits=1)
    return limited


@cache
def _blas(with_scipy: bool) -> Any:
    return ThreadpoolController().select(user_api="blas")
