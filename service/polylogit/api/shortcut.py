"""Small predictions, answered without ASGI.

uvicorn's scope, task, timer and two writes cost more than deciding a part does. So the requests that one
turn of the event loop reads are decided together, and then written together, which wakes clients less often.
Whatever is not plainly one small, whole and successful prediction is handed on to uvicorn untouched.
"""

from functools import lru_cache
from time import monotonic
from types import SimpleNamespace
from typing import Any

from httptools import HttpParserError, HttpParserUpgrade, HttpRequestParser

from polylogit.api.headers import Headers, combined
from polylogit.api.protocol import Bounded

FIRST_LINE = b"POST /predict HTTP/1.1\r\n"
MOST_HEAD_BYTES = 8192
_NOT_PLAIN = {b"expect", b"transfer-encoding", b"upgrade"}


@lru_cache(maxsize=1024)
def _read_head(head: bytes) -> tuple[Headers, int]:
    """The headers and the body's length; 0 if they are not plain. A station sends the same few all day."""
    lines: list[tuple[bytes, bytes]] = []
    parser = HttpRequestParser(SimpleNamespace(on_header=lambda *line: lines.append(line)))
    try:
        parser.feed_data(head)
        headers = combined([(name.lower(), value.rstrip(b" \t")) for name, value in lines], "1.1")
    except (HttpParserError, HttpParserUpgrade, ValueError):
        return {}, 0
    plain = parser.should_keep_alive() and _NOT_PLAIN.isdisjoint(headers)
    return headers, int(headers.get(b"content-length", 0)) if plain else 0


@lru_cache(maxsize=16)
def _lines(headers: tuple[tuple[bytes, bytes], ...]) -> bytes:
    return b"".join(b"%b: %b\r\n" % header for header in headers)


class Shortcut(Bounded):
    app: Any  # the gate

    def data_received(self, data: bytes) -> None:
        begun, self._withheld = self._withheld, self._withheld + data
        if self._withheld.startswith(FIRST_LINE) and self._is_clear():
            end = self._withheld.find(b"\r\n\r\n", 0, MOST_HEAD_BYTES) + 4
            headers, length = _read_head(self._withheld[:end])
            body, ready = self._withheld[end:], self.app.ready
            if 0 < length <= self.app.inline_bytes:
                if len(body) == length:
                    if not ready:
                        self.loop.call_soon(self._answer_all)
                    ready[self] = self.client, headers, body
                    return
                if len(body) < length and not begun:  # Many clients send the head and the body apart.
                    self._silent = 0
                    return
        self._hand_on()

    def _is_clear(self) -> bool:
        """Whether a reply can be written at once, and the connection then simply stays open."""
        busy = self._mid_request or self._answering()
        return not (busy or self.flow.write_paused) and monotonic() < self.deadline

    def _answer_all(self) -> None:
        start = b"HTTP/1.1 200 OK\r\n" + _lines(tuple(self.server_state.default_headers))
        for connection, answer in self.app.predict_ready():
            if connection.transport.is_closing():
                continue
            if answer is None:
                connection._hand_on()
                continue
            body, headers = answer
            connection._send(b"%b%bcontent-length: %d\r\n\r\n%b" % (start, _lines(headers), len(body), body))

    def _send(self, reply: bytes) -> None:
        self.transport.write(reply)
        self._withheld, self._served, self._silent = b"", True, 0

    def _hand_on(self) -> None:
        self.app.ready.pop(self, None)
        data, self._withheld = self._withheld, b""
        if data:
            super().data_received(data)

    def shutdown(self) -> None:
        self._hand_on()
        super().shutdown()
