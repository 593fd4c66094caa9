"""The processes of a running service."""

import re
from contextlib import suppress
from pathlib import Path

import httpx
import psutil

from tests.running import until

MB = 10**6


def family(server):
    """The service's process, then all that descend from it."""
    parent = psutil.Process(server.process.pid)
    return [parent, *parent.children(recursive=True)]


def _running(server, module):
    found = []
    for process in family(server):
        with suppress(psutil.NoSuchProcess):
            if module in " ".join(process.cmdline()):
                found.append(process)
    return found


def workers(server):
    """The serving processes."""
    return _running(server, "multiprocessing.spawn") or family(server)[:1]


def job_processes(server):
    return _running(server, "popen_loky")


def clients_of_both_workers(server):
    """A connection to each of two workers, made while the other one is paused."""
    until(lambda: len(workers(server)) == 2)
    clients = []
    for other in workers(server):
        other.suspend()
        try:
            clients.append(server.client(limits=httpx.Limits(max_connections=1, keepalive_expiry=None)))
            clients[-1].get("/health").raise_for_status()
        finally:
            other.resume()
    return clients


def gone(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def kill(server, *, children=False):
    """SIGKILL the service, and wait until every process of it has ended."""
    processes = family(server)
    # The trackers are spared, to remove the others' semaphores.
    for process in processes[:1] + (workers(server) + job_processes(server) if children else []):
        with suppress(psutil.NoSuchProcess):
            process.kill()
    server.process.wait()
    server.http.close()
    until(lambda: all(map(gone, processes)))


def memory(processes):
    """Resident megabytes."""
    return sum(process.memory_info().rss for process in processes) / MB


def peak_memory(process):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) * 1024 / MB


def processor_seconds(server):
    """Those of processes that have since ended count too."""
    return sum(sum(process.cpu_times()[:4]) for process in family(server))
