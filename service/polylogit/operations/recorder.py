"""The one thread of a process that writes to the record. Whatever the database does, a caller soon hears."""

import math
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, cached_property, partial
from queue import SimpleQueue

from polylogit.errors import PolylogitError
from polylogit.operations.log import log_event
from polylogit.record.entries import Entry
from polylogit.settings import Settings

# A write that takes longer counts as failed. For stations, that is before nginx tries another replica; but a
# process's first write may have to make the tables. A file or a command can afford to wait.
STATION_SECONDS, FIRST_SECONDS, FILE_SECONDS = 1, 5, 15
POLL_SECONDS = 0.1
SWEEP_SECONDS = 60
SILENT = "The record's database does not answer."

# Hears, once and on any thread, whether its entries are in the record.
Settled = Callable[[bool], object]


@cache
def recorder_of(settings: Settings) -> "Recorder":
    return Recorder(settings)


class Recorder:
    """All that comes while one transaction is written goes into the next. `failure` is the latest cause."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._queue: SimpleQueue[tuple[Sequence[Entry], Settled]] = SimpleQueue()
        self._unsettled: set[Settled] = set()
        self._deadline = math.inf
        self.patience = FILE_SECONDS
        self.failure: str | None = None
        _in_background(self._work)
        _in_background(self._watch)

    def submit(self, entries: Sequence[Entry], settled: Settled) -> None:
        """While the database is overdue, they fail at once."""
        if time.monotonic() > self._deadline:
            self._note(self.failure or SILENT)
            settled(False)
        else:
            self._unsettled.add(settled)
            self._queue.put((entries, settled))

    def record(self, entries: Sequence[Entry]) -> bool:
        """Wait, and say whether these are in the record."""
        outcome: SimpleQueue[bool] = SimpleQueue()
        self.submit(entries, outcome.put)
        return outcome.get()

    def _work(self) -> None:
        least = FIRST_SECONDS
        while True:
            queued = [self._queue.get() for _ in range(max(1, self._queue.qsize()))]
            if least:  # On a busy machine the imports take seconds, which say nothing of the database.
                self._write(None)
            started = time.monotonic()
            self._deadline, least = started + max(self.patience, least), 0
            entries = [
                entry for entries, settled in queued if settled in self._unsettled for entry in entries
            ]
            failure = self._write(entries)
            slow_to_fail = failure and time.monotonic() > started + POLL_SECONDS
            self._deadline = -math.inf if slow_to_fail else math.inf
            self._note(failure)
            self._settle([settled for _, settled in queued], failure is None)
            while slow_to_fail and self._write([]):  # No station is made to find out whether it is back.
                time.sleep(POLL_SECONDS)
            self._deadline = math.inf

    @cached_property
    def _writer(self) -> Callable[[Sequence[Entry]], None]:
        from polylogit.record.database import database_of
        from polylogit.record.writing import write

        return partial(write, database_of(self._settings))

    def _write(self, entries: Sequence[Entry] | None) -> str | None:
        """Why it failed, if it did. With None, it only gets ready."""
        try:
            write = self._writer
            if entries is not None:
                write(entries)
        except PolylogitError as error:
            return error.detail
        except Exception as error:  # Its message might quote the address, or scores.
            return f"The record failed unexpectedly, with {type(error).__name__}."
        return None

    def _watch(self) -> None:
        while True:
            time.sleep(POLL_SECONDS)
            if self._unsettled and time.monotonic() > self._deadline:
                self._note(self.failure or SILENT)
                self._settle(list(self._unsettled), False)

    def _settle(self, waiting: Sequence[Settled], recorded: bool) -> None:
        for settled in waiting:
            try:
                self._unsettled.remove(settled)
            except KeyError:  # The other thread was first.
                continue
            settled(recorded)

    def _note(self, failure: str | None) -> None:
        before, self.failure = self.failure, failure
        if failure and failure != before:
            log_event("recording_stopped", cause=failure)
        elif before and not failure:
            log_event("recording_resumed")


def start_upkeep(settings: Settings) -> None:
    """For a process that serves stations. It opens a record that is in use, and applies `keep_days`."""
    recorder_of(settings).patience = STATION_SECONDS
    if settings.record and (settings.database_url or settings.record_file.exists()):
        recorder_of(settings).submit([], lambda recorded: None)
    if settings.keep_days:
        _in_background(lambda days=settings.keep_days: _sweep(settings, days))  # type: ignore[misc]


def _sweep(settings: Settings, days: float) -> None:
    from polylogit.record.database import database_of
    from polylogit.record.writing import drop_older

    while True:
        with suppress(PolylogitError):
            drop_older(database_of(settings), days)
        time.sleep(SWEEP_SECONDS)


def _in_background(work: Callable[[], None]) -> None:
    """A database that hangs must not keep the process from ending."""
    threading.Thread(target=work, daemon=True).start()
