"""All that extends uvicorn: bounds on clients, a short way for small predictions, and a prompt stop."""

import socket
from contextlib import suppress
from functools import lru_cache
from time import monotonic, perf_counter
from typing import Any, ClassVar

from httptools import HttpParserError, HttpParserUpgrade
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol
from uvicorn.supervisors import Multiprocess

from polylogit.api.answering.heads import Head, head_of
from polylogit.api.answering.reading import Call
from polylogit.api.headers import Answer, combined
from polylogit.api.predict import ON_LOOP, weight

MOST_HEADER_BYTES = 2**18
# How long a client may take over a request's head, or pause in its body.
PATIENCE_SECONDS = 20
# With so many clients stalled at once, the process's open files are at risk, and patience is short.
CROWD, CROWDED_SECONDS = 100, 2
MOST_PLAIN_HEAD_BYTES = 8192


class Bounded(HttpToolsProtocol):
    """Bounds what a client can make the service hold or wait for."""

    _stalled: ClassVar[set["Bounded"]] = set()
    _held = 0  # bytes of an unfinished head
    _silent = 0  # seconds since the client last made progress
    _served = False
    _mid_request = False  # the parser has a part of one
    _withheld = b""  # what it has not been given

    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        self._timer = self.loop.call_later(1, self._tick)

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        self._stalled.discard(self)
        super().connection_lost(exc)

    def _tick(self) -> None:
        """Close a connection that is silent for too long. uvicorn times only the gaps between requests."""
        owes_request = self._mid_request or self._withheld or not self._served
        our_turn = self._answering() and (self.flow.read_paused or not self._mid_request)
        self._silent = 0 if our_turn else self._silent + 1
        self._stalled.discard(self)
        patience: float = self.timeout_keep_alive
        if owes_request and self._silent > 1:
            self._stalled.add(self)
            patience = CROWDED_SECONDS if len(self._stalled) > CROWD else PATIENCE_SECONDS
        if self._silent > patience:
            self.transport.close()
        self._timer = self.loop.call_later(1, self._tick)

    def timeout_keep_alive_handler(self) -> None:
        """`_tick` sees to it."""

    def _answering(self) -> bool:
        return self.cycle is not None and not self.cycle.response_complete

    def data_received(self, data: bytes) -> None:
        """The parser would keep headers however long they grew, before any key is checked."""
        self._held += len(data)
        while data:
            try:
                self.parser.feed_data(data)
                data = b""
            except HttpParserUpgrade as offer:
                data = self._head_without_upgrade() + data[offer.args[0] :]
            except HttpParserError:
                return self.send_400_response("The request is not valid HTTP, or has not exactly one Host.")
        if self._held > MOST_HEADER_BYTES:
            self.send_400_response("The address and headers are too long; send options in the body.")
        return None

    def _head_without_upgrade(self) -> bytes:
        """The parser skips the body of a request that offers an upgrade, so it reads that request anew."""
        version = self.parser.get_http_version().encode()
        lines = [b"%b: %b\r\n" % line for line in self.headers if line[0] != b"upgrade"]
        return b"%b %b HTTP/%b\r\n%b\r\n" % (self.parser.get_method(), self.url, version, b"".join(lines))

    def on_message_begin(self) -> None:
        self._mid_request, self._silent = True, 0
        super().on_message_begin()

    def on_headers_complete(self) -> None:
        """An error raised here is a 400."""
        if self.parser.get_method() == b"CONNECT":
            raise ValueError("this is no proxy")
        self._held = self._silent = 0
        if not self.parser.should_upgrade():
            self.headers[:] = combined(self.headers, self.parser.get_http_version()).items()
            super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._held = self._silent = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        self._mid_request, self._served = False, True
        if not self.parser.should_upgrade():
            super().on_message_complete()

    def shutdown(self) -> None:
        """Closing TLS waits half a minute for a goodbye that an idle client never sends, so stop reading."""
        connection, unsent = self.transport.get_extra_info("socket"), self.transport.get_write_buffer_size()
        super().shutdown()
        if self.scheme == "https" and self.transport.is_closing() and connection and not unsent:
            with (
                suppress(OSError),
                socket.fromfd(connection.fileno(), connection.family, connection.type) as twin,
            ):
                twin.shutdown(socket.SHUT_RD)


class Shortcut(Bounded):
    """Answers small predictions without ASGI, whose scope, task and two writes cost more than deciding.

    Whatever is not plainly one small, whole and successful prediction is handed on to uvicorn untouched.
    """

    app: Any  # a Front
    _joined = False  # a call is in a turn, or waits for the record
    _following = b""  # what has come since
    _stopping = False
    _admitted = ""  # the last sender that passed the access check, whose keys never change

    def data_received(self, data: bytes) -> None:
        if self._joined:
            self._following += data
            self.flow.pause_reading()
            return
        begun, self._withheld = self._withheld, self._withheld + data
        end = self._withheld.find(b"\r\n\r\n", 0, MOST_PLAIN_HEAD_BYTES) + 4
        head = head_of(self._withheld[:end]) if self._is_clear() else None
        if head is not None:
            call, length = Call(head.route, head.headers, self._withheld[end:]), head.length
            if len(call.body) == length <= self.app.small_bytes and self._admits(head, call):
                self._joined, self._label, self._started = True, head.route.label, perf_counter()
                self.app.service.turn.join(call, self._reply)
                return
            if len(call.body) < length <= self.app.small_bytes and not begun:
                self._silent = 0  # Many clients send the head and the body apart.
                return
        self._hand_on()

    def _admits(self, head: Head, call: Call) -> bool:
        if head.sender != self._admitted and self.app.admits(call, head.path, self.client):
            self._admitted = head.sender
        return head.sender == self._admitted and weight(call) <= ON_LOOP

    def _is_clear(self) -> bool:
        """Whether a reply can be written at once, and the connection then simply stays open."""
        busy = self._mid_request or self._answering() or self.flow.write_paused
        return not busy and monotonic() < self.deadline

    def _answering(self) -> bool:
        return self._joined or super()._answering()

    def _reply(self, answer: Answer | None) -> None:
        self._joined = False
        if self.transport.is_closing():
            return
        if answer is not None:
            self._write(answer)
        if answer is None or self._following:
            self._withheld, self._following = self._withheld + self._following, b""
            self.flow.resume_reading()
            self._hand_on()
        if self._stopping:
            self.shutdown()

    def _write(self, answer: Answer) -> None:
        body, headers = answer
        lines = _lines((*self.server_state.default_headers, *headers))
        self.transport.write(b"HTTP/1.1 200 OK\r\n%bcontent-length: %d\r\n\r\n%b" % (lines, len(body), body))
        self._withheld, self._served, self._silent = b"", True, 0
        self.app.service.metrics.timer(self._label, 200).observe(perf_counter() - self._started)

    def _hand_on(self) -> None:
        data, self._withheld = self._withheld, b""
        super().data_received(data)

    def shutdown(self) -> None:
        """A call that has joined a turn is answered first: decided anew, it would be recorded twice."""
        self._stopping = True
        if not self._joined:
            self._hand_on()
            super().shutdown()


@lru_cache(maxsize=16)
def _lines(headers: tuple[tuple[bytes, bytes], ...]) -> bytes:
    return b"".join(b"%b: %b\r\n" % header for header in headers)


class Supervisor(Multiprocess):
    def terminate_all(self) -> None:
        """Give up the port as well, or new clients would wait unanswered while the workers drain."""
        for listener in self.sockets:
            listener.close()
        super().terminate_all()
