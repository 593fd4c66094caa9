"""Comparisons, as the worker processes do them."""

from typing import Any

from polylogit.jobs.upload import Upload
from polylogit.schemas.monitoring.comparison import Comparison
from polylogit.schemas.options import LabelOptions
from polylogit.schemas.requests import EvaluateRequest
from polylogit.settings import Settings
from polylogit.store.store import Store


def on_upload(settings: Settings, model_id: str, other: str | None, upload: Upload) -> Comparison:
    from polylogit.monitor.compare import columns_of, compare_on, versions

    store, options = Store(settings), upload.options(LabelOptions, EvaluateRequest)
    models = versions(store, model_id, other)
    return compare_on(store, models, *upload.source(options, columns_of(models)), options)


def on_record(settings: Settings, model_id: str, other: str | None, filters: dict[str, Any]) -> Comparison:
    from polylogit.monitor.compare import versions
    from polylogit.monitor.replay import compare_recorded

    return compare_recorded(settings, versions(Store(settings), model_id, other), **filters)
