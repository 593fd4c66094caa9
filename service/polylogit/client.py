"""A client for a running service. It raises the library's own errors, and never repeats a request."""

import json
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from os import PathLike
from pathlib import Path
from typing import Any, Literal, Self
from urllib.parse import quote

import httpx
import numpy as np
from pydantic_core import to_json

from polylogit.errors import Cancelled, Conflict, InvalidInput, Unavailable
from polylogit.model.prediction import Decided, Prediction
from polylogit.schemas.card import CreatedCard, ModelCard
from polylogit.schemas.problem import Problem
from polylogit.schemas.replies import Evaluation, Inspection, Job, JobList, ModelList, VersionList
from polylogit.schemas.text import as_text
from polylogit.tables.cells import plain

# Training and files take as long as they take.
PATIENT = httpx.Timeout(None, connect=5)
POLL_SECONDS = 0.1
# The option that holds the values, the one that names a column, and the column. In "passed", 1 means accept.
_PER_ROW = (
    ("labels", "label", "passed"),
    ("sample_weight", "sample_weight", "(weight)"),
    ("group", "group", "(group)"),
)


class Client:
    """`scores` may be lists, dicts, an array, a data frame or a file's path, as for `polylogit.train`."""

    def __init__(
        self, url: str = "http://localhost:8000", api_key: str | None = None, timeout: float = 30
    ) -> None:
        if not url.startswith(("http://", "https://")):
            raise InvalidInput(f"The service's address must start with http:// or https://, and is {url!r}.")
        headers = {"Authorization": f"Bearer {api_key.strip()}"} if api_key else {}
        self._http = httpx.Client(base_url=url, headers=headers, timeout=httpx.Timeout(timeout, connect=5))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self._http.close()

    def train(
        self,
        scores: Any,
        labels: Any = None,
        *,
        progress: Callable[[float], None] | None = None,
        **options: Any,
    ) -> CreatedCard:
        """Train and store a version under `name`. With `progress`, an interrupt also cancels the training."""
        if progress is not None:
            return self.wait(self.submit(scores, labels, **options).id, progress)
        reply = self._send_parts("/train", scores, options | {"labels": labels}, timeout=PATIENT)
        return CreatedCard.model_validate_json(reply.content)

    def submit(self, scores: Any, labels: Any = None, **options: Any) -> Job:
        """Start a training, and return at once."""
        reply = self._send_parts("/train", scores, options | {"labels": labels}, params={"wait": "false"})
        return Job.model_validate_json(reply.content)

    def wait(self, job_id: str, progress: Callable[[float], None] = lambda fraction: None) -> CreatedCard:
        """Follow a job to its end. If this is interrupted, the job is cancelled."""
        try:
            while not (job := self.job(job_id)).finished:
                progress(job.progress)
                time.sleep(POLL_SECONDS)
        except KeyboardInterrupt:
            with suppress(Conflict):
                self.cancel(job_id)
            raise
        if job.model is None:
            raise job.problem.error() if job.problem else Cancelled()
        card = self.card(job.model)
        return CreatedCard(**dict(card), serving=self.card(card.name or "").id or "")

    def job(self, job_id: str) -> Job:
        return Job.model_validate_json(self._send("GET", _path("jobs", job_id)).content)

    def jobs(self, limit: int = 100, offset: int = 0) -> JobList:
        return JobList.model_validate_json(self._get("/jobs", limit=limit, offset=offset))

    def cancel(self, job_id: str) -> Job:
        return Job.model_validate_json(self._send("DELETE", _path("jobs", job_id)).content)

    def inspect(self, scores: Any, labels: Any = None, **options: Any) -> Inspection:
        """How training would read these parts, and what it would ask."""
        return Inspection.model_validate_json(
            self._send_parts("/inspect", scores, options | {"labels": labels}).content
        )

    def predict(self, model: str, scores: Any, **options: Any) -> Prediction:
        """The same answers as `Model.predict`."""
        return Prediction.from_json(self._send_parts("/predict", scores, options | {"model": model}).content)

    def decide(self, model: str, scores: Any, csv: bool = True, **options: Any) -> Decided:
        """The table with the decisions beside it, as CSV; or else the JSON reply as it came."""
        accept = {"Accept": "text/csv"} if csv else {}
        reply = self._send_parts("/predict", scores, options | {"model": model}, accept)
        return Decided(reply.content, json.loads(reply.headers.get("polylogit-warnings", "[]")))

    def evaluate(self, model: str, scores: Any, labels: Any = None, **options: Any) -> Evaluation:
        reply = self._send_parts(_path("models", model, "evaluate"), scores, options | {"labels": labels})
        return Evaluation.model_validate_json(reply.content)

    def models(self, limit: int = 100, offset: int = 0) -> ModelList:
        return ModelList.model_validate_json(self._get("/models", limit=limit, offset=offset))

    def versions(self, name: str, limit: int = 100, offset: int = 0) -> VersionList:
        return VersionList.model_validate_json(
            self._get(_path("models", name, "versions"), limit=limit, offset=offset)
        )

    def card(self, model: str) -> ModelCard:
        return ModelCard.model_validate_json(self._get(_path("models", model)))

    def set_alias(self, name: str, alias: str, version: int) -> ModelCard:
        reply = self._send("PUT", _path("models", name, "aliases", alias), json={"version": version})
        return ModelCard.model_validate_json(reply.content)

    def delete_alias(self, name: str, alias: str) -> None:
        self._send("DELETE", _path("models", name, "aliases", alias))

    def delete(self, model: str) -> None:
        self._send("DELETE", _path("models", model))

    def change_policy(self, model: str, **fields: Any) -> CreatedCard:
        reply = self._send("POST", _path("models", model, "policy"), content=_json(fields))
        return CreatedCard.model_validate_json(reply.content)

    def plot(
        self, model: str, x: str | None = None, y: str | None = None, format: Literal["svg", "png"] = "svg"
    ) -> bytes:
        return self._get(_path("models", model, "plot"), x=x, y=y, format=format)

    def export(self, model: str, format: Literal["json", "onnx"] = "json") -> bytes:
        return self._get(_path("models", model, "export"), format=format)

    def import_model(self, content: bytes, name: str | None = None) -> CreatedCard:
        reply = self._send("POST", "/models", content=content, params=_given({"name": name}))
        return CreatedCard.model_validate_json(reply.content)

    def _get(self, path: str, **query: Any) -> bytes:
        return self._send("GET", path, params=_given(query)).content

    def _send_parts(
        self,
        path: str,
        scores: Any,
        options: Mapping[str, Any],
        headers: Mapping[str, str] = {},
        **request: Any,
    ) -> httpx.Response:
        options = {name.rstrip("_"): value for name, value in _given(options).items()}
        if not isinstance(scores, str | PathLike) and not hasattr(scores, "columns"):
            return self._send("POST", path, headers, content=_json(options | {"scores": scores}), **request)
        with ExitStack() as stack:
            file = (
                _frame_as_csv(scores, options)
                if hasattr(scores, "columns")
                else stack.enter_context(_open(scores))
            )
            request |= {"data": as_text(json.loads(_json(options))), "files": {"file": ("parts", file)}}
            return self._send("POST", path, headers, **request | {"timeout": PATIENT})

    def _send(
        self, method: str, path: str, headers: Mapping[str, str] = {}, **request: Any
    ) -> httpx.Response:
        if "content" in request:
            headers = {**headers, "Content-Type": "application/json"}
        try:
            reply = self._http.request(method, path, headers=headers, **request)
        except httpx.HTTPError as error:
            raise Unavailable(f"The service at {self._http.base_url} did not answer: {error}.") from error
        if reply.is_success:
            return reply
        if reply.headers.get("content-type") == "application/problem+json":
            raise Problem.model_validate_json(reply.content).error()
        raise Unavailable(
            f"{self._http.base_url} answered {reply.status_code} {reply.reason_phrase}, not as polylogit."
        )


def _path(*steps: str) -> str:
    if not all(step.strip(".") and "/" not in step for step in steps):
        raise InvalidInput(f"{steps[1:]!r} holds something that is no name or id.")
    return "".join(f"/{quote(step, safe=':@')}" for step in steps)


def _given(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


def _json(value: Any) -> bytes:
    """Infinity is sent as such: written as null, it would pass for a gap that may be filled."""
    return to_json(value, fallback=_plain)


def _plain(value: Any) -> Any:
    value = plain(value)
    return value if isinstance(value, dict | list) else np.asarray(value).tolist()


def _open(path: str | PathLike[str]) -> Any:
    try:
        return Path(path).open("rb")
    except OSError as error:
        raise InvalidInput(f"{path} cannot be read: {error.strerror}.") from None


def _frame_as_csv(frame: Any, options: dict[str, Any]) -> bytes:
    """A frame goes as a file, so that its columns get their roles. Values given apart join it as columns."""
    polars, named = hasattr(frame, "write_csv"), any(isinstance(name, str) for name in frame.columns)
    if not named:
        frame = frame.set_axis([f"x{place + 1}" for place in range(frame.shape[1])], axis=1)
    for given, option, name in _PER_ROW:
        if not isinstance(options.get(given, ""), str):
            cells = np.asarray(options.pop(given))
            if cells.shape != (len(frame),) or name in frame.columns:
                raise InvalidInput(
                    f'"{given}" must have one value for each row, and the frame no column "{name}".'
                )
            frame = frame.with_columns(**{name: cells}) if polars else frame.assign(**{name: cells})
            options[option], named = name, True
    options |= {"header": named, "delimiter": ",", "decimal": "."}
    text: str = frame.write_csv() if polars else frame.to_csv(index=False, header=named)
    return text.encode()
