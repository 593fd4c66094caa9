"""The models folder on a small file system of its own, which is then really filled."""

import errno
import shutil
import subprocess
from itertools import count
from pathlib import Path

import pytest

from tests.running import until
from tests.soak.line import CSV, answered, has_odds, lot, metric, predict, promote, train

PAGE = 4096


@pytest.fixture
def server(serve, tmp_path):
    (folder := tmp_path / "models").mkdir()
    mount = 'mount -t tmpfs -o size=1m tmpfs "$0" && exec "$@"'
    under = ["unshare", "--map-root-user", "--mount", "sh", "-c", mount, str(folder)]
    if not shutil.which("unshare") or subprocess.run([*under, "true"], capture_output=True).returncode:
        pytest.skip("this system does not let a user mount a small disk")
    return serve(under=under)


def fill(server, spare_pages=0):
    filler = Path(f"/proc/{server.process.pid}/root{server.models_dir}/.filler")
    with filler.open("wb", buffering=0) as file:
        written = file.write(bytes(2**21))
        with pytest.raises(OSError, check=lambda error: error.errno == errno.ENOSPC):
            file.write(bytes(PAGE))
        file.truncate(written - spare_pages * PAGE)
    return filler


def test_a_full_disk_refuses_writes_and_keeps_deciding(server, http):
    for odds in (2, 3):
        train(http, "line", odds)
    promote(http, "line", 2)
    filler = fill(server)

    for refused in (
        http.post("/train", json=lot("line")),
        http.post("/models/line/policy", json={"threshold": 0.9}),
        http.put("/models/line/aliases/production", json={"version": 1}),
        http.post("/models", content=http.get("/models/line/export").content),
        http.post("/predict?model=line", content="x1\n1\n", headers=CSV),
    ):
        assert "is full" in answered(refused, 507)["detail"]
    assert predict(http, "line")["model"] == "line:2"
    assert all(http.get(path).is_success for path in ("/health", "/metrics", "/jobs", "/models"))
    answered(http.delete("/models/line:1"), 204)

    filler.unlink()
    assert train(http, "line")["id"] == "line:3"


def test_a_full_disk_stops_the_record_and_not_the_stations_and_recording_resumes(server, http):
    train(http, "line")
    numbers, recorded = count(), []

    def decide():
        reply = answered(http.post("/predict", json={"model": "line", "scores": [1], "id": next(numbers)}))
        assert has_odds(reply["probability"], 3)
        recorded.extend([reply["id"]] * reply["recorded"])
        return reply["recorded"]

    assert decide()
    filler = fill(server)
    until(lambda: not decide())
    assert "is full" in server.log.read_text()
    filler.unlink()
    until(decide)
    assert [part["id"] for part in answered(http.get("/decisions"))["decisions"]] == recorded[::-1]
    assert metric(http, "polylogit_unrecorded_parts_total") == next(numbers) - len(recorded)


def test_wherever_the_disk_fills_a_version_is_whole_or_absent_and_the_reply_says_which(server, http):
    stored, statuses = {train(http, "line")["id"]: 3}, set()
    for spare_pages in range(12):
        filler = fill(server, spare_pages)
        reply = http.post("/train", json=lot("line", odds=4 + spare_pages))
        statuses.add(reply.status_code)
        if reply.status_code == 201:
            stored[reply.json()["id"]] = 4 + spare_pages
        assert {job["state"] for job in answered(http.get("/jobs"))["jobs"]} <= {"succeeded", "failed"}
        assert {entry["id"] for entry in answered(http.get("/models/line/versions"))["versions"]} == set(
            stored
        )
        filler.unlink()
    assert statuses == {201, 507}
    for model, odds in stored.items():
        assert has_odds(predict(http, model)["probability"], odds)
    assert {job["model"] for job in answered(http.get("/jobs"))["jobs"]} - {None} == set(stored)
