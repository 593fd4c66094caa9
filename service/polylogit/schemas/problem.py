"""Errors as RFC 9457 problem documents, and back."""

from http import HTTPStatus

from pydantic import Field

from polylogit import errors
from polylogit.schemas.base import Schema

STATUSES: dict[type[errors.PolylogitError], int] = {
    errors.Unauthorized: 401,
    errors.Forbidden: 403,
    errors.NotFound: 404,
    errors.MethodNotAllowed: 405,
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
    changes: list[str] = Field(default_factory=list, description="What would change on the line.")
    model: str | None = Field(None, description="A version that was stored all the same.")

    @classmethod
    def of(cls, error: errors.PolylogitError) -> "Problem":
        status = STATUSES[type(error)]
        return cls(
            title=HTTPStatus(status).phrase,
            status=status,
            detail=error.detail,
            code=type(error).__name__,
            questions=list(error.questions),
            changes=list(error.changes) if isinstance(error, errors.Conflict) else [],
            model=error.model if isinstance(error, errors.Conflict) else None,
        )

    def error(self) -> errors.PolylogitError:
        kind = next((kind for kind in STATUSES if kind.__name__ == self.code), errors.PolylogitError)
        error = kind(self.detail, self.questions)
        if isinstance(error, errors.Conflict):
            error.changes, error.model = self.changes, self.model
        return error
