"""Adding the pieces up on Dask's workers. Only sums, and samples of a stated size, come back."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import Any

from polylogit.core.dataset import Adder
from polylogit.core.threads import add_in_turn, add_up
from polylogit.errors import Unavailable, needs_extra
from polylogit.tables.frames import table_of_frame

with needs_extra("cluster", "Training on Dask"):
    from dask.delayed import Delayed, delayed
    from distributed import Client, KilledWorker, default_client
    from distributed.comm.core import CommClosedError
    from distributed.exceptions import WorkerStartTimeoutError

CONNECT_SECONDS = 10
WORKER_SECONDS = 60
RESTART_SECONDS = 20  # for a worker to come back, once the last has died
POLL_SECONDS = 1
FAN_IN = 8


@contextmanager
def adder_on(scheduler: str | None) -> Iterator[Adder]:
    """Without an address, Dask's own default runs the work: the caller's client, or threads."""
    with ExitStack() as stack:
        client = None
        if scheduler is not None:
            try:
                client = stack.enter_context(Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False))
                client.wait_for_workers(1, WORKER_SECONDS)
            except (OSError, ValueError) as error:
                raise Unavailable(f"The Dask scheduler at {scheduler} cannot be used: {error}") from None
        else:
            with suppress(ValueError):
                client = default_client()
        # A cluster that grows on demand starts with no workers, and may take any time to get one.
        yield partial(_add, client, RESTART_SECONDS if client and client.nthreads() else None)


def _add(client: Any, patience: float | None, measure: Callable[[Any], Any], pieces: Sequence[Any]) -> Any:
    sums = [delayed(partial(add_in_turn, measure))([piece]) for piece in pieces]
    while len(sums) > 1:
        sums = [delayed(add_up)(sums[start : start + FAN_IN]) for start in range(0, len(sums), FAN_IN)]
    if client is None:
        return sums[0].compute()
    try:
        return _result(client, client.compute(sums[0]), patience)
    except WorkerStartTimeoutError:
        raise Unavailable("Dask has lost all its workers; start some, and train again.") from None
    except KilledWorker:
        raise Unavailable(
            "Dask's workers keep dying on one piece of the data; give them more memory."
        ) from None
    except Exception as error:
        if client.status == "running" and not isinstance(error, CancelledError | CommClosedError):
            raise
        raise Unavailable(f"Dask's scheduler was lost; start it, and train again. ({error})") from None


def _result(client: Any, future: Any, patience: float | None) -> Any:
    """A thread waits for it, since a timeout on `result` cancels a fetch that later calls may share."""
    with ThreadPoolExecutor(1) as thread:
        try:
            fetched = thread.submit(future.result)
            while not wait([fetched], POLL_SECONDS).done:
                client.wait_for_workers(1, patience)
            return fetched.result()
        finally:
            future.release()  # and with it the thread


def bind(function: Callable[..., Any], piece: Any) -> Any:
    """As `partial`, also for a piece that Dask has yet to compute."""
    if isinstance(piece, Delayed):
        return delayed(partial(partial, function))(piece)
    return partial(function, piece)


def partitions(frame: Any) -> list[Any]:
    return [delayed(partial(partial, table_of_frame))(partition) for partition in frame.to_delayed()]
