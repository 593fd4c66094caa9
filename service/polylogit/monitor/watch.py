"""Gathering the decided parts. A station pays for one append; a thread sums and writes them each second."""

import gc
import threading
import time
from collections import deque
from collections.abc import Sequence
from functools import cache
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING

from polylogit.core.arrays import Indices, Matrix
from polylogit.model.loaded import LoadedModel
from polylogit.settings import Settings

if TYPE_CHECKING:
    from polylogit.monitor.gathering import Gathering, Observation

WRITE_SECONDS = 1.0
FLUSH_SECONDS = 3.0
HUNG_SECONDS = (
    15.0  # While a write hangs for longer, parts go uncounted, so that they cannot fill the memory.
)


@cache
def watch_of(settings: Settings) -> "Watch":
    """One for each process."""
    return Watch(settings)


def flush_monitor(settings: Settings) -> None:
    watch_of(settings).flush()


class Watch:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._waiting: deque[Observation] = deque()
        self._writing_since = 0.0
        self._flushes: SimpleQueue[threading.Event] = SimpleQueue()
        self._summing, self._started = threading.Lock(), threading.Lock()
        self.failing = False
        self._gathering: Gathering | None = None

    def observe(
        self,
        model: LoadedModel,
        scores: Matrix,
        decisions: Indices,
        sites: Sequence[str | None] | None,
        at: float | None = None,
    ) -> None:
        """`scores` is [features, rows], and must not change afterwards. `at` is a time other than now."""
        now = time.time()
        if not 0 < self._writing_since < now - HUNG_SECONDS:
            self._waiting.append((model, scores, decisions, sites, at or now))
        if self._started.acquire(blocking=False):
            threading.Thread(target=self._run, name="monitor", daemon=True).start()

    def flush(self) -> None:
        """Write what was observed. A database that is down is not waited for, and gets it when it is back."""
        if self._started.locked():
            self._sum()
            self._flushes.put(written := threading.Event())
            written.wait(0 if self.failing else FLUSH_SECONDS)
            self.failing |= not written.is_set()

    def _run(self) -> None:
        while True:
            try:
                written = self._flushes.get(timeout=WRITE_SECONDS)
            except Empty:
                written = threading.Event()
            gathering = self._sum()
            self._writing_since = time.time()
            self.failing = not gathering.write()
            self._writing_since = 0.0
            written.set()
            gc.collect(0)  # The service holds the collector back, and each write leaves cycles.

    def _sum(self) -> "Gathering":
        from polylogit.monitor.gathering import Gathering

        with self._summing:
            self._gathering = self._gathering or Gathering(self._settings)
            self._gathering.add([self._waiting.popleft() for _ in range(len(self._waiting))])
            return self._gathering
