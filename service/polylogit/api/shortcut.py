"""Small predictions, answered from the parser's own callback.

An ASGI task and its two writes cost more than deciding a part does. Whatever is not plainly a small, whole
and successful prediction is handed on to uvicorn as if this class were not here.
"""

from time import monotonic
from typing import Any

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol


class Shortcut(HttpToolsProtocol):
    # The headers and the body so far, of a request that uvicorn has not been told of.
    _withheld: tuple[dict[bytes, bytes], list[bytes]] | None = None

    def on_headers_complete(self) -> None:
        self._unset_keepalive_if_required()  # An earlier request in the same packet may have armed it.
        if self.url == b"/predict" and self.parser.get_method() == b"POST" and self._is_clear():
            headers = dict(self.headers)
            if 0 < int(headers.get(b"content-length", 0)) <= self._gate.inline_bytes:
                self._withheld = headers, []
                return
        super().on_headers_complete()

    @property
    def _gate(self) -> Any:
        return self.app

    def _is_clear(self) -> bool:
        """Whether a reply can be written at once, and the connection then simply stays open."""
        parser = self.parser
        return (
            (self.cycle is None or self.cycle.response_complete)
            and not (self.expect_100_continue or self.flow.write_paused or parser.should_upgrade())
            and parser.get_http_version() == "1.1"
            and parser.should_keep_alive()
            and monotonic() < self.deadline
        )

    def on_body(self, body: bytes) -> None:
        if self._withheld is None:
            super().on_body(body)
        else:
            self._withheld[1].append(body)

    def on_message_complete(self) -> None:
        if self._withheld is not None:
            self.scope["method"], self.scope["path"] = "POST", "/predict"
            if answer := self._gate.predict_now(self.scope, self._withheld[0], b"".join(self._withheld[1])):
                self._withheld = None
                body, headers = answer
                lines = b"".join(
                    [b"%b: %b\r\n" % line for line in (*self.server_state.default_headers, *headers)]
                )
                self.transport.write(
                    b"HTTP/1.1 200 OK\r\n%bcontent-length: %d\r\n\r\n%b" % (lines, len(body), body)
                )
                return self.on_response_complete()
            self._hand_on()
        return super().on_message_complete()

    def shutdown(self) -> None:
        self._hand_on()
        super().shutdown()

    def _hand_on(self) -> None:
        if self._withheld is not None:
            body, self._withheld = b"".join(self._withheld[1]), None
            super().on_headers_complete()
            super().on_body(body)
