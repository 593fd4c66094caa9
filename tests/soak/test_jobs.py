import os
import time

import pytest

from tests.running import Server, until
from tests.soak.line import (
    answered,
    ended,
    fitting,
    has_odds,
    lot,
    metric,
    predict,
    slow_lot,
    submit,
    train,
)
from tests.soak.processes import gone, job_processes
from tests.soak.sizes import report, within


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("jobs") / "models", max_waiting_jobs=2) as running:
        train(running.http, "line")
        yield running


@pytest.fixture
def running(http):
    """A job that is in its solver, and stays there until it is stopped."""
    job = fitting(http, slow_lot("endless"))
    yield job
    http.delete(job)


def test_a_job_ends_with_the_model_that_it_stored(http):
    job = ended(http, submit(http, lot("queued", odds=4)))
    assert (job["state"], job["progress"], job["model"], job["error"]) == ("succeeded", 1, "queued:1", None)
    assert has_odds(predict(http, "queued")["probability"], 4)
    assert answered(http.get("/jobs"))["jobs"][0] == job
    assert "already succeeded" in answered(http.delete(f"/jobs/{job['id']}"), 409)["detail"]


def test_a_failed_job_says_what_a_waiting_request_is_told(http):
    one_class = lot("spoilt", labels=[1, 1, 1, 1])
    job = ended(http, submit(http, one_class))
    assert job["state"] == "failed"
    assert job["problem"] == answered(http.post("/train", json=one_class), 422)


@pytest.mark.parametrize("job_id", ["0" * 24, "nonsense", "%2e%2e", "%00"])
def test_an_unknown_job_is_a_404(http, job_id):
    assert http.get(f"/jobs/{job_id}").status_code == http.delete(f"/jobs/{job_id}").status_code == 404


def test_a_training_holds_up_nothing_else(server, http, running):
    reached = answered(http.get(running))["progress"]
    assert predict(http, "line")["decision"] == "accept"
    assert http.post("/predict?model=line", files={"file": b"x1\n1\n"}).json()["decision"] == ["accept"]
    assert http.get("/health").is_success
    assert metric(http, "polylogit_open_jobs", state="running") == 1
    until(lambda: reached < answered(http.get(running))["progress"] < 1)
    assert all(process.nice() >= min(os.nice(0) + 5, 19) for process in job_processes(server))


def test_cancelling_a_running_job_frees_its_slot_and_stores_nothing(http, running, subtests):
    started = time.perf_counter()
    assert answered(http.delete(running))["state"] == "cancelled"
    train(http, "line")
    seconds = time.perf_counter() - started
    report(f"From cancelling a running job to the end of the next: {seconds:.2f} s.")
    within(subtests, seconds, 10)
    assert answered(http.get(running))["state"] == "cancelled"
    assert http.get("/models/endless").status_code == 404


def test_a_full_queue_refuses_until_a_waiting_job_is_cancelled(http, running):
    first, second = submit(http, lot("first")), submit(http, lot("second"))
    refused = http.post("/train", json=lot("third"))
    assert "2 trainings are already waiting" in answered(refused, 429)["detail"]
    assert int(refused.headers["Retry-After"]) > 0

    assert answered(http.delete(first))["state"] == "cancelled"
    third = submit(http, lot("third"))
    http.delete(running)
    assert [ended(http, job)["model"] for job in (third, second, first)] == ["third:1", "second:1", None]
    assert http.get("/models/first").status_code == 404


def test_a_killed_job_process_fails_its_own_job_only(server, http, running):
    waiting = submit(http, lot("survivor"))
    for process in job_processes(server):
        process.kill()
    assert "was killed" in ended(http, running)["error"]
    assert ended(http, waiting)["model"] == "survivor:1"


def test_a_job_process_that_died_while_idle_is_replaced(server, http):
    train(http, "line")
    idle = job_processes(server)
    for process in idle:
        process.kill()
    until(lambda: all(map(gone, idle)))
    time.sleep(1)  # A job that comes in the instant of the death is taken for its victim.
    assert train(http, "after")["id"] == "after:1"


def test_limits_set_during_a_training_are_inherited(server, http):
    limits = {"test1": [-1.0, 1.0]}
    answered(http.post("/train", json=slow_lot("guarded", iterations=10)), 201)
    job = fitting(http, slow_lot("guarded", iterations=20_000))
    paused = job_processes(server)
    for process in paused:
        process.suspend()
    changed = http.post("/models/guarded/policy?promote=true", json={"limits": limits})
    for process in paused:
        process.resume()
    assert answered(changed, 201)["id"] == "guarded:2"
    assert ended(http, job)["model"] == "guarded:3"
    assert answered(http.get("/models/guarded:3"))["policy"]["limits"] == limits


def test_uploads_are_removed_however_their_jobs_end(server, http, running):
    uploads = server.models_dir / ".state" / "uploads"
    assert any(uploads.iterdir())
    http.delete(submit(http, lot("dropped")))
    http.delete(running)
    assert http.post("/train", json={"name": "no scores"}).status_code == 422
    train(http, "line")
    until(lambda: not any(uploads.iterdir()))
