"""Every way to a decision leads into the record."""

import json
import socket
import struct
from datetime import UTC, datetime

import pytest

from polylogit import Client
from tests.record.line import BAD, GOOD, decide, exported, found, ids, run, train
from tests.soak.line import CSV, answered

PART = {"a": 0.1, "site": "north", "b": 0.2}


@pytest.fixture(scope="module", autouse=True)
def _trained(server):
    train(server.http, "chips")


def test_a_part_is_recorded_as_it_was_answered(http):
    before = datetime.now(UTC)
    reply = decide(http, "chips", id="0042", lot="007", wafer=3.0, site=2)
    assert (reply["id"], reply["recorded"]) == ("0042", True)
    (part,) = found(http, id="0042")
    assert before <= datetime.fromisoformat(part["time"]) <= datetime.now(UTC)
    assert part.items() >= {"lot": "007", "wafer": "3", "site": "2", "scores": PART, "outcome": None}.items()
    assert all(part[name] == reply[name] for name in ("model", "decision", "probability", "reason"))
    assert found(http, id="42") == []


def test_a_repeated_id_adds_to_the_record(http):
    decide(http, "chips", BAD, id="again")
    decide(http, "chips", GOOD, id="again")
    assert [part["decision"] for part in found(http, id="again")] == ["accept", "reject"]


def test_parts_without_an_id_and_trials_are_not_recorded(http):
    assert decide(http, "chips", lot="trial").keys().isdisjoint({"id", "recorded"})
    assert decide(http, "chips", id="t1", lot="trial", record=False)["recorded"] is False
    answered(
        http.post("/predict?record=false", json={"model": "chips", "scores": GOOD, "id": "t", "lot": "trial"})
    )
    file = "id,lot,a,site,b\nt2,trial,0,north,0\n"
    answered(http.post("/predict?model=chips&record=false", content=file, headers=CSV))
    assert decide(http, "chips", [GOOD] * 3, id=[None, "t3", " "], lot="trial")["id"] == [None, "t3", None]
    assert ids(http, lot="trial") == ["t3"]


LONG = 12345678901234567891  # past what a float holds


@pytest.mark.parametrize(
    ("lot", "scores"),
    [
        ("rows", [PART | {"id": "007", "lot": "rows"}, PART | {"ID": LONG, "lot": "rows"}]),
        (
            "gaps",
            [PART | {"serial": "007", "lot": "gaps", "a": None}, PART | {"serial": LONG, "lot": "gaps"}],
        ),
        (
            "columns",
            {name: [cell] * 2 for name, cell in PART.items()} | {"id": ["007", LONG], "lot": "columns"},
        ),
    ],
)
def test_ids_come_from_the_columns_of_that_role(http, lot, scores):
    assert decide(http, "chips", scores)["id"] == ["007", str(LONG)]
    assert [(part["id"], part["site"]) for part in found(http, lot=lot)] == [
        (str(LONG), "north"),
        ("007", "north"),
    ]


def test_what_could_not_be_read_is_recorded_as_it_came(http):
    decide(http, "chips", {"id": "odd", "a": "OPEN", "site": "east", "b": None})
    (part,) = found(http, id="odd")
    assert part["scores"] == {"a": "OPEN", "site": "east", "b": None}
    assert (part["decision"], part["probability"], part["site"]) == ("review", None, "east")


def test_a_large_call_is_recorded_and_exported_whole(http):
    parts = 20_000
    names = [f"{parts}-{number}" if number % 10 == 0 else None for number in range(parts)]
    assert decide(http, "chips", [GOOD] * parts, id=names, lot=parts)["recorded"] is True
    assert [row["id"] for row in exported(http, lot=parts)] == names[::10]


def test_under_v2_the_inputs_name_the_parts_and_the_requests_id_does_not(http):
    scores = {"name": "scores", "shape": [2, 3], "datatype": "FP64", "data": [0.1, 0, 0.2] * 2}
    lot = {"name": "lot", "shape": [1], "datatype": "INT32", "data": [77]}
    tail = b"".join(struct.pack("<I", len(text)) + text for text in (b"01", b"02"))
    named = {"name": "id", "shape": [2], "datatype": "BYTES", "parameters": {"binary_data_size": len(tail)}}

    def infer(*inputs, tail=b"", **fields):
        head = json.dumps({"id": "request", "inputs": inputs, **fields}).encode()
        headers = {"Inference-Header-Content-Length": str(len(head))}
        return answered(http.post("/v2/models/chips/infer", content=head + tail, headers=headers))

    assert "parameters" not in infer(scores, lot)
    assert infer(named, scores, lot, tail=tail, parameters={"record": False})["parameters"] == {
        "recorded": False
    }
    assert infer(named, scores, lot, tail=tail)["parameters"] == {"recorded": True}
    assert [(part["id"], part["scores"]) for part in found(http, lot="77")] == [("02", PART), ("01", PART)]
    assert found(http, id="request") == []


def test_a_file_is_recorded_through_the_service_and_on_the_models_folder(server, http, database, tmp_path):
    (file := tmp_path / "shift.csv").write_text(
        "serial,lot,a,site,b\n007,files,0,west,0\n08,files,0,north,0\n"
    )
    reply = http.post("/predict?model=chips", content=file.read_bytes(), headers=CSV | {"Accept": "text/csv"})
    assert reply.headers["polylogit-recorded"] == "true"
    run("predict", "chips", file, models_dir=server.models_dir, **database)
    run("predict", "chips", file, "--no-record", models_dir=server.models_dir, **database)
    run("predict", "chips", file, models_dir=server.models_dir, record="false", **database)
    assert [(part["id"], part["site"]) for part in found(http, lot="files")] == [
        ("08", "north"),
        ("007", "west"),
    ] * 2
    assert "west" in run(
        "decisions", "--id", "007", "--lot", "files", models_dir=server.models_dir, **database
    )


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"id": "x" * 257}, "256 characters"),
        ({"id": "a", "lot": "a\0b"}, "NUL"),
        ({"id": ["a", "b"]}, "2 values for 1 part"),
        ({"id": True}, "text or a number"),
    ],
)
def test_an_identity_that_cannot_be_kept_is_refused(http, fields, cause):
    assert (
        cause
        in answered(http.post("/predict", json={"model": "chips", "scores": GOOD, **fields}), 422)["detail"]
    )


def test_a_request_that_is_sent_again_under_its_key_is_recorded_once(http):
    body = {"model": "chips", "scores": [GOOD, GOOD], "id": "twice", "lot": "keyed"}
    for key in ("k1", "k1", "k2"):
        assert answered(http.post("/predict", json=body, headers={"Idempotency-Key": key}))["recorded"]
    answered(http.post("/predict", json=body | {"id": "other"}, headers={"Idempotency-Key": "k1"}))
    for _ in range(2):
        file = "id,lot,a,site,b\nfile,keyed,0,north,0\n"
        answered(http.post("/predict?model=chips", content=file, headers=CSV | {"Idempotency-Key": "k3"}))
    assert ids(http, lot="keyed") == ["file"] + ["other"] * 2 + ["twice"] * 4


def test_requests_that_do_not_wait_for_their_answers_are_each_recorded_once_and_in_order(server, http):
    names = [f"p{number}" for number in range(30)]
    with socket.create_connection(("127.0.0.1", server.port), timeout=30) as connection:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        for name in names:
            body = json.dumps({"model": "chips", "scores": GOOD, "id": name, "lot": "piped"})
            head = f"Host: here\r\nAuthorization: Bearer station\r\nContent-Length: {len(body)}"
            connection.sendall(f"POST /predict HTTP/1.1\r\n{head}\r\n\r\n{body}".encode())
        received = b""
        while received.count(b'"recorded":true') < len(names):
            received += connection.recv(2**16) or pytest.fail("the connection was closed")
    assert sorted(names, key=lambda name: received.index(f'"{name}"'.encode())) == names
    assert ids(http, lot="piped") == names[::-1]


def test_the_predict_key_records_and_reads_nothing(server):
    with Client(server.url, "station") as station:
        assert station.predict("chips", GOOD, id="by station").recorded is True
    with server.client() as http:
        http.headers["Authorization"] = "Bearer station"
        for accept in ("application/json", "text/csv"):
            answered(http.get("/decisions", headers={"Accept": accept}), 403)
        answered(http.post("/models/chips/outcomes", json={"id": "by station", "labels": "bad"}), 403)
