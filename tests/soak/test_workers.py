"""Two workers behave as one service."""

from concurrent.futures import ThreadPoolExecutor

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
    promote,
    samples,
    slow_lot,
    train,
)
from tests.soak.processes import clients_of_both_workers, job_processes, workers


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("workers") / "models", workers=2) as running:
        yield running


@pytest.fixture
def both(server):
    first, second = clients_of_both_workers(server)
    yield first, second
    first.close()
    second.close()


def test_after_a_promotion_every_new_connection_gets_the_promoted_version(http, both):
    for odds in (2, 3):
        promote(http, "promoted", train(http, "promoted", odds)["version"])
    assert {predict(worker, "promoted")["model"] for worker in both} == {"promoted:2"}
    promote(http, "promoted", 1)
    part = {"model": "promoted", "scores": [1]}
    replies = [http.post("/predict", json=part, headers={"Connection": "close"}) for _ in range(200)]
    assert {reply.json()["model"] for reply in replies} == {"promoted:1"}


def test_each_worker_sees_the_others_write_at_once(both):
    for odds in (2, 3):
        train(both[0], "seen", odds)
    for writer, reader in (both, both[::-1]):
        for version in [1, 2] * 25:
            promote(writer, "seen", version)
            assert predict(reader, "seen")["model"] == f"seen:{version}"
    predict(both[1], "seen:1")
    answered(both[0].delete("/models/seen:1"), 204)
    assert both[1].post("/predict", json={"model": "seen:1", "scores": [1]}).status_code == 404


def test_twenty_trainings_at_once_get_twenty_versions_with_their_own_weights(http, both):
    jobs = {odds: both[odds % 2].post("/train?wait=false", json=lot("raced", odds)) for odds in range(1, 21)}
    models = {odds: ended(http, job.headers["Location"])["model"] for odds, job in jobs.items()}
    assert set(models.values()) == {f"raced:{version}" for version in range(1, 21)}
    for odds, model in models.items():
        assert has_odds(predict(http, model)["probability"], odds)


def test_metrics_are_summed_whichever_worker_answers(http, both):
    train(http, "counted")
    before = metric(http, "polylogit_request_seconds_count", route="/predict", status="200")
    for turn in range(100):
        predict(both[turn % 2], "counted")
    for worker in both:
        assert metric(worker, "polylogit_decisions_total", model="counted", decision="accept") == 100
    # A request is timed after its answer has left.
    until(
        lambda: (
            metric(http, "polylogit_request_seconds_count", route="/predict", status="200") >= before + 100
        )
    )


def test_metric_labels_hold_nothing_that_a_client_made_up(http):
    train(http, "labelled")
    http.post("/predict", json={"model": "labelled:1", "scores": [[9.91e37], [None], [0]]})
    for path in ("/invented", "/models/invented", "/jobs/invented", "/static/invented"):
        assert http.get(path).status_code == 404
    assert "invented" not in http.get("/metrics").text
    counted = [sample.labels for sample in samples(http, "polylogit_decisions_total")]
    assert {
        (labels["decision"], labels["reason"]) for labels in counted if labels["model"] == "labelled"
    } == {
        ("review", "out_of_range"),
        ("review", "missing"),
        ("reject", "none"),
    }


def test_the_other_worker_cancels_a_job_and_the_waiting_request_is_told(server, both):
    owner, other = both
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(owner.post, "/train", json=slow_lot("endless"))
        [job] = until(lambda: [job for job in other.get("/jobs").json()["jobs"] if job["state"] == "running"])
        assert answered(other.delete(f"/jobs/{job['id']}"))["state"] == "cancelled"
        assert "cancelled" in answered(waiting.result(), 409)["detail"]
    assert metric(other, "polylogit_jobs_total", state="cancelled") == 1
    assert train(owner, "next")["id"] == "next:1"


def test_blas_has_one_thread_in_every_process(server, http):
    job = fitting(http, slow_lot("endless"))
    processes = workers(server) + job_processes(server)
    assert len(processes) >= 3
    assert {process.environ().get("OPENBLAS_NUM_THREADS") for process in processes} == {"1"}
    http.delete(job)
