"""numpy costs little more for a hundred parts than for one, so small calls are decided together.

A transaction too costs little more, so they are also recorded together.
"""

import asyncio
from collections import deque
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
from polylogit.record.entries import Entry
from polylogit.store.store import Store

# Takes a call's answer. A call that fails gets None, and then meets its error alone.
Take = Callable[[Answer | None], None]
Kinds = dict[Kind, tuple[list[Reading], list[Take]]]
# Group commit: a write waits while each turn brings more parts for it, but for no more turns than this.
MOST_TURNS = 8


class Held(NamedTuple):
    """Replies that wait until their `entries` are recorded."""

    group: Group
    entries: list[Entry]
    takes: Sequence[Take]
    replies: Sequence[Answer]


class Turn:
    """The calls of this turn of the event loop, and those that wait for the next write to the record."""

    def __init__(self, store: Store, metrics: Metrics) -> None:
        self._settings, self._find, self._metrics = store.settings, cache(store.get), metrics
        self._watch, self._recorder = watch_of(store.settings), recorder_of(store.settings)
        self._calls: list[tuple[Call, Take]] = []
        self._to_record: Kinds = {}
        self._waited = 0  # turns that the next write has waited for
        self._held: list[Held] = []  # in the write that is under way
        self._unreported: deque[Group] = deque()
        self._ending = False

    def join(self, call: Call, take: Take) -> None:
        self._calls.append((call, take))
        if not self._ending:
            self._end_soon()

    def _end_soon(self) -> None:
        self._ending = True
        asyncio.get_running_loop().call_soon(self._end)

    def _end(self) -> None:
        """All the calls came before now, so one look for each model is never stale."""
        calls, self._calls, self._ending = self._calls, [], False
        at_once: Kinds = {}
        still_coming = False
        for call, take in calls:
            try:
                reading = read(self._settings, self._find, call)
            except Exception:
                take(None)
                continue
            _, kept, identified = reading.kind
            still_coming |= kept and identified
            kinds = self._to_record if kept and identified else at_once
            readings, takes = kinds.setdefault(reading.kind, ([], []))
            readings.append(reading)
            takes.append(take)
        self._find.cache_clear()
        for readings, takes in at_once.values():
            self._answer(readings, takes)
        if self._to_record and not self._held:
            if still_coming and self._waited < MOST_TURNS:
                self._waited += 1
                self._end_soon()
            else:
                self._record()
        while self._unreported:  # last, so that no answer waits for it, or is lost if it fails
            self._metrics.count(self._unreported.popleft().report(self._watch))

    def _answer(self, readings: Sequence[Reading], takes: Sequence[Take]) -> None:
        try:
            group = Group(readings)
            replies = group.replies(group.needs_record)  # first, so that no call is recorded and then fails
            entries = group.entries() if group.needs_record else []
        except Exception:
            _hand_out(takes, [None] * len(takes))
            return
        if entries:
            self._held.append(Held(group, entries, takes, replies))
        else:
            _hand_out(takes, replies)
        self._unreported.append(group)

    def _record(self) -> None:
        """What comes during this write goes into the next."""
        kinds, self._to_record, self._waited = self._to_record, {}, 0
        for readings, takes in kinds.values():
            self._answer(readings, takes)
        if not self._held:
            return
        loop = asyncio.get_running_loop()

        def settled(recorded: bool) -> None:
            with suppress(RuntimeError):  # The service has stopped meanwhile.
                loop.call_soon_threadsafe(self._release, recorded)

        self._recorder.submit([entry for held in self._held for entry in held.entries], settled)

    def _release(self, recorded: bool) -> None:
        held, self._held = self._held, []
        if self._to_record and not self._ending:
            self._end_soon()
        for group, _, takes, replies in held:
            if not recorded:
                self._metrics.unrecorded(group.identity.identified)
            _hand_out(takes, replies if recorded else group.replies(recorded=False))


def _hand_out(takes: Sequence[Take], replies: Sequence[Answer | None]) -> None:
    for take, reply in zip(takes, replies, strict=True):
        take(reply)
