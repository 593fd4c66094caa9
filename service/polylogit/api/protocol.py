"""uvicorn's HTTP protocol, with a bound on what a client can make it hold or wait for."""

import socket
from contextlib import suppress
from typing import Any, ClassVar

from httptools import HttpParserError, HttpParserUpgrade
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from polylogit.api.headers import combined

MOST_HEADER_BYTES = 2**18
# How long a client may take over a request's head, or pause in its body.
PATIENCE_SECONDS = 20
# With so many clients stalled at once, the process's open files are at risk, and patience is short.
CROWD, CROWDED_SECONDS = 100, 2


class Bounded(HttpToolsProtocol):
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
