"""What can go wrong. Each message names the cause and the way out."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass


@dataclass(frozen=True)
class Choice:
    """One answer to a question, and the rows behind it."""

    value: bool | int | float | str
    count: int | None = None
    note: str | None = None


@dataclass(frozen=True)
class Question:
    """Something that only the user can settle, by setting `option` to one of the choices.

    `option` is dotted for a policy field (`policy.missing`). With `several`, it takes a list of choices.
    `alternative` is an option that takes the same choices to the opposite effect: `keep` for `ignore`.
    """

    option: str
    question: str
    choices: tuple[Choice, ...] = ()
    several: bool = False
    alternative: str | None = None


class PolylogitError(Exception):
    """The base of every error that polylogit raises on purpose."""

    def __init__(self, detail: str, questions: Sequence[Question] = ()) -> None:
        super().__init__(detail)
        self.detail = detail
        self.questions = tuple(questions)


class InvalidInput(PolylogitError, ValueError):
    """The options or the data cannot be used as they are."""

    @classmethod
    def asking(cls, *questions: Question) -> "InvalidInput":
        return cls(" ".join(question.question for question in questions), questions)


class UntrustedFit(InvalidInput):
    """Training ran, but its result must not decide parts."""


class NotFound(PolylogitError):
    """No such model, version, alias, job or route."""


class MethodNotAllowed(NotFound):
    """The route does not take this HTTP method."""


class Conflict(PolylogitError):
    """The request contradicts what is stored.

    `changes` are what the gate found, and `model` is a version that was stored all the same.
    """

    changes: Sequence[str] = ()
    model: str | None = None


class DamagedModel(Conflict):
    """A stored file is unreadable, or of a later format."""


class Cancelled(Conflict):
    """The job was cancelled before it stored a model."""

    def __init__(
        self,
        detail: str = "The training was cancelled, and no model was stored.",
        questions: Sequence[Question] = (),
    ) -> None:
        super().__init__(detail, questions)


class TooLarge(PolylogitError):
    """A body or file is past its size limit."""


class UnsupportedType(PolylogitError):
    """A body or file is of a kind that polylogit does not read."""


class Unauthorized(PolylogitError):
    """The key is absent or wrong."""


class Forbidden(PolylogitError):
    """The caller may not do this."""


class QueueFull(PolylogitError):
    """Too many jobs are waiting."""


class DiskFull(PolylogitError):
    """The models folder has no room."""


class MissingExtra(PolylogitError):
    """An optional dependency is not installed."""


class Unavailable(PolylogitError):
    """The service, a worker or the models folder cannot be reached."""


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Around the imports of an optional dependency."""
    try:
        yield
    except ImportError as error:
        raise MissingExtra(
            f'{purpose} needs the "{extra}" extra; in polylogit\'s folder, run: pip install ".[{extra}]"'
        ) from error
