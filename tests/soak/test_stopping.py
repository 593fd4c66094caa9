import errno
import json
import socket
from http.client import HTTPConnection

import pytest

from tests.running import until
from tests.soak.line import answered, ended, fitting, has_odds, lot, predict, slow_lot, submit, train
from tests.soak.processes import family, gone, job_processes, kill, workers

each_worker_count = pytest.mark.parametrize("count", [1, 2])


def refuses_connections(server):
    """One that is left waiting would keep a proxy from turning to another replica."""
    with socket.socket() as probe:
        probe.settimeout(5)
        return probe.connect_ex(("127.0.0.1", server.port)) == errno.ECONNREFUSED


@each_worker_count
def test_a_killed_service_leaves_no_process_and_its_jobs_end_as_failed(serve, count):
    server = serve(workers=count)
    jobs = [fitting(server.http, slow_lot("endless")), submit(server.http, slow_lot("endless"))]
    assert job_processes(server)
    kill(server)

    http = server.start().http
    for job in jobs:
        assert answered(http.get(job))["state"] == "failed"
        assert "The service stopped" in answered(http.get(job))["error"]
    assert train(http, "next")["id"] == "next:1"


@each_worker_count
def test_sigterm_finishes_a_request_in_flight_and_leaves_no_process(serve, count):
    server, body = serve(workers=count), json.dumps(lot("last")).encode()
    connection = HTTPConnection("127.0.0.1", server.port, timeout=120)
    connection.request("POST", "/train", body[:10], {"Content-Length": str(len(body))})
    until(lambda: any(server.models_dir.glob(".state/uploads/*")))
    processes = family(server)

    server.process.terminate()
    until(lambda: refuses_connections(server), 30)
    connection.send(body[10:])
    with connection.getresponse() as response:
        assert (response.status, json.load(response)["id"]) == (201, "last:1")
    connection.close()

    server.stop()
    until(lambda: all(map(gone, processes)))
    assert "Traceback" not in server.log.read_text()
    assert "Warning" not in server.log.read_text()
    assert has_odds(predict(server.start().http, "last")["probability"], 3)


def test_sigterm_does_not_wait_for_a_job_that_nobody_waits_for(serve):
    server = serve()
    job, processes = fitting(server.http, slow_lot("endless")), family(server)
    server.stop()
    until(lambda: all(map(gone, processes)))
    assert "The service stopped" in ended(server.start().http, job)["error"]


def test_sigterm_does_not_wait_for_an_idle_tls_client(serve, tls):
    """The event loop would wait half a minute for its goodbye, and a container would be killed first."""
    server = serve(**tls)
    assert server.http.get("/health").is_success
    server.process.terminate()
    server.process.wait(25)
    assert "Traceback" not in server.log.read_text()


def test_a_killed_worker_is_replaced_and_its_job_ends_as_failed(serve):
    server = serve(workers=2)
    job = fitting(server.http, slow_lot("endless"))
    [training] = job_processes(server)
    owner = training.parent()
    owner.kill()
    until(lambda: gone(owner) and gone(training) and len(workers(server)) == 2)
    with server.client() as http:
        assert ended(http, job)["state"] == "failed"
        assert train(http, "next")["id"] == "next:1"
