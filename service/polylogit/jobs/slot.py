"""A low-priority process that does one task at a time.

Each slot is an executor of its own: in a shared pool, one killed worker fails every task.
"""

import asyncio
import gc
import os
import warnings
from collections.abc import Callable
from concurrent.futures import BrokenExecutor
from typing import Any, TypeVar

from polylogit.errors import Unavailable
from polylogit.jobs.lifeline import start_worker

T = TypeVar("T")

# loky replaces a process that a large task has left large, which is welcome.
warnings.filterwarnings("ignore", "A worker stopped while some jobs were given")


class Slots:
    """Tasks wait their turn for one of `count` processes, each started when it is first needed."""

    def __init__(self, count: int, niceness: int) -> None:
        self._niceness = niceness
        self._executors: list[Any] = [None] * count
        self._free: asyncio.LifoQueue[int] = asyncio.LifoQueue()
        self._turn = asyncio.Semaphore(count)  # Unlike the queue, it serves those who wait in order.
        for slot in range(count):
            self._free.put_nowait(slot)

    async def run(self, task: Callable[..., T], *arguments: Any) -> T:
        async with self._turn:
            slot = self._free.get_nowait()
            try:
                future = await asyncio.to_thread(self._submit, slot, task, arguments)
                result: T = await _result(self._executors[slot], asyncio.wrap_future(future))
                return result
            except MemoryError:
                raise Unavailable("The worker process ran out of memory; send fewer rows.") from None
            except BrokenExecutor:
                raise Unavailable(
                    "The worker process was killed, by lack of memory, a corrupt file or a signal; "
                    "check the file, and try again."
                ) from None
            finally:
                self._free.put_nowait(slot)

    def _submit(self, slot: int, task: Callable[..., T], arguments: tuple[Any, ...]) -> Any:
        from joblib.externals.loky import ProcessPoolExecutor

        if self._executors[slot] is not None:
            try:
                return self._executors[slot].submit(_tidily, task, arguments)
            except BrokenExecutor:
                self._executors[slot].shutdown()
        self._executors[slot] = ProcessPoolExecutor(
            1, initializer=start_worker, initargs=(os.getpid(), self._niceness)
        )
        return self._executors[slot].submit(_tidily, task, arguments)

    def close(self) -> None:
        for executor in filter(None, self._executors):
            feeder = getattr(executor._call_queue, "_thread", None)
            executor.shutdown(kill_workers=True)
            if feeder is not None:  # It holds semaphores, which would be reported as leaked if we left first.
                feeder.join(1)


async def _result(executor: Any, future: "asyncio.Future[Any]") -> Any:
    """If a process is killed while it sends its result, loky waits for the rest until its own end of the
    pipe is closed.
    """
    try:
        while not (await asyncio.wait([future], timeout=1))[0]:
            if any(process.exitcode for process in list(executor._processes.values())):
                with open(os.devnull) as nothing:  # noqa: PTH123 - it holds the number, which loky closes
                    os.dup2(nothing.fileno(), executor._result_queue._writer.fileno(), inheritable=False)
        return future.result()
    finally:
        future.cancel()


def _tidily(task: Callable[..., T], arguments: tuple[Any, ...]) -> T:
    """The collector is held back while a task runs, and a single plot leaves megabytes in cycles."""
    try:
        return task(*arguments)
    finally:
        gc.collect(0)
