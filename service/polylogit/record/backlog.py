"""When a process is to index what it has written.

The more parts are indexed together, the less each costs; but stations wait meanwhile, and every search reads
the backlog. Serial numbers go many times as fast as random ids, so the size follows the time that it takes.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager

FEWEST_PARTS, MOST_PARTS = 500, 32_000
ENTRY_PARTS = 64  # An entry by itself costs a search as much as these do.
SECONDS = 0.05


class Backlog:
    def __init__(self) -> None:
        self._parts, self._allowed = 0, FEWEST_PARTS

    @property
    def is_due(self) -> bool:
        return self._parts > self._allowed

    def add(self, entries: int, parts: int) -> None:
        self._parts += parts + ENTRY_PARTS * entries

    @contextmanager
    def clearing(self) -> Iterator[None]:
        started = time.monotonic()
        yield
        if time.monotonic() - started > SECONDS:
            self._allowed = max(self._allowed // 2, FEWEST_PARTS)
        elif self.is_due:
            self._allowed = min(self._allowed * 2, MOST_PARTS)
        self._parts = 0
