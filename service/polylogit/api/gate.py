"""What every request passes first: the access check and the timer, and for a prediction its whole answer."""

from time import perf_counter

from fastapi import FastAPI
from starlette.requests import ClientDisconnect, Request
from starlette.types import Message, Receive, Scope, Send

from polylogit.api import problems
from polylogit.api.access import Access
from polylogit.api.predict import predict
from polylogit.api.service import Service

_NO_SNIFFING = (b"x-content-type-options", b"nosniff")


class Gate:
    def __init__(self, app: FastAPI, service: Service) -> None:
        self.app = app
        self._service = service
        self._access = Access(service.settings)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send) if scope["type"] == "lifespan" else None
        started, headers = perf_counter(), dict(scope["headers"])
        predicts = scope["path"] == "/predict" and scope["method"] == "POST"
        status = 500
        try:
            self._access.check(scope, headers)
            if predicts:
                body, sent = await predict(self._service, scope, headers, receive)
                status = 200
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

    async def _route(self, scope: Scope, receive: Receive, send: Send) -> int:
        status = 500

        async def sending(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message.get("headers", ()), _NO_SNIFFING]
            await send(message)

        await self.app(scope, receive, sending)
        return status
