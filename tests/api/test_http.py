"""What HTTP asks of a server, and what real clients send."""

import json
import shutil
import socket
from contextlib import ExitStack

import pytest

from polylogit.api.headers import prefers_csv
from tests.api.test_shortcut import BODY, LAST, request, statuses
from tests.examples import QUARTERS
from tests.running import Server

OFFER = b"Connection: Upgrade, HTTP2-Settings", b"Upgrade: h2c", b"HTTP2-Settings: AAMAAABkAAQCAAAAAAIAAAAA"


def test_an_offer_to_upgrade_is_declined_and_its_body_read(server):
    offer = request(BODY, *OFFER)
    health = b"\r\n".join([b"GET /health HTTP/1.1", b"Host: localhost", *OFFER, b"", b""])
    assert statuses(server, offer + health, offer[: -len(BODY)], BODY, LAST) == [200] * 4


@pytest.mark.parametrize(
    ("packet", "expected"),
    [
        (request(BODY, b"Host: localhost"), [400]),
        (request().replace(b"Host: localhost\r\n", b""), [400]),
        (b"CONNECT / HTTP/1.1\r\nHost: localhost\r\n\r\n", [400]),
        (LAST.replace(b"Length: ", b"Length: " + b"0" * 9000), [200]),
        (LAST.replace(b"Length: ", b"Length: " + b"9" * 9000), [400]),
    ],
    ids=["two hosts", "no host", "connect", "leading zeros", "endless length"],
)
def test_odd_heads_are_answered_as_http_says(server, packet, expected):
    assert statuses(server, packet) == expected


@pytest.mark.parametrize(
    ("accept", "csv"),
    [
        (b"application/json, text/csv;q=0", False),
        (b"text/csv;q=0.5, application/json", False),
        (b"text/csv;q=0.5, */*", False),
        (b"text/csv;q=high", False),
        (b"*/*", False),
        (b"", False),
        (b"application/json;q=0.5, Text/CSV; charset=utf-8", True),
        (b"text/csv, */*", True),
        (b"text/*", True),
    ],
)
def test_accept_is_weighed(accept, csv):
    assert prefers_csv(accept) == csv


@pytest.mark.parametrize(
    ("path", "allowed"),
    [("/models/demo", "DELETE, GET"), ("/predict", "POST"), ("/static/icon.svg", "GET, HEAD")],
)
def test_a_wrong_method_is_told_every_right_one(http, path, allowed):
    reply = http.patch(path)
    assert (reply.status_code, reply.json()["code"], reply.headers["allow"]) == (
        405,
        "MethodNotAllowed",
        allowed,
    )


@pytest.mark.parametrize("charset", ["utf-16", "UTF-16BE", "iso-8859-1"])
def test_json_is_read_in_its_declared_charset(http, charset):
    def post(path, **fields):
        content = json.dumps(fields, ensure_ascii=False).encode(charset)
        headers = {"content-type": f"application/json; charset={charset}"}
        return http.post(path, content=content, headers=headers).raise_for_status().json()

    model = post("/train", name="coded", features=["µA"], **QUARTERS)["id"]
    assert post("/predict", model=model, scores={"µA": 1})["probability"] == pytest.approx(0.75)
    assert post(f"/models/{model}/policy", limits={"µA": [0, 2]})["policy"]["limits"] == {"µA": [0, 2]}
    tensor = {"name": "µA", "shape": [1], "datatype": "FP64", "data": [1]}
    assert post(f"/v2/models/{model}/infer", inputs=[tensor])["outputs"][0]["data"] == pytest.approx([0.75])


def test_a_file_is_read_in_its_declared_charset(http):
    file, kind = "test1,test2,lot\n0,0,партия\n".encode("koi8-r"), "text/csv; charset=koi8-r"
    raw = http.post("/predict?model=demo", content=file, headers={"content-type": kind, "accept": "text/csv"})
    form = http.post("/predict?model=demo", files={"file": ("a", file, kind)}, headers={"accept": "text/csv"})
    assert "партия" in raw.text
    assert form.text == raw.text


@pytest.mark.parametrize(("charset", "status"), [("martian", 415), ("zlib", 415), ("utf-32", 422)])
def test_a_charset_that_cannot_be_right_is_named(http, charset, status):
    reply = http.post(
        "/predict", content=BODY, headers={"content-type": f"application/json;charset={charset}"}
    )
    assert (reply.status_code, charset in reply.json()["detail"]) == (status, True)


def test_answers_to_a_file_say_which_row_they_are_for(http):
    reply = http.post("/predict?model=demo", files={"file": b"test1,test2\n,\n0,0\n0,1\n"})
    assert reply.json()["row"] == [3, 4]


@pytest.mark.skipif(not shutil.which("prlimit"), reason="prlimit is not installed")
def test_a_crowd_of_stalled_connections_is_closed_and_stations_are_served(tmp_path):
    starts = [b"", request()[:30], request()[:-9], request(BODY, b"Connection: close")[:-9]]
    with (
        Server(tmp_path / "models", "--demo", under=["prlimit", "--nofile=256"]) as server,
        ExitStack() as stack,
    ):
        address = "127.0.0.1", server.port
        crowd = [stack.enter_context(socket.create_connection(address, timeout=60)) for _ in range(230)]
        for at, connection in enumerate(crowd):
            connection.sendall(starts[at % len(starts)])
        assert [connection.recv(1) for connection in crowd[:8]] == [b""] * 8
        assert server.http.post("/predict", content=BODY).json()["model"] == "demo:1"
