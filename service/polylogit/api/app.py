"""The service, put together."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

from fastapi import FastAPI
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from polylogit.api import openapi, problems
from polylogit.api.gate import Gate
from polylogit.api.routes import inference, jobs, models, page, status, training
from polylogit.api.service import Service
from polylogit.settings import Settings


def create_app(settings: Settings) -> Gate:
    service = Service(settings)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        sweeping = asyncio.create_task(service.runner.sweep())
        yield
        sweeping.cancel()
        await service.runner.close()

    app = FastAPI(
        title="polylogit",
        version=version("polylogit"),
        summary="Accept/reject decisions from test scores.",
        lifespan=lifespan,
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.service = service
    for error in problems.HANDLED:
        app.add_exception_handler(error, problems.handle)
    app.add_exception_handler(ClientDisconnect, _gone)
    for resource in (training, models, jobs, status, inference):
        app.include_router(resource.router)
    page.mount(app)
    openapi.complete(app)
    return Gate(app, service)


async def _gone(request: Request, error: Exception) -> Response:
    """The client hung up in the middle of its upload, so nobody reads this."""
    return Response(status_code=499)
