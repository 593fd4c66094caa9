"""A client for a running service. It raises the library's own errors, and never repeats a request."""

import json
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from os import PathLike
from typing import Any, BinaryIO, Literal

import numpy as np

from polylogit.client.connection import PATIENT, Connection, given, opened, path_of, query_of
from polylogit.disk import opened_whole
from polylogit.errors import Cancelled, Conflict
from polylogit.model.model import Model
from polylogit.model.prediction import Decided, Prediction
from polylogit.record.messages import DecisionFilter, DecisionList, Joined
from polylogit.schemas.card import ModelCard, WrittenCard
from polylogit.schemas.history import History, PublishOptions, WriteOptions, split_write
from polylogit.schemas.monitoring.comparison import Comparison
from polylogit.schemas.monitoring.line import Monitor
from polylogit.schemas.replies import Evaluation, Inspection, Job, JobList, ModelList, VersionList
from polylogit.tables.cells import is_data_frame
from polylogit.tables.sending import as_json
from polylogit.tables.values import index_of

POLL_SECONDS = 0.1


class Client(Connection):
    """`scores` may be lists, dicts, an array, a data frame, or files and folders, as for `polylogit.train`.

    Every write takes `force`, `by` and `note`, and one that makes a version takes `promote`.
    """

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
        reply = self._send_parts("/train", scores, fields, params=query_of(write), timeout=PATIENT)
        return WrittenCard.model_validate_json(reply.content)

    def submit(self, scores: Any, labels: Any = None, **options: Any) -> Job:
        """Start a training, and return at once."""
        fields, write = split_write(options | {"labels": labels})
        reply = self._send_parts("/train", scores, fields, params=query_of(write) | {"wait": False})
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
        return Job.model_validate_json(self._send("GET", path_of("jobs", job_id)).content)

    def jobs(self, limit: int = 100, offset: int = 0) -> JobList:
        return JobList.model_validate_json(self._get("/jobs", limit=limit, offset=offset))

    def cancel(self, job_id: str) -> Job:
        return Job.model_validate_json(self._send("DELETE", path_of("jobs", job_id)).content)

    def inspect(self, scores: Any, labels: Any = None, **options: Any) -> Inspection:
        """How training would read these parts, and what it would ask."""
        return Inspection.model_validate_json(
            self._send_parts("/inspect", scores, options | {"labels": labels}).content
        )

    def predict(self, model: str, scores: Any, **options: Any) -> Prediction:
        """The same answers as `Model.predict`."""
        reply = self._send_parts("/predict", scores, options | {"model": model})
        prediction = Prediction.from_json(reply.content)
        if is_data_frame(scores) and index_of(scores) is not None:
            prediction.index = scores.index[
                np.array(prediction.row, int) - 1
            ]  # A long frame has fewer parts.
        return prediction

    def decide(self, model: str, scores: Any, csv: bool = True, **options: Any) -> Decided:
        """The table with the decisions beside it, as CSV; or else the JSON reply as it came."""
        accept = {"Accept": "text/csv"} if csv else {}
        reply = self._send_parts("/predict", scores, options | {"model": model}, accept)
        warnings = json.loads(reply.headers.get("polylogit-warnings", "[]"))
        return Decided(reply.content, warnings, json.loads(reply.headers.get("polylogit-decisions", "{}")))

    def evaluate(self, model: str, scores: Any, labels: Any = None, **options: Any) -> Evaluation:
        reply = self._send_parts(path_of("models", model, "evaluate"), scores, options | {"labels": labels})
        return Evaluation.model_validate_json(reply.content)

    def models(self, limit: int = 100, offset: int = 0) -> ModelList:
        return ModelList.model_validate_json(self._get("/models", limit=limit, offset=offset))

    def versions(self, name: str, limit: int = 100, offset: int = 0) -> VersionList:
        return VersionList.model_validate_json(
            self._get(path_of("models", name, "versions"), limit=limit, offset=offset)
        )

    def card(self, model: str) -> ModelCard:
        return ModelCard.model_validate_json(self._get(path_of("models", model)))

    def history(self, name: str, limit: int = 100, offset: int = 0) -> History:
        return History.model_validate_json(
            self._get(path_of("models", name, "history"), limit=limit, offset=offset)
        )

    def set_alias(self, name: str, alias: str, version: int, **write: Any) -> WrittenCard:
        path, query = path_of("models", name, "aliases", alias), query_of(WriteOptions.check(write))
        return WrittenCard.model_validate_json(
            self._send("PUT", path, json={"version": version}, params=query).content
        )

    def delete_alias(self, name: str, alias: str, **write: Any) -> None:
        self._send(
            "DELETE", path_of("models", name, "aliases", alias), params=query_of(WriteOptions.check(write))
        )

    def delete(self, model: str, **write: Any) -> None:
        self._send("DELETE", path_of("models", model), params=query_of(WriteOptions.check(write)))

    def change_policy(self, model: str, **options: Any) -> WrittenCard:
        fields, write = split_write(options)
        reply = self._send(
            "POST", path_of("models", model, "policy"), content=as_json(fields), params=query_of(write)
        )
        return WrittenCard.model_validate_json(reply.content)

    def plot(
        self, model: str, x: str | None = None, y: str | None = None, format: Literal["svg", "png"] = "svg"
    ) -> bytes:
        return self._get(path_of("models", model, "plot"), x=x, y=y, format=format)

    def report(self, model: str) -> bytes:
        """One HTML file for an auditor."""
        return self._get(path_of("models", model, "report"))

    def export(self, model: str, format: Literal["json", "onnx"] = "json") -> bytes:
        return self._get(path_of("models", model, "export"), format=format)

    def import_model(
        self, content: Model | bytes | str | PathLike[str], name: str | None = None, **write: Any
    ) -> WrittenCard:
        """Store a model, its exported JSON, or the file that holds that."""
        if isinstance(content, Model):
            content = content.to_json()
        elif isinstance(content, PathLike) or (
            isinstance(content, str) and not content.lstrip().startswith("{")
        ):
            with opened(content) as file:
                content = file.read()
        query = given({"name": name}) | query_of(PublishOptions.check(write))
        reply = self._send("POST", "/models", content=content, params=query)
        return WrittenCard.model_validate_json(reply.content)

    def decisions(self, limit: int = 100, offset: int = 0, **wanted: Any) -> DecisionList:
        """Newest first, by `id`, `model`, `lot`, `wafer`, `site`, `decision`, `since` and `until`."""
        return DecisionList.model_validate_json(
            self._get("/decisions", limit=limit, offset=offset, **_query(wanted))
        )

    def export_decisions(self, to: str | PathLike[str] | BinaryIO, **wanted: Any) -> None:
        """Write all that match to a CSV file, which `train` takes."""
        with opened_whole(to) as file:
            self._send(
                "GET", "/decisions", {"Accept": "text/csv"}, into=file, params=_query(wanted), timeout=PATIENT
            )

    def outcomes(self, name: str, source: Any = None, **options: Any) -> Joined:
        """Say what parts proved to be: with `id` and `labels`, or in `source`, a file or a data frame."""
        fields, write = split_write(options)
        path, request = path_of("models", name, "outcomes"), {"params": query_of(write), "timeout": PATIENT}
        if source is None:
            reply = self._send("POST", path, {}, content=as_json(given(fields)), **request)
        else:
            reply = self._send_parts(path, source, fields, {}, **request)
        return Joined.model_validate_json(reply.content)

    def monitor(self, model: str, features: Sequence[str] = ()) -> Monitor:
        """A version's line against its training. `features` are shown first, and in detail."""
        return Monitor.model_validate_json(self._get(path_of("models", model, "monitor"), feature=features))

    def compare(
        self, model: str, scores: Any = None, labels: Any = None, *, with_: str | None = None, **options: Any
    ) -> Comparison:
        """A version beside the live one, or `with_`: on these parts, with the options of `evaluate`, or else
        on the recorded ones, by `lot`, `since` and `until`.
        """
        path, query = path_of("models", model, "compare"), given({"with": with_})
        if scores is None:
            reply = self._send("GET", path, params=query | given(options), timeout=PATIENT)
        else:
            reply = self._send_parts(path, scores, options | {"labels": labels}, params=query)
        return Comparison.model_validate_json(reply.content)


def _query(wanted: dict[str, Any]) -> dict[str, Any]:
    return DecisionFilter.check(wanted).model_dump(mode="json", exclude_none=True)
