"""POST /predict. It answers ahead of the router, which would cost more than the prediction."""

import asyncio
import json
from urllib.parse import parse_qsl

from starlette.types import Receive, Scope

from polylogit.api import bodies
from polylogit.api.service import Service
from polylogit.core.policy import DECISIONS
from polylogit.jobs import tasks
from polylogit.jobs.workspace import Workspace
from polylogit.model.reply import Reply, decide_table
from polylogit.schemas.base import parse_json
from polylogit.schemas.requests import PredictRequest
from polylogit.store.store import Store
from polylogit.tables.cells import is_one_part, table_of

JSON = (b"content-type", b"application/json")
CSV = (b"content-type", b"text/csv; charset=utf-8")
# A larger body takes long enough that single parts should be let past it.
INLINE_BYTES = 2**18


async def predict(
    service: Service, scope: Scope, headers: bodies.Headers, receive: Receive
) -> tuple[bytes, list[tuple[bytes, bytes]]]:
    """The reply's body and headers."""
    csv, settings = b"text/csv" in headers.get(b"accept", b""), service.settings
    if bodies.kind_of(headers) == "json":
        if scope["query_string"]:
            bodies.refuse_options_beside_json(parse_qsl(scope["query_string"].decode("latin-1")))
        body = await bodies.read_all(
            bodies.limited(receive, headers, settings.max_predict_bytes, bodies.TO_FILES)
        )
        if len(body) > INLINE_BYTES:
            reply = await asyncio.to_thread(_answer, service.store, body, csv)
        else:
            reply = _answer(service.store, body, csv)
    else:
        with Workspace(settings) as workspace:
            upload = await bodies.spool(scope, receive, workspace, settings)
            reply = await service.runner.files.run(tasks.predict, settings, upload, csv)
    for count in reply.counts:
        service.metrics.count(*count)
    sent = [CSV if csv else JSON, (b"content-length", b"%d" % len(reply.body))]
    if csv:
        parts = {name: sum(count[3] for count in reply.counts if count[1] == name) for name in DECISIONS}
        sent.append((b"polylogit-decisions", json.dumps(parts).encode()))
    if reply.warnings and csv:
        sent.append(
            (b"polylogit-warnings", json.dumps([warning[:300] for warning in reply.warnings]).encode())
        )
    return reply.body, sent


def _answer(store: Store, body: bytes, csv: bool) -> Reply:
    request = PredictRequest.check(parse_json(body))
    model, scores, explain = store.get(request.model), request.scores, request.explain
    one = is_one_part(scores)
    if csv or not one:
        return decide_table(model, table_of([scores] if one else scores), explain, csv)
    prediction = model.predict_one(scores, explain)
    return Reply(
        prediction.to_json(explain), [(model.stored.name, prediction.decision, prediction.reason, 1)]
    )
