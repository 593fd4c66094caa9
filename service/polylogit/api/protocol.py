"""uvicorn's HTTP protocol, with a bound on what a client can make it hold or wait for."""

import socket
from contextlib import suppress

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

MOST_HEADER_BYTES = 2**18


class Bounded(HttpToolsProtocol):
    _held = 0

    def data_received(self, data: bytes) -> None:
        """The parser would keep headers however long they grew, before any key is checked."""
        self._held += len(data)
        super().data_received(data)
        if self._held > MOST_HEADER_BYTES:
            self.send_400_response("The address and headers are too long; send options in the body.")

    def on_headers_complete(self) -> None:
        self._held = 0
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._held = 0
        super().on_body(body)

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
