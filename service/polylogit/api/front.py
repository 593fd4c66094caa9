"""What every request passes first: the access check and the timer, and for a prediction its whole answer."""

import asyncio
from functools import cached_property
from time import perf_counter

from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from polylogit.api import problems
from polylogit.api.access import Access
from polylogit.api.answering.reading import Call, route_of
from polylogit.api.bodies import kind_of
from polylogit.api.headers import Answer
from polylogit.api.predict import ON_LOOP, predict
from polylogit.api.service import Service
from polylogit.errors import PolylogitError

PIECE_BYTES = 2**20
_NO_SNIFFING = (b"x-content-type-options", b"nosniff")


class Front:
    def __init__(self, service: Service) -> None:
        self.service = service
        self._access = Access(service.settings)
        self.small_bytes = min(ON_LOOP, service.settings.max_predict_bytes, service.settings.max_json_bytes)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.service.live(receive, send) if scope["type"] == "lifespan" else None
        started, headers = perf_counter(), dict(scope["headers"])
        predicts = route_of(scope["path"]) if scope["method"] == "POST" else None
        status = 500
        try:
            self._access.check(scope, headers)
            if predicts:
                await _send(await predict(self.service, scope, headers, receive), send)
                status = 200
            else:
                status = await self._route(scope, receive, send)
        except problems.HANDLED as error:
            response = await problems.handle(Request(scope), error)
            await response(scope, receive, send)
            status = response.status_code
        except ClientDisconnect:
            status = 499
        finally:
            route = predicts.label if predicts else getattr(scope.get("route"), "path", "(other)")
            self.service.metrics.timer(route, status).observe(perf_counter() - started)
        return None

    def admits(self, call: Call, path: str, client: tuple[str, int] | None) -> bool:
        """Whether calls with this head may join a turn. If not, the ordinary way answers or refuses them."""
        try:
            self._access.check({"method": "POST", "path": path, "client": client}, call.headers)
            return call.route.model is not None or kind_of(call.headers) == "json"
        except PolylogitError:
            return False

    async def _route(self, scope: Scope, receive: Receive, send: Send) -> int:
        status = 500

        async def sending(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message.get("headers", ()), _NO_SNIFFING]
            await send(message)

        await (await asyncio.shield(self._app))(scope, receive, sending)
        return status

    @cached_property
    def _app(self) -> "asyncio.Task[ASGIApp]":
        """FastAPI is a third of the start-up, and predictions need not wait for it."""

        def load() -> ASGIApp:
            from polylogit.api.app import create_app

            return create_app(self.service)

        return asyncio.create_task(asyncio.to_thread(load))


async def _send(answer: Answer, send: Send) -> None:
    """In pieces, so that other connections are served in between."""
    body, headers = answer
    length = b"content-length", b"%d" % len(body)
    await send({"type": "http.response.start", "status": 200, "headers": [*headers, length]})
    for start in range(0, len(body), PIECE_BYTES):
        more = start + PIECE_BYTES < len(body)
        await send(
            {"type": "http.response.body", "body": body[start : start + PIECE_BYTES], "more_body": more}
        )
        await asyncio.sleep(0)
