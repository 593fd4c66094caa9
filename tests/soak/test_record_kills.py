"""SIGKILL under load: no part that was answered as recorded is missing, and none is there twice."""

import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx
import psutil

from tests.record.line import exported
from tests.running import until
from tests.soak.line import answered, train
from tests.soak.processes import kill, workers
from tests.soak.sizes import report, size

KILLS, STATIONS = size(3, 200), 6


def test_no_kill_loses_an_answered_part_or_records_one_twice(serve, new_database):
    server, moments = serve("--workers", "2", **new_database()), random.Random(0)
    train(server.http, "line")
    recorded, unrecorded = [], []

    def station(name):
        """Like a proxy, it repeats under the same key a request that got no answer."""
        with server.client() as http:
            for touchdown in range(10**9):
                ids = [f"{name}-{touchdown}-{site}" for site in range(1 + touchdown % 16)]
                body, key = (
                    {"model": "line", "scores": [[1]] * len(ids), "id": ids},
                    {"Idempotency-Key": ids[0]},
                )
                while True:
                    with suppress(httpx.TransportError):
                        reply = answered(http.post("/predict", json=body, headers=key))
                        break
                    if not running:
                        return
                    time.sleep(0.05)
                (recorded if reply["recorded"] else unrecorded).extend(ids)
                if not running:
                    return

    def under_load():
        before = len(recorded)
        until(lambda: len(recorded) > before + 200 or any(thread.done() for thread in stations))
        time.sleep(moments.uniform(0, 0.3))

    running = True
    with ThreadPoolExecutor(STATIONS) as pool:
        stations = [pool.submit(station, name) for name in range(STATIONS)]
        try:
            for turn in range(KILLS):
                under_load()
                if turn % 3 == 2:
                    kill(server, children=True)
                    server.start()
                else:
                    until(lambda: len(workers(server)) == 2)
                    with suppress(psutil.NoSuchProcess):
                        moments.choice(workers(server)).kill()
            under_load()
        finally:
            running = False
    for thread in stations:
        thread.result()

    with server.client() as http:
        found = Counter(row["id"] for row in exported(http))
    assert set(recorded) <= set(found)
    assert set(found.values()) == {1}
    report(
        f"{KILLS} kills lost none of {len(recorded):,} recorded parts, and doubled none; "
        f"{len(unrecorded):,} were answered as not recorded."
    )
