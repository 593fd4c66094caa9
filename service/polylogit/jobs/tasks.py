"""What the worker processes do. Training and drawing are imported there, not in the service."""

import gc
import time
from contextlib import suppress
from functools import cache
from typing import Literal

from polylogit.errors import Cancelled, TooLarge
from polylogit.jobs.lifeline import watch
from polylogit.jobs.records import Records
from polylogit.jobs.upload import Upload
from polylogit.model.reply import Reply, decide_table
from polylogit.schemas.card import WrittenCard
from polylogit.schemas.options import LabelOptions, PredictOptions, TrainOptions
from polylogit.schemas.policy import Policy
from polylogit.schemas.replies import Evaluation, Inspection
from polylogit.schemas.requests import EvaluateRequest, TrainRequest
from polylogit.settings import Settings
from polylogit.store.store import Store

PROGRESS_SECONDS = 0.1


@cache
def _store(settings: Settings) -> Store:
    spare_the_collector()
    return Store(settings)


def spare_the_collector() -> None:
    """Parsing a large body makes millions of lists, and the collector would look at them over and over."""
    gc.freeze()
    gc.set_threshold(1_000_000)


def train(settings: Settings, job_id: str, upload: Upload) -> WrittenCard:
    store, records = _store(settings), Records(settings)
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
        from polylogit.model.training.pipeline import train_on

        options = upload.options(TrainOptions, TrainRequest)
        name = options.required_name()
        policy = store.next_policy(name, options.policy)
        model = train_on(*upload.data(options, settings), options, policy, settings, progress)
    finally:
        done.set()
    with records.locked(job_id) as job:
        if job.finished:
            raise Cancelled
        card = store.add_trained(name, model, options.policy)
        with suppress(OSError):  # The version is stored, and must not be answered as a failure.
            upload.path.unlink()  # On a disk that is now full, this makes room for the record.
            records.write(job, state="succeeded", progress=1.0, model=card.id)
    return card


def inspect(settings: Settings, upload: Upload) -> Inspection:
    from polylogit.tables.roles import plan
    from polylogit.tables.training import training_data

    options = upload.options(TrainOptions, TrainRequest)
    store = _store(settings)
    policy = (
        store.next_policy(options.name, options.policy) if options.name else Policy().changed(options.policy)
    )
    table, labels = upload.data(options, settings)
    given, imputes = training_data.given_labels(table, labels), policy.missing == "impute"
    table = training_data.named(table, options)
    return plan.inspect(table, given, options, impute=imputes, max_features=settings.max_features)


def evaluate(settings: Settings, model_id: str, upload: Upload) -> Evaluation:
    from polylogit.model.evaluation import evaluate

    model = _store(settings).get(model_id)
    options = upload.options(LabelOptions, EvaluateRequest)
    return evaluate(model, *upload.data(options, settings, model.columns), options)


def predict(settings: Settings, upload: Upload, csv: bool) -> Reply:
    options = PredictOptions.from_text(upload.fields or ())
    model = _store(settings).get(options.model)
    return decide_table(model, upload.data(options, settings, model.columns)[0], options.explain, csv)


def plot(
    settings: Settings, model_id: str, x: str | None, y: str | None, kind: Literal["svg", "png"]
) -> bytes:
    return _store(settings).with_parts(model_id).plot(x=x, y=y, format=kind)


def to_onnx(settings: Settings, model_id: str) -> bytes:
    return _store(settings).get(model_id).to_onnx()


def import_model(settings: Settings, upload: Upload, name: str | None) -> WrittenCard:
    if upload.path.stat().st_size > settings.max_json_bytes:  # It is JSON, even if it was sent as a file.
        raise TooLarge(f"The model is over the limit of {settings.max_json_bytes:,} bytes for JSON.")
    return _store(settings).import_model(upload.path.read_bytes(), name)
