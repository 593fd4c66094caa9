"""Every error leaves through here."""

from http import HTTPStatus

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from polylogit.errors import InvalidInput, MethodNotAllowed, NotFound, PolylogitError
from polylogit.schemas.problem import Problem

MEDIA_TYPE = "application/problem+json"
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "5"}}


def problem_response(path: str, problem: Problem, headers: dict[str, str] | None = None) -> Response:
    headers = headers or _HEADERS.get(problem.status)
    if path == "/v2" or path.startswith("/v2/"):
        return JSONResponse({"error": problem.detail}, problem.status, headers)
    return Response(problem.model_dump_json(), problem.status, headers, MEDIA_TYPE)


async def handle(request: Request, error: Exception) -> Response:
    path = request.scope["path"]
    if isinstance(error, HTTPException):
        if error.status_code == HTTPStatus.METHOD_NOT_ALLOWED:
            allowed = _methods(request)
            problem = Problem.of(MethodNotAllowed(f"This route takes {allowed}; /docs lists the routes."))
            return problem_response(path, problem, {"Allow": allowed})
        absent = error.status_code == HTTPStatus.NOT_FOUND
        error = (
            NotFound("There is no such route; /docs lists them.") if absent else InvalidInput(error.detail)
        )
    assert isinstance(error, PolylogitError)
    return problem_response(path, Problem.of(error))


def _methods(request: Request) -> str:
    """Starlette names only those of the first route that has this path."""
    from fastapi.routing import iter_route_contexts

    routes = iter_route_contexts(request.app.routes)
    matching = [route for route in routes if route.path_regex.match(request.scope["path"])]
    return ", ".join(sorted({method for route in matching for method in route.methods or ("GET", "HEAD")}))


HANDLED = (PolylogitError, HTTPException)
