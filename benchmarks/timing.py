"""Timing one piece of work, and letting rivals take turns."""

from collections.abc import Callable, Mapping
from statistics import median
from time import perf_counter, sleep
from typing import TypeVar

T = TypeVar("T")

SHORTEST_TURN = 0.1  # seconds; quick work is repeated for this long
PAUSE = 0.1  # seconds; BLAS and OpenMP threads spin on after their work, and would slow the next rival


def once(work: Callable[[], T]) -> tuple[float, T]:
    """The seconds that one call takes, and its result."""
    start = perf_counter()
    result = work()
    return perf_counter() - start, result


def clock(work: Callable[[], object]) -> float:
    """The median seconds of a call, over one turn."""
    seconds: list[float] = []
    end = perf_counter() + SHORTEST_TURN
    while not seconds or perf_counter() < end:
        seconds.append(once(work)[0])
    return median(seconds)


def alternate(
    rivals: Mapping[str, Callable[[], T]], least: int, most: int, seconds: float
) -> dict[str, list[T]]:
    """Give each rival one turn a round, reversing the order each time.

    Past `least` rounds, another starts only while `seconds` have not run out.
    """
    samples: dict[str, list[T]] = {name: [] for name in rivals}
    end = perf_counter() + seconds
    for done in range(most):
        if done >= least and perf_counter() > end:
            break
        for name in list(rivals)[:: -1 if done % 2 else 1]:
            sleep(PAUSE)
            samples[name].append(rivals[name]())
    return samples
