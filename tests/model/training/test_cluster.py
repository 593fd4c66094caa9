"""A Dask cluster that is slow, or falls apart in the middle of a pass."""

import os
import signal
import subprocess
import sys
import time
from contextlib import ExitStack
from functools import partial

import pytest
from distributed import Client

from polylogit.errors import Unavailable
from polylogit.model.training import cluster
from tests.running import free_port


@pytest.mark.parametrize(("victim", "message"), [(0, "scheduler was lost"), (1, "lost all its workers")])
def test_losing_the_scheduler_or_the_last_worker_is_an_error_that_says_so(monkeypatch, victim, message):
    monkeypatch.setattr(cluster, "RESTART_SECONDS", 0.2)
    port, dask = free_port(), [sys.executable, "-m", "dask"]
    address, local = f"tcp://127.0.0.1:{port}", ["--host", "127.0.0.1", "--no-dashboard"]
    local += ["--dashboard-address", "127.0.0.1:0"]
    with ExitStack() as stack:
        processes = []
        for command in (["scheduler", "--port", str(port)], ["worker", address, "--no-nanny"]):
            processes.append(
                stack.enter_context(subprocess.Popen([*dask, *command, *local], stderr=subprocess.DEVNULL))
            )
            stack.callback(processes[-1].kill)
        fatal = partial(os.kill, processes[victim].pid, signal.SIGKILL)
        with pytest.raises(Unavailable, match=message), cluster.adder_on(address) as add:
            add(lambda piece: fatal(), [lambda: 0])


@pytest.fixture(scope="module")
def add():
    local = {"processes": False, "host": "127.0.0.1", "protocol": "tcp", "dashboard_address": None}
    with Client(n_workers=1, **local), cluster.adder_on(None) as add:
        yield add


def test_a_sum_arrives_although_it_takes_many_polls_to_fetch(add, monkeypatch):
    class Slow(int):
        def __reduce__(self):
            time.sleep(0.05)
            return int, (int(self),)

    monkeypatch.setattr(cluster, "POLL_SECONDS", 0.001)
    assert add(Slow, [7]) == 7


@pytest.mark.parametrize("kind", [TimeoutError, FileNotFoundError, KeyError])
def test_a_tasks_own_error_is_not_blamed_on_the_cluster(add, kind):
    def fail(piece):
        raise kind

    with pytest.raises(kind):
        add(fail, [0])
