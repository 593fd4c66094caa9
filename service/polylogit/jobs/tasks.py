"""What the worker processes do. Training and drawing are imported there, not in the service."""

import gc
import time
from contextlib import suppress
from functools import cache
from typing import Literal

from polylogit.errors import Cancelled, InvalidInput, TooLarge
from polylogit.jobs.lifeline import watch
from polylogit.jobs.records import Records
from polylogit.jobs.upload import Upload
from polylogit.operations.log import start_logging
from polylogit.operations.operations import Operations
from polylogit.schemas.card import Standing, WrittenCard
from polylogit.schemas.history import PublishOptions
from polylogit.schemas.options import LabelOptions, TrainOptions
from polylogit.schemas.replies import Evaluation, Inspection
from polylogit.schemas.requests import EvaluateRequest, TrainRequest
from polylogit.settings import Settings
from polylogit.store.store import Store

PROGRESS_SECONDS = 0.1


@cache
def _operations(settings: Settings) -> Operations:
    spare_the_collector()
    start_logging()
    return Operations(Store(settings))


def spare_the_collector() -> None:
    """Parsing a large body makes millions of lists, and the collector would look at them over and over."""
    gc.freeze()
    gc.set_threshold(1_000_000)


def train(settings: Settings, job_id: str, upload: Upload, write: PublishOptions) -> WrittenCard:
    operations, records = _operations(settings), Records(settings)
    if records.update(job_id, state="running").finished:
        raise Cancelled
    told, reached = time.monotonic(), 0.0

    def progress(fraction: float) -> None:
        nonlocal told, reached
        if fraction > reached and time.monotonic() > told + PROGRESS_SECONDS:
            told, reached = time.monotonic(), fraction
            records.update(job_id, progress=round(fraction, 3))

    # Ending the process stops even the longest numpy call, and costs only a new start.
    done = watch(lambda: records.read(job_id).finished)
    try:
        options = upload.options(TrainOptions, TrainRequest)
        options.required_name()
        model, policy = operations.learn(*upload.source(options), options, progress)
    finally:
        done.set()
    with records.locked(job_id) as job:
        if job.finished:
            raise Cancelled
        card = operations.add_trained(model, policy, options, write, upload.names, job=job_id)
        standing = Standing(serving=card.serving, changes=card.changes, notice=card.notice)
        with suppress(OSError):  # The version is stored, and must not be answered as a failure.
            upload.path.unlink()  # On a disk that is now full, this makes room for the record.
            records.write(job, state="succeeded", progress=1.0, model=card.id, standing=standing)
    return card


def inspect(settings: Settings, upload: Upload) -> Inspection:
    options = upload.options(TrainOptions, TrainRequest)
    return _operations(settings).inspect(*upload.source(options), options)


def evaluate(settings: Settings, model_id: str, upload: Upload) -> Evaluation:
    operations, options = _operations(settings), upload.options(LabelOptions, EvaluateRequest)
    expected = operations.store.get(model_id).columns
    return operations.evaluate(model_id, *upload.source(options, expected), options)


def plot(
    settings: Settings,
    model_id: str,
    x: str | None,
    y: str | None,
    kind: Literal["svg", "png"],
    narrow: bool = False,
) -> bytes:
    return _operations(settings).plot(model_id, x, y, kind, narrow)


def report(settings: Settings, model_id: str) -> bytes:
    return _operations(settings).report(model_id)


def to_onnx(settings: Settings, model_id: str) -> bytes:
    return _operations(settings).export(model_id, "onnx")


def import_model(settings: Settings, upload: Upload, name: str | None, write: PublishOptions) -> WrittenCard:
    if len(upload.files) > 1:
        raise InvalidInput('Import one model at a time, as one part named "file".')
    if upload.path.stat().st_size > settings.max_json_bytes:  # It is JSON, even if it was sent as a file.
        raise TooLarge(f"The model is over the limit of {settings.max_json_bytes:,} bytes for JSON.")
    return _operations(settings).import_model(upload.path.read_bytes(), name, write)
