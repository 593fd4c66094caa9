"""What every request passes first: the access check and the timer, and for a prediction its whole answer."""

import asyncio
from functools import cache, cached_property
from time import perf_counter
from typing import Any

from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from polylogit.api import problems
from polylogit.api.access import Access
from polylogit.api.bodies import kind_of
from polylogit.api.headers import Headers
from polylogit.api.predict import INLINE_BYTES, Answer, predict, predict_json
from polylogit.api.service import Service

Client = tuple[str, int] | None
_NO_SNIFFING = (b"x-content-type-options", b"nosniff")


class Gate:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._access = Access(service.settings)
        self._predicted = service.metrics.timer("/predict", 200)
        self.inline_bytes = min(INLINE_BYTES, service.settings.max_predict_bytes)
        # By connection: small predictions whose bytes are all here.
        self.ready: dict[Any, tuple[Client, Headers, bytes]] = {}
        self._find = cache(service.store.get)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._service.live(receive, send) if scope["type"] == "lifespan" else None
        started, headers = perf_counter(), dict(scope["headers"])
        predicts = scope["path"] == "/predict" and scope["method"] == "POST"
        status = 500
        try:
            self._access.check(scope, headers)
            if predicts:
                body, own = await predict(self._service, scope, headers, receive)
                status, sent = 200, [*own, (b"content-length", b"%d" % len(body))]
                await send({"type": "http.response.start", "status": status, "headers": sent})
                await send({"type": "http.response.body", "body": body})
            else:
                status = await self._route(scope, receive, send)
        except problems.HANDLED as error:
            response = await problems.handle(Request(scope), error)
            await response(scope, receive, send)
            status = response.status_code
        except ClientDisconnect:
            status = 499
        finally:
            route = "/predict" if predicts else getattr(scope.get("route"), "path", "(other)")
            self._service.metrics.timer(route, status).observe(perf_counter() - started)
        return None

    def predict_ready(self) -> list[tuple[Any, Answer | None]]:
        """Answer the `ready` requests. All came before now, so one look for each model is never stale."""
        ready, self.ready = self.ready, {}
        answers = [(connection, self._predict(*request)) for connection, request in ready.items()]
        self._find.cache_clear()
        return answers

    def _predict(self, client: Client, headers: Headers, body: bytes) -> Answer | None:
        """None if the ordinary way must answer, as for any refusal."""
        started = perf_counter()
        try:
            self._access.check({"method": "POST", "path": "/predict", "client": client}, headers)
            if kind_of(headers) != "json":
                return None
            answer = predict_json(self._service, self._find, headers, body)
        except Exception:  # It is raised again there, and reported.
            return None
        self._predicted.observe(perf_counter() - started)
        return answer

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

            return create_app(self._service)

        return asyncio.create_task(asyncio.to_thread(load))
