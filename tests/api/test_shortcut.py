"""Small predictions skip uvicorn's ASGI task; on the wire, nobody may be able to tell."""

import asyncio
import json
import re
import signal
import socket
import time
from contextlib import ExitStack, closing
from http.client import HTTPResponse

import pytest
import uvicorn
from uvicorn.server import ServerState

from polylogit.api.front import Front
from polylogit.api.protocol import Shortcut
from polylogit.api.service import Service
from polylogit.settings import Settings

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
        ([request(BODY, b"Content-Length: 3")], [400]),
        ([request(BODY, b"Transfer-Encoding: chunked")], [400]),
        ([request(BODY, b"Content-Type: text/plain"), LAST], [415, 200]),
    ],
)
def test_whatever_is_not_plain_goes_the_ordinary_way(server, packets, expected):
    assert statuses(server, *packets) == expected


def test_requests_read_together_each_get_their_own_answer(server, http):
    bodies = [b'{"model": "demo", "scores": [%.2f, 0.5]}' % (at / 100) for at in range(40)]
    bodies[7], bodies[8] = b'{"model": "absent", "scores": [0]}', b"{"
    with ExitStack() as stack:
        address = "127.0.0.1", server.port
        connections = [stack.enter_context(socket.create_connection(address, timeout=30)) for _ in bodies]
        server.process.send_signal(signal.SIGSTOP)
        for connection, body in zip(connections, bodies, strict=True):
            connection.sendall(request(body))
        connections.pop().close()
        server.process.send_signal(signal.SIGCONT)
        for connection, body in zip(connections, bodies, strict=False):
            with HTTPResponse(connection) as reply:
                reply.begin()
                alone = http.post("/predict", content=iter([body])).json()
                together = json.load(reply)
                assert together.pop("probability", 0) == pytest.approx(alone.pop("probability", 0), abs=1e-12)
                assert together == alone


def test_a_body_that_looks_like_a_request_is_not_answered_as_one(server):
    head = b"POST /models HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n" % len(request())
    assert statuses(server, head, request(), LAST) == [422, 200]


def test_a_connection_stays_open_while_in_use_and_closes_when_idle(server):
    front = Front(Service(Settings(models_dir=server.models_dir)))
    config = uvicorn.Config(front, proxy_headers=False, timeout_keep_alive=1, log_config=None)

    async def replies():
        state, loop = ServerState(), asyncio.get_running_loop()
        async with await loop.create_server(lambda: Shortcut(config, state, {}), "127.0.0.1", 0) as listener:
            reader, writer = await asyncio.open_connection(*listener.sockets[0].getsockname())
            for _ in range(8):
                writer.write(request())
                await asyncio.sleep(0.2)
            with closing(writer):
                return await asyncio.wait_for(reader.read(), 30)

    assert asyncio.run(replies()).count(b"200 OK") == 8
