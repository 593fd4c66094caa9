"""Two services on one models folder, behind a real nginx with the configuration that is shipped."""

import os
import shutil
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import httpx
import psutil
import pytest

from tests.running import free_port, until
from tests.soak.line import answered, has_odds, large_lot, metric, predict, slow_lot, train
from tests.soak.load import steadily
from tests.soak.processes import kill
from tests.soak.sizes import report, size

NGINX = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")
SHIPPED = Path(__file__).parents[2] / "deploy" / "nginx.conf"
pytestmark = pytest.mark.skipif(not NGINX, reason="nginx is not installed")


@pytest.fixture
def replicas(serve):
    return serve(api_key="key"), serve(api_key="key")


@pytest.fixture
def front(replicas, tmp_path):
    port = free_port()
    shipped = SHIPPED.read_text().replace("listen 8080", f"listen 127.0.0.1:{port}")
    assert f"127.0.0.1:{port}" in shipped
    for number, replica in enumerate(replicas, 1):
        shipped = shipped.replace(f"replica{number}:8000", f"127.0.0.1:{replica.port}")
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    folders = " ".join(f"{kind}_temp_path {kind};" for kind in kinds)
    alone = "daemon off; master_process off; pid nginx.pid; events {}"
    (tmp_path / "nginx.conf").write_text(f"{alone} http {{ access_log off; {folders}\n{shipped} }}")

    def answers():
        assert nginx.poll() is None, (tmp_path / "nginx.log").read_text()
        with suppress(httpx.TransportError):
            return http.get("/health").is_success

    with (
        subprocess.Popen([NGINX, "-p", tmp_path, "-c", "nginx.conf", "-e", "nginx.log"]) as nginx,
        httpx.Client(
            base_url=f"http://127.0.0.1:{port}", headers=replicas[0].headers, timeout=120, trust_env=False
        ) as http,
    ):
        try:
            until(answers)
            yield http
        finally:
            nginx.terminate()


def test_no_prediction_is_lost_when_a_replica_is_killed_under_load(replicas, front):
    doomed, survivor = replicas
    train(doomed.http, "line", odds=4)
    assert has_odds(predict(survivor.http, "line")["probability"], 4)

    def decide():
        assert has_odds(predict(front, "line")["probability"], 4)

    with steadily(25, *[decide] * 4) as answers:
        until(lambda: all(metric(replica.http, "polylogit_decisions_total") > 10 for replica in replicas))
        time.sleep(size(0, 10))
        # Paused first, so that it is sure to die with requests in flight.
        psutil.Process(doomed.process.pid).suspend()
        time.sleep(0.3)
        kill(doomed)
        before = len(answers)
        time.sleep(size(0.5, 10))
    assert len(answers) > before
    report(
        f"{len(answers):,} predictions through nginx, {len(answers) - before:,} after the kill; none lost."
    )


def test_the_other_replica_answers_for_one_that_hangs(replicas, front):
    train(replicas[0].http, "line", odds=4)
    hung = psutil.Process(replicas[0].process.pid)
    hung.suspend()
    try:
        assert [predict(front, "line")["decision"] for _ in range(4)] == ["accept"] * 4
    finally:
        hung.resume()
    many = answered(front.post("/predict", json={"model": "line", "scores": [[1]] * 400_000}))
    assert len(many["decision"]) == 400_000


def test_a_part_is_recorded_once_though_a_replica_that_hung_decides_it_too(replicas, front):
    train(replicas[0].http, "line", odds=4)
    hung = psutil.Process(replicas[0].process.pid)
    hung.suspend()
    try:
        for name in "abcd":
            assert answered(front.post("/predict", json={"model": "line", "scores": [1], "id": name}))[
                "recorded"
            ]
    finally:
        hung.resume()
    until(lambda: metric(replicas[0].http, "polylogit_decisions_total"))
    assert answered(replicas[0].http.post("/predict", json={"model": "line", "scores": [1], "id": "e"}))[
        "recorded"
    ]
    assert [part["id"] for part in answered(front.get("/decisions"))["decisions"]] == list("edcba")


def holds_an_upload(replica):
    return any("/uploads/" in file.path for file in psutil.Process(replica.process.pid).open_files())


def test_a_training_is_not_sent_twice_when_its_replica_dies(replicas, front):
    card = answered(front.post("/train", content=large_lot("line", 100_000)), 201)
    assert card["training"]["rows"] == 100_000  # past nginx's own default limit on a body

    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(front.post, "/train", json=slow_lot("endless"))
        until(lambda: front.get("/jobs").json()["jobs"][0]["state"] == "running")
        kill(next(filter(holds_an_upload, replicas)))
        assert waiting.result().status_code == 502
    jobs = answered(front.get("/jobs"))["jobs"]
    assert [job["state"] for job in jobs] == ["failed", "succeeded"]
