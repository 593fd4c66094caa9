"""What the suites of one run have in common."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TypeVar

from benchmarks.remote import Remote
from benchmarks.timing import alternate, clock

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Run:
    quick: bool
    seed: int
    # Each suite has its own of these two.
    folder: Path = field(compare=False)
    peer: Remote = field(compare=False)

    def rows(self, full: int) -> int:
        """How many rows stand for `full` in this run."""
        return max(full // 25, min(full, 2_000)) if self.quick else full

    def alternate(self, rivals: Mapping[str, Callable[[], T]]) -> dict[str, list[T]]:
        least, most, seconds = (1, 2, 1.0) if self.quick else (3, 7, 4.0)
        return alternate(rivals, least, most, seconds)

    def time(self, rivals: Mapping[str, Callable[[], object]]) -> dict[str, list[float]]:
        return self.alternate({name: partial(clock, work) for name, work in rivals.items()})
