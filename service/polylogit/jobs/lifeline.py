"""Ending a process that has lost its reason to run. This module imports little, as it is loaded un-niced."""

import os
import signal
import threading
from collections.abc import Callable
from contextlib import suppress

POLL_SECONDS = 0.1


def watch(lost: Callable[[], bool], end: Callable[[], object] = lambda: os._exit(1)) -> threading.Event:
    """Call `end` as soon as `lost` is true, unless the returned event is set first."""
    done = threading.Event()

    def poll() -> None:
        while not done.wait(POLL_SECONDS):
            if lost() and not done.is_set():
                end()
                return

    threading.Thread(target=poll, daemon=True).start()
    return done


def start_worker(parent: int, niceness: int) -> None:
    """Give way to predictions, and never outlive the service."""
    with suppress(AttributeError, OSError):  # Not every system offers it.
        os.nice(niceness)
    # A signal to the whole process group must not cut off the requests that the service is finishing.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.SIG_IGN)
    watch(lambda: os.getppid() != parent)
