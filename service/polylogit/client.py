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

from polylogit.errors import Cancelled, Conflict, InvalidInput, Unavailable
from polylogit.model.model import Model
from polylogit.model.prediction import Decided, Prediction
from polylogit.schemas.card import ModelCard, WrittenCard
from polylogit.schemas.history import History, PublishOptions, WriteOptions, split_write
from polylogit.schemas.problem import Problem
from polylogit.schemas.replies import Evaluation, Inspection, Job, JobList, ModelList, VersionList
from polylogit.schemas.text import as_text
from polylogit.tables.cells import is_data_frame, unwrapped
from polylogit.tables.sending import as_json, as_parquet
from polylogit.tables.values import text_of

# Training and files take as long as they take.
PATIENT = httpx.Timeout(None, connect=5)
POLL_SECONDS = 0.1


class Client:
    """`scores` may be lists, dicts, an array, a data frame or a file's path, as for `polylogit.train`.

    Every write takes `force`, `by` and `note`, and one that makes a version takes `promote`.
    """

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
    ) -> WrittenCard:
        """Train and store a version under `name`. With `progress`, an interrupt also cancels the training."""
        if progress is not None:
            return self.wait(self.submit(scores, labels, **options).id, progress)
        fields, write = split_write(options | {"labels": labels})
        reply = self._send_parts("/train", scores, fields, params=_query(write), timeout=PATIENT)
        return WrittenCard.model_validate_json(reply.content)

    def submit(self, scores: Any, labels: Any = None, **options: Any) -> Job:
        """Start a training, and return at once."""
        fields, write = split_write(options | {"labels": labels})
        reply = self._send_parts("/train", scores, fields, params=_query(write) | {"wait": False})
        return Job.model_validate_json(reply.content)

    def wait(self, job_id: str, progress: Callable[[float], None] = lambda fraction: None) -> WrittenCard:
        """Follow a job to its end. If this is interrupted, the job is cancelled."""
        try:
            while not (job := self.job(job_id)).finished:
                progress(job.progress)
                time.sleep(POLL_SECONDS)
        except KeyboardInterrupt:
            with suppress(Conflict):
                self.cancel(job_id)
            raise
        if job.model is None or job.standing is None:
            raise job.problem.error() if job.problem else Cancelled()
        return WrittenCard(**dict(self.card(job.model)), **dict(job.standing))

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

    def history(self, name: str, limit: int = 100, offset: int = 0) -> History:
        return History.model_validate_json(
            self._get(_path("models", name, "history"), limit=limit, offset=offset)
        )

    def set_alias(self, name: str, alias: str, version: int, **write: Any) -> WrittenCard:
        path, query = _path("models", name, "aliases", alias), _query(WriteOptions.check(write))
        return WrittenCard.model_validate_json(
            self._send("PUT", path, json={"version": version}, params=query).content
        )

    def delete_alias(self, name: str, alias: str, **write: Any) -> None:
        self._send(
            "DELETE", _path("models", name, "aliases", alias), params=_query(WriteOptions.check(write))
        )

    def delete(self, model: str, **write: Any) -> None:
        self._send("DELETE", _path("models", model), params=_query(WriteOptions.check(write)))

    def change_policy(self, model: str, **options: Any) -> WrittenCard:
        fields, write = split_write(options)
        reply = self._send(
            "POST", _path("models", model, "policy"), content=as_json(fields), params=_query(write)
        )
        return WrittenCard.model_validate_json(reply.content)

    def plot(
        self, model: str, x: str | None = None, y: str | None = None, format: Literal["svg", "png"] = "svg"
    ) -> bytes:
        return self._get(_path("models", model, "plot"), x=x, y=y, format=format)

    def export(self, model: str, format: Literal["json", "onnx"] = "json") -> bytes:
        return self._get(_path("models", model, "export"), format=format)

    def import_model(
        self, content: Model | bytes | str | PathLike[str], name: str | None = None, **write: Any
    ) -> WrittenCard:
        """Store a model, its exported JSON, or the file that holds that."""
        if isinstance(content, Model):
            content = content.to_json()
        elif isinstance(content, PathLike) or (
            isinstance(content, str) and not content.lstrip().startswith("{")
        ):
            with _open(content) as file:
                content = file.read()
        query = _given({"name": name}) | _query(PublishOptions.check(write))
        reply = self._send("POST", "/models", content=content, params=query)
        return WrittenCard.model_validate_json(reply.content)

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
        is_frame = is_data_frame(scores)
        if not is_frame and not isinstance(scores, str | PathLike):
            body = as_json(options | {"scores": unwrapped(scores)})
            return self._send("POST", path, headers, content=body, **request)
        with ExitStack() as stack:
            file = as_parquet(scores, options) if is_frame else stack.enter_context(_open(scores))
            name = "data frame" if is_frame else text_of(Path(scores).name)
            request |= {"data": as_text(json.loads(as_json(options))), "files": {"file": (name, file)}}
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
        raise InvalidInput(f"{'/'.join(steps[1:])!r} is not a name or an id.")
    return "".join(f"/{quote(step, safe=':@')}" for step in steps)


def _query(write: WriteOptions) -> dict[str, Any]:
    return write.model_dump(exclude_defaults=True)


def _given(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


def _open(path: str | PathLike[str]) -> Any:
    if not Path(path).is_file():
        raise InvalidInput(
            f'There is no file "{path}"; a service takes one saved file, and no pattern or pipe.'
        )
    return Path(path).open("rb")
