"""A Dask cluster that falls apart in the middle of a pass."""

import os
import signal
import subprocess
import sys
from contextlib import ExitStack
from functools import partial

import pytest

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
