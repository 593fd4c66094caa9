"""numpy costs little more for a hundred parts than for one, so small calls are decided together.

A transaction too costs little more, so they are also recorded together.
"""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from polylogit.api.answering.calls import Group
from polylogit.api.answering.reading import Call, Kind, Reading, read
from polylogit.api.headers import Answer
from polylogit.api.metrics import Metrics
from polylogit.monitor.watch import watch_of
from polylogit.operations.recorder import recorder_of
from polylogit.record.entries import Entry, entries_of, now
from polylogit.store.store import Store

# Takes a call's answer. A call that fails gets None, and then meets its error alone.
Take = Callable[[Answer | None], None]


class Held(NamedTuple):
    """Replies that wait until their `entries` are recorded."""

    group: Group
    entries: list[Entry]
    takes: Sequence[Take]
    replies: Sequence[Answer]


class Turn:
    """The calls of this turn of the event loop."""

    def __init__(self, store: Store, metrics: Metrics) -> None:
        self._settings, self._find, self._metrics = store.settings, cache(store.get), metrics
        self._watch, self._recorder = watch_of(store.settings), recorder_of(store.settings)
        self._calls: list[tuple[Call, Take]] = []
        self._held: list[Held] = []
        self._writing = False

    def join(self, call: Call, take: Take) -> None:
        if not self._calls:
            asyncio.get_running_loop().call_soon(self._end)
        self._calls.append((call, take))

    def _end(self) -> None:
        """All the calls came before now, so one look for each model is never stale."""
        calls, self._calls = self._calls, []
        kinds: dict[Kind, tuple[list[Reading], list[Take]]] = {}
        for call, take in calls:
            try:
                reading = read(self._settings, self._find, call)
            except Exception:
                take(None)
                continue
            readings, takes = kinds.setdefault(reading.kind, ([], []))
            readings.append(reading)
            takes.append(take)
        self._find.cache_clear()
        for readings, takes in kinds.values():
            self._answer(readings, takes)
        self._record()

    def _answer(self, readings: Sequence[Reading], takes: Sequence[Take]) -> None:
        try:
            group = Group(readings)
            replies = group.replies(group.needs_record)  # first, so that no call is recorded and then fails
            entries = list(entries_of(group.decided(), now())) if group.needs_record else []
        except Exception:
            _hand_out(takes, [None] * len(takes))
            return
        if entries:
            self._held.append(Held(group, entries, takes, replies))
        else:
            _hand_out(takes, replies)
        self._metrics.count(group.report(self._watch))

    def _record(self) -> None:
        """What is decided during one write goes into the next."""
        if self._writing or not self._held:
            return
        loop, held = asyncio.get_running_loop(), self._held
        self._writing, self._held = True, []

        def settled(recorded: bool) -> None:
            with suppress(RuntimeError):  # The service has stopped meanwhile.
                loop.call_soon_threadsafe(self._release, held, recorded)

        self._recorder.submit([entry for one in held for entry in one.entries], settled)

    def _release(self, held: Sequence[Held], recorded: bool) -> None:
        """The next write waits for one more turn, in which these stations' next parts may join it."""
        self._writing = False
        if self._held:
            asyncio.get_running_loop().call_soon(self._end)
        for group, _, takes, replies in held:
            if not recorded:
                self._metrics.unrecorded(group.identity.identified)
            _hand_out(takes, replies if recorded else group.replies(recorded=False))


def _hand_out(takes: Sequence[Take], replies: Sequence[Answer | None]) -> None:
    for take, reply in zip(takes, replies, strict=True):
        take(reply)
