"""Each limit refuses before the memory is spent. The service runs under a cap, and is sent more than that."""

import io
import json
import select
import shutil
import socket
import struct
import time
import zipfile
import zlib
from contextlib import suppress
from http.client import HTTPResponse

import pytest

from tests.running import Server
from tests.soak.line import CSV, JSON, answered, lot, predict, train
from tests.soak.processes import family, memory, peak_memory, workers
from tests.soak.sizes import report, size, within

MIB = 2**20
CAP = 1024 * MIB
UPLOAD = size(16, 2048) * MIB
MOST_MEGABYTES = 300
FORM = b'--b\r\nContent-Disposition: form-data; name="%s"\r\n\r\n'


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    if not shutil.which("prlimit"):
        pytest.skip("prlimit is not installed")
    # Each thread's stack counts against the cap, so their number must not follow the machine's cores.
    under = ["env", "POLARS_MAX_THREADS=2", "prlimit", f"--data={CAP}"]
    folder = tmp_path_factory.mktemp("limits") / "models"
    with Server(folder, under=under, max_upload_bytes=UPLOAD) as running:
        # The processes are started, so that only the refusals are timed.
        running.http.post("/train?name=none", content="x1\n1\n", headers=CSV)
        running.http.post("/predict?model=" + train(running.http, "line")["id"], content="1\n", headers=CSV)
        running.http.post("/inspect", json=lot("line"))
        yield running


@pytest.fixture
def refused(server, request, subtests):
    """Checks a refusal that was due at the given time."""

    def check(due):
        seconds, peak = max(time.perf_counter() - due, 0), max(map(peak_memory, family(server)))
        report(f"{request.node.name}: refused in {seconds:.3f} s; no process has held over {peak:.0f} MB.")
        assert peak < MOST_MEGABYTES
        within(subtests, seconds, 1)
        assert predict(server.http, "line:1")["decision"] == "accept"

    return check


def flood(server, head, piece, limit):
    """Send `piece` until there is an answer. Gives it, and when the limit was passed."""
    with socket.create_connection(("127.0.0.1", server.port), timeout=60) as connection:
        connection.sendall(head)
        sent, due = 0, time.perf_counter()
        with suppress(ConnectionError):
            while not select.select([connection], [], [], 0)[0]:
                assert sent < limit + 64 * MIB, "the service reads on past its limit"
                connection.sendall(piece)
                due, sent = time.perf_counter() if sent <= limit else due, sent + len(piece)
        with HTTPResponse(connection) as response:
            response.begin()
            return response.status, response.read().decode(), due


def chunk(data):
    return b"%x\r\n%s\r\n" % (len(data), data)


def head(path, content_type, last):
    return (
        f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Type: {content_type}\r\n{last}\r\n\r\n".encode()
    )


BODIES = {
    "predict": ("/predict", "application/json", b"[", 16 * MIB),
    "infer": ("/v2/models/line/infer", "application/json", b"[", 16 * MIB),
    "train": ("/train", "application/json", b"[", 64 * MIB),
    "policy": ("/models/line/policy", "application/json", b"[", MIB),
    "file": ("/train?name=line", "text/csv", b"x1\n", UPLOAD),
    "form": ("/predict?model=line", "multipart/form-data; boundary=b", FORM % b"file", UPLOAD),
}


@pytest.mark.parametrize("body", BODIES)
def test_a_body_that_says_it_is_too_large_is_refused_unread(server, refused, body):
    path, content_type, _, limit = BODIES[body]
    announced = head(path, content_type, f"Content-Length: {limit + 1}")
    with socket.create_connection(("127.0.0.1", server.port), timeout=60) as connection:
        due = time.perf_counter()
        connection.sendall(announced)
        assert connection.recv(12) == b"HTTP/1.1 413"
    refused(due)


@pytest.mark.parametrize("body", BODIES)
def test_an_endless_chunked_body_is_refused_at_its_limit(server, refused, body):
    path, content_type, opening, limit = BODIES[body]
    start = head(path, content_type, "Transfer-Encoding: chunked") + chunk(opening)
    status, text, due = flood(server, start, chunk(b"1," * 2**17), limit)
    assert status == 413
    assert f"limit of {limit // MIB:,} MiB" in text
    refused(due)


def test_endless_form_options_are_refused(server, refused):
    start = head("/train", "multipart/form-data; boundary=b", "Transfer-Encoding: chunked")
    status, text, due = flood(server, start, chunk(FORM % b"ignore" + b"x" * 200_000 + b"\r\n"), MIB)
    assert (status, "options" in text) == (413, True)
    refused(due)


@pytest.mark.parametrize("start", [b"GET /", b"GET /health HTTP/1.1\r\nCookie: "], ids=["address", "header"])
def test_an_endless_head_is_refused(server, refused, start):
    status, _, due = flood(server, start, b"x" * 2**16, MIB // 4)
    assert status == 400
    refused(due)


@pytest.mark.parametrize("opening", ["[", '{"a":'])
@pytest.mark.parametrize(
    "path", ["/predict", "/train", "/models", "/models/line/policy", "/v2/models/line/infer"]
)
def test_deep_nesting_is_refused(http, refused, path, opening):
    due = time.perf_counter()
    assert "recursion limit" in str(answered(http.post(path, content=opening * 200_000, headers=JSON), 422))
    refused(due)


@pytest.fixture(scope="module")
def bomb():
    """A small workbook that unpacks to more than the upload limit."""
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("xl/workbook.xml", "<workbook/>")
        for number in range(size(1, 6)):
            with archive.open(f"xl/worksheets/sheet{number}.xml", "w") as sheet:
                sheet.writelines([bytes(MIB)] * 400)
    return packed.getvalue()


def understated(archive):
    """The same, with a directory that says each sheet unpacks to 100 bytes."""
    return archive.replace(struct.pack("<I", 400 * MIB), struct.pack("<I", 100))


@pytest.mark.parametrize(
    ("forge", "status"), [(bytes, 413), (understated, 422)], ids=["honest", "understated"]
)
@pytest.mark.parametrize("path", ["/train?name=line", "/predict?model=line"])
def test_a_compressed_workbook_is_refused_unpacked(http, refused, bomb, path, forge, status):
    due = time.perf_counter()
    assert "workbook" in answered(http.post(path, files={"file": forge(bomb)}), status)["detail"]
    refused(due)


def test_a_compressed_tensor_is_refused_at_the_limit(http, refused):
    packer = zlib.compressobj(1)
    body = b"".join([*map(packer.compress, [bytes(MIB)] * 400), packer.flush()])
    due = time.perf_counter()
    answered(http.post("/v2/models/line/infer", content=body, headers={"Content-Encoding": "deflate"}), 413)
    refused(due)


@pytest.mark.parametrize(("features", "degree", "limit"), [(2001, 1, "2,000"), (40, 10, "5,000")])
def test_too_many_features_or_terms_are_refused(http, refused, features, degree, limit):
    body = lot("wide", scores=[[row] * features for row in range(4)], degree=degree)
    due = time.perf_counter()
    assert limit in answered(http.post("/train", json=body), 422)["detail"]
    refused(due)


@pytest.mark.parametrize("path", ["/predict", "/train"])
def test_one_vast_row_is_refused_before_its_columns_are_named(http, refused, path):
    body = {"model" if path == "/predict" else "name": "line", "scores": [[1] * 1_000_000]}
    content, due = json.dumps(body), time.perf_counter()
    assert "columns" in answered(http.post(path, content=content, headers=JSON), 413)["detail"]
    refused(due)


def test_refused_bodies_are_not_kept(server, http):
    body = json.dumps({"model": "absent", "scores": ["x" * 8 * MIB]})
    before = memory(workers(server))
    for _ in range(20):
        assert http.post("/predict", content=body, headers=JSON).status_code == 404
        assert http.post("/v2/models/line/infer", content=body, headers=JSON).status_code == 422
    assert memory(workers(server)) - before < 100
