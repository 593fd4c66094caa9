"""Small predictions skip uvicorn's ASGI task; on the wire, nobody may be able to tell."""

import re
import socket
import time

import pytest

BODY = b'{"model": "demo", "scores": [0.25, 0.5]}'


def request(body=BODY, *headers, version=b"1.1"):
    head = [b"POST /predict HTTP/" + version, b"Host: localhost", b"Content-Length: %d" % len(body), *headers]
    return b"\r\n".join([*head, b"", body])


def statuses(server, *packets):
    """The replies to these packets, of which the last must close the connection."""
    with socket.create_connection(("127.0.0.1", server.port), timeout=30) as connection:
        for packet in packets:
            connection.sendall(packet)
            time.sleep(0.02)
        return [int(status) for status in re.findall(rb"HTTP/1.1 (\d+)", connection.makefile("rb").read())]


LAST = request(BODY, b"Connection: close")


def test_both_ways_give_the_same_reply(http):
    quick, chunked = http.post("/predict", content=BODY), http.post("/predict", content=iter([BODY]))
    assert quick.content == chunked.content
    assert dict(quick.headers, date="") == dict(chunked.headers, date="")


def test_pipelined_requests_are_answered_in_order(server):
    slow = b"GET /models/absent HTTP/1.1\r\nHost: localhost\r\n\r\n"
    assert statuses(server, request() + slow + request() + request(b"{}") + LAST) == [200, 404, 200, 422, 200]


def test_a_request_may_arrive_in_pieces(server):
    whole, refused = request(), request(b'{"model": "absent", "scores": [0]}')
    assert statuses(server, whole[:20], whole[20:-9], whole[-9:], refused[:-9], refused[-9:], LAST) == [
        200,
        404,
        200,
    ]


@pytest.mark.parametrize(
    ("packets", "expected"),
    [
        ([request(version=b"1.0")], [200]),
        ([request(BODY, b"Expect: 100-continue")[: -len(BODY)], BODY, LAST], [100, 200, 200]),
        ([request(BODY, b"Origin: http://other.example"), LAST], [403, 200]),
        ([request(BODY, b"Content-Type: text/plain"), LAST], [415, 200]),
    ],
)
def test_whatever_is_not_plain_goes_the_ordinary_way(server, packets, expected):
    assert statuses(server, *packets) == expected
