"""The routes, put together."""

from importlib.metadata import version

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from polylogit.api import openapi, problems
from polylogit.api.routes import inference, jobs, models, monitor, page, record, report, status, training
from polylogit.api.service import Service
from polylogit.errors import InvalidInput
from polylogit.schemas.base import describe


def create_app(service: Service) -> FastAPI:
    app = FastAPI(
        title="polylogit",
        version=version("polylogit"),
        summary="Accept/reject decisions from test scores.",
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.service = service
    for error in problems.HANDLED:
        app.add_exception_handler(error, problems.handle)
    app.add_exception_handler(RequestValidationError, _invalid)
    app.add_exception_handler(ClientDisconnect, _gone)
    for resource in (training, models, record, monitor, report, jobs, status, inference):
        app.include_router(resource.router)
    page.mount(app)
    openapi.complete(app)
    return app


async def _invalid(request: Request, error: Exception) -> Response:
    assert isinstance(error, RequestValidationError)
    faults = [fault | {"loc": fault["loc"][1:]} for fault in error.errors()]
    return await problems.handle(request, InvalidInput(describe(faults)))


async def _gone(request: Request, error: Exception) -> Response:
    """The client hung up in the middle of its upload, so nobody reads this."""
    return Response(status_code=499)
