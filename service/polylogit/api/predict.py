"""POST /predict. It answers ahead of the router, which would cost more than the prediction."""

import asyncio
import json
from collections.abc import Callable
from urllib.parse import parse_qsl

from starlette.types import Receive, Scope

from polylogit.api import bodies
from polylogit.api.headers import Headers, as_utf8, prefers_csv
from polylogit.api.service import Service
from polylogit.core.decision.policy import DECISIONS
from polylogit.jobs import tasks
from polylogit.jobs.workspace import Workspace
from polylogit.model.model import Model
from polylogit.model.reply import Reply, decide_table
from polylogit.schemas.arrays import parse_with_arrays
from polylogit.schemas.requests import PredictRequest
from polylogit.tables.cells import is_one_part, table_of

# A body, and its headers but for its length.
Answer = tuple[bytes, tuple[tuple[bytes, bytes], ...]]

JSON = ((b"content-type", b"application/json"),)
CSV = (b"content-type", b"text/csv; charset=utf-8")
# A larger body takes long enough that single parts should be let past it.
INLINE_BYTES = 2**18


async def predict(service: Service, scope: Scope, headers: Headers, receive: Receive) -> Answer:
    settings = service.settings
    if bodies.kind_of(headers) != "json":
        with Workspace(settings) as workspace:
            upload = await bodies.spool(scope, receive, workspace, settings)
            csv = _wants_csv(headers)
            return _sent(service, await service.runner.files.run(tasks.predict, settings, upload, csv), csv)
    if scope["query_string"]:
        bodies.refuse_options_beside_json(parse_qsl(scope["query_string"].decode("latin-1")))
    body = await bodies.read_all(
        bodies.limited(receive, headers, settings.max_predict_bytes, bodies.TO_FILES)
    )
    if len(body) > INLINE_BYTES:
        return await asyncio.to_thread(predict_json, service, service.store.get, headers, body)
    return predict_json(service, service.store.get, headers, body)


def predict_json(service: Service, find: Callable[[str], Model], headers: Headers, body: bytes) -> Answer:
    request, csv = PredictRequest.check(parse_with_arrays(as_utf8(body, headers))), _wants_csv(headers)
    model, scores, explain = find(request.model), request.scores, request.explain
    one = is_one_part(scores, model.stored.features)
    if csv or not one:
        return _sent(service, decide_table(model, table_of([scores] if one else scores), explain, csv), csv)
    prediction = model.predict_one(scores, explain)
    service.metrics.count(model.stored.name, prediction.decision, prediction.reason, 1)
    return prediction.to_json(explain), JSON


def _wants_csv(headers: Headers) -> bool:
    return prefers_csv(headers.get(b"accept", b""))


def _sent(service: Service, reply: Reply, csv: bool) -> Answer:
    for count in reply.counts:
        service.metrics.count(*count)
    if not csv:
        return reply.body, JSON
    parts = {name: sum(count[3] for count in reply.counts if count[1] == name) for name in DECISIONS}
    headers = [CSV, (b"polylogit-decisions", json.dumps(parts).encode())]
    if reply.warnings:
        headers.append((b"polylogit-warnings", json.dumps([text[:300] for text in reply.warnings]).encode()))
    return reply.body, tuple(headers)
