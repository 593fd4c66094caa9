"""uvicorn's fast HTTP parser keeps a request's headers however long they grow, before any key is checked."""

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

MOST_HEADER_BYTES = 2**18


class BoundedHeaders(HttpToolsProtocol):
    _held = 0

    def data_received(self, data: bytes) -> None:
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
