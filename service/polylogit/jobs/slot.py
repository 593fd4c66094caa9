"""Low-priority processes that each do one task at a time.

Each has a socket of its own. A pool's shared queue would fail every task when one worker is killed, hang if
it is killed while it answers, and hold the interpreter's lock while a large answer is copied.
"""

import asyncio
import gc
import os
import pickle
import socket
import traceback
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from copy import copy
from typing import Any, TypeVar

import psutil  # type: ignore[import-untyped]

from polylogit.errors import Unavailable
from polylogit.jobs.lifeline import start_worker

T = TypeVar("T")
# A process that a large task has left larger than this is replaced, to hand the memory back.
MOST_IDLE_BYTES = 500 * 10**6
_LOST = (EOFError, OSError, pickle.UnpicklingError)


class Slots:
    """Tasks wait their turn for one of `count` processes, each started when it is first needed.

    `last_task` saves what a process holds, before it is replaced or the slots are wound up.
    """

    def __init__(self, count: int, niceness: int, last_task: Callable[[], object] | None = None) -> None:
        self._threads = ThreadPoolExecutor(count)
        self._workers = [_Worker(niceness, last_task) for _ in range(count)]
        self._idle = list(self._workers)

    async def run(self, task: Callable[..., T], *arguments: Any) -> T:
        outcome: T | Exception = await asyncio.wrap_future(self._threads.submit(self._run, task, arguments))
        if isinstance(outcome, MemoryError):
            raise Unavailable("The worker process ran out of memory; send fewer rows.")
        if isinstance(outcome, Exception):
            raise copy(outcome)  # Raised itself, it would hold this frame and the arguments in a cycle.
        return outcome

    def _run(self, task: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
        worker = self._idle.pop()
        try:
            return worker.do(task, arguments)
        finally:
            self._idle.append(worker)

    async def wind_up(self) -> None:
        for worker in list(self._idle):
            await asyncio.to_thread(worker.retire)
        self.close()

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        for worker in self._workers:
            worker.end()


class _Worker:
    def __init__(self, niceness: int, last_task: Callable[[], object] | None) -> None:
        self._niceness, self._last_task = niceness, last_task
        self._process: Any = None

    def do(self, task: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
        """The task's result, or its error."""
        from joblib.externals.loky.backend import get_context

        if not (self._process and self._process.is_alive()):
            self.end()
            self._socket, theirs = socket.socketpair()
            process = get_context("loky").Process(target=_serve, args=(theirs, os.getpid(), self._niceness))
            with theirs:
                process.start()
            self._process = process
        try:
            outcome, size = self._ask(task, arguments)
        except _LOST:
            self.end()
            return Unavailable(
                "The worker process was killed, by lack of memory, a corrupt file or a signal; "
                "check the file, and try again."
            )
        if size > MOST_IDLE_BYTES:
            self.retire()
        return outcome

    def _ask(self, task: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
        with self._socket.makefile("rwb") as stream:
            pickle.dump((task, arguments), stream)
            stream.flush()
            return pickle.load(stream)

    def retire(self) -> None:
        if self._process and self._last_task:
            with suppress(*_LOST):
                self._ask(self._last_task, ())
        self.end()

    def end(self) -> None:
        process, self._process = self._process, None
        if process is not None:
            if process.is_alive():
                with suppress(psutil.NoSuchProcess):
                    psutil.Process(process.pid).kill()
            process.join()
            self._socket.close()


def _serve(connection: socket.socket, parent: int, niceness: int) -> None:
    start_worker(parent, niceness)
    connection.set_inheritable(False)  # or a task's own child would hide this process's death
    with suppress(EOFError, ConnectionError), connection.makefile("rwb") as stream:
        while True:
            pickle.dump((_outcome(*pickle.load(stream)), psutil.Process().memory_info().rss), stream)
            stream.flush()
            gc.collect(0)  # The collector is held back, and a single plot leaves megabytes in cycles.


def _outcome(task: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    try:
        return task(*arguments)
    except Exception as error:
        error.add_note(traceback.format_exc())
        return error
