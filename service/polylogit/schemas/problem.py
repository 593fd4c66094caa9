"""Errors as RFC 9457 problem documents, and back."""

from http import HTTPStatus

from pydantic import Field

from polylogit import errors
from polylogit.schemas.base import Schema

STATUSES: dict[type[errors.PolylogitError], int] = {
    errors.Unauthorized: 401,
    errors.Forbidden: 403,
    errors.NotFound: 404,
    errors.Conflict: 409,
    errors.Cancelled: 409,
    errors.DamagedModel: 409,
    errors.TooLarge: 413,
    errors.UnsupportedType: 415,
    errors.InvalidInput: 422,
    errors.UntrustedFit: 422,
    errors.QueueFull: 429,
    errors.MissingExtra: 501,
    errors.Unavailable: 503,
    errors.DiskFull: 507,
}


class Problem(Schema):
    type: str = "about:blank"
    title: str
    status: int
    detail: str
    code: str | None = Field(None, description="The error's class in polylogit.errors.")
    questions: list[errors.Question] = Field(default_factory=list)

    @classmethod
    def of(cls, error: errors.PolylogitError) -> "Problem":
        status = STATUSES[type(error)]
        return cls(
            title=HTTPStatus(status).phrase,
            status=status,
            detail=error.detail,
            code=type(error).__name__,
            questions=list(error.questions),
        )

    def error(self) -> errors.PolylogitError:
        kind = next((kind for kind in STATUSES if kind.__name__ == self.code), errors.PolylogitError)
        return kind(self.detail, self.questions)
