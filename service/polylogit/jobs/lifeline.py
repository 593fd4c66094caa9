"""Ending a process that has lost its reason to run. This module imports little, as it is loaded un-niced."""

import os
import signal
import threading
from collections.abc import Callable
from contextlib import suppress

import psutil  # type: ignore[import-untyped]

POLL_SECONDS = 0.1
STOP_SIGNALS = ("SIGINT", "SIGTERM", "SIGBREAK")  # The last is Windows's alone.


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


def is_orphan(parent: int) -> bool:
    """POSIX gives an orphan a new parent. Windows goes on naming the one that has ended."""
    return os.getppid() != parent or not psutil.pid_exists(parent)


def start_worker(parent: int, niceness: int) -> None:
    """Give way to predictions, and never outlive the service."""
    with suppress(AttributeError, OSError):  # Not every system offers it.
        os.nice(niceness)
    # A signal to the whole process group must not cut off the requests that the service is finishing.
    for stop in signal.Signals:
        if stop.name in STOP_SIGNALS:
            signal.signal(stop, signal.SIG_IGN)
    watch(lambda: is_orphan(parent))
