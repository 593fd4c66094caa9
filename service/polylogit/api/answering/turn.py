"""numpy costs little more for a hundred parts than for one, so small calls are decided together."""

import asyncio
from collections.abc import Callable
from functools import cache

from polylogit.api.answering.calls import Call, answer_together
from polylogit.api.headers import Answer
from polylogit.api.metrics import Metrics
from polylogit.store.store import Store


class Turn:
    """`calls` came in this turn of the event loop. Each stands under the function that takes its answer."""

    def __init__(self, store: Store, metrics: Metrics) -> None:
        self.calls: dict[Callable[[Answer | None], None], Call] = {}
        self._settings, self._find, self._metrics = store.settings, cache(store.get), metrics

    def join(self, call: Call, take: Callable[[Answer | None], None]) -> None:
        if not self.calls:
            asyncio.get_running_loop().call_soon(self._end)
        self.calls[take] = call

    def _end(self) -> None:
        """All the calls came before now, so one look for each model is never stale."""
        calls, self.calls = self.calls, {}
        answers, counts = answer_together(self._settings, self._find, list(calls.values()))
        self._find.cache_clear()
        self._metrics.count(counts)
        for take, answer in zip(calls, answers, strict=True):
            take(answer)
