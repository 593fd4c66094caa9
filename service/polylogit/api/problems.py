"""Every error leaves through here."""

from http import HTTPStatus

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from polylogit.errors import InvalidInput, NotFound, PolylogitError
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
        if error.status_code == HTTPStatus.NOT_FOUND:
            error = NotFound("There is no such route; /docs lists them.")
        else:
            status = HTTPStatus(error.status_code)
            detail = f"{status.phrase} for {request.method}; /docs lists the routes."
            kind = NotFound if status is HTTPStatus.METHOD_NOT_ALLOWED else InvalidInput
            problem = Problem(title=status.phrase, status=status, detail=detail, code=kind.__name__)
            return problem_response(path, problem, dict(error.headers or {}))
    assert isinstance(error, PolylogitError)
    return problem_response(path, Problem.of(error))


HANDLED = (PolylogitError, HTTPException)
