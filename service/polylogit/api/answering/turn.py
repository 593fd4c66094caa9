"""numpy costs little more for a hundred parts than for one, so small calls are decided together.

A transaction too costs little more, so they are also recorded together.
"""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from functools import cache

from polylogit.api.answering.calls import Held, answer_together
from polylogit.api.answering.reading import Call
from polylogit.api.headers import Answer
from polylogit.api.metrics import Metrics
from polylogit.operations.recorder import recorder_of
from polylogit.record.entries import Entry
from polylogit.store.store import Store

Take = Callable[[Answer | None], None]


class Turn:
    """The calls of this turn of the event loop. Each comes with the function that takes its answer."""

    def __init__(self, store: Store, metrics: Metrics) -> None:
        self._calls: list[Call] = []
        self._takes: list[Take] = []
        self._held: list[tuple[Take, Held]] = []
        self._entries: list[Entry] = []
        self._writing = False
        self._settings, self._find, self._metrics = store.settings, cache(store.get), metrics

    def join(self, call: Call, take: Take) -> None:
        if not self._calls:
            asyncio.get_running_loop().call_soon(self._end)
        self._calls.append(call)
        self._takes.append(take)

    def _end(self) -> None:
        """All the calls came before now, so one look for each model is never stale."""
        calls, takes, self._calls, self._takes = self._calls, self._takes, [], []
        answers, counts, entries = answer_together(self._settings, self._find, calls)
        self._find.cache_clear()
        self._entries += entries
        for take, answer in zip(takes, answers, strict=True):
            if isinstance(answer, Held):
                self._held.append((take, answer))
            else:
                take(answer)
        self._record()
        self._metrics.count(counts)

    def _record(self) -> None:
        """What is decided during one write goes into the next."""
        if self._writing or not self._held:
            return
        loop, held, entries = asyncio.get_running_loop(), self._held, self._entries
        self._writing, self._held, self._entries = True, [], []

        def settled(outcome: Future[bool]) -> None:
            with suppress(RuntimeError):  # The service has stopped meanwhile.
                loop.call_soon_threadsafe(self._release, held, outcome.result())

        recorder_of(self._settings).submit(entries).add_done_callback(settled)

    def _release(self, held: Sequence[tuple[Take, Held]], recorded: bool) -> None:
        self._writing = False
        self._record()
        if not recorded:
            self._metrics.unrecorded(sum(answer.parts for _, answer in held))
        for take, answer in held:
            take(answer.if_recorded if recorded else answer.otherwise())
