"""Steady load from threads, which ends with its `with` block."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager


@contextmanager
def steadily(rate, *actions):
    """Repeat each action `rate` times a second, in its own thread. A failure is raised at the end.

    Gives a list that fills with each call's seconds, counted from when it was due, so that a stall shows in
    every call that it delays.
    """
    done, seconds = threading.Event(), []

    def repeat(action):
        due = time.perf_counter()
        while not done.wait(due - time.perf_counter()):
            action()
            seconds.append(time.perf_counter() - due)
            due += 1 / rate

    with ThreadPoolExecutor(len(actions)) as pool:
        threads = [pool.submit(repeat, action) for action in actions]
        try:
            yield seconds
        finally:
            done.set()
            for thread in threads:
                thread.result()
