"""Where a prediction runs: with others on the event loop, in a thread, or in a worker process."""

import asyncio
from urllib.parse import parse_qsl

from starlette.types import Receive, Scope

from polylogit.api import bodies
from polylogit.api.answering import tensors
from polylogit.api.answering.calls import answer_alone
from polylogit.api.answering.reading import Call, as_csv, route_of
from polylogit.api.headers import JSON, ONCE, Answer, Headers, prefers_csv
from polylogit.api.service import Service
from polylogit.jobs import record_tasks
from polylogit.jobs.workspace import Workspace
from polylogit.schemas.options import PredictOptions

# By `weight`. Past this, single parts should be let by. A thread serves only for binary tensors, since a JSON
# parser or writer holds the interpreter's lock, and so every station, for milliseconds at a time.
ON_LOOP, BINARY_IN_THREAD = 2**18, 2**21
EXPLAINED, COMPRESSED = 16, 1024  # an explanation's cost beside a decision's, and deflate's largest ratio


def weight(call: Call) -> int:
    """The work that a call may take, as the size of a plain body that takes as much."""
    if b"content-encoding" in call.headers:
        return len(call.body) * COMPRESSED
    body = call.body
    if call.route.model is not None or len(body) > ON_LOOP:
        return len(body)
    first_x = body.find(b"x")  # One letter is found many times sooner than a word.
    return len(body) * (EXPLAINED if first_x > 0 and body.find(b"explain", first_x - 1) > 0 else 1)


async def predict(service: Service, scope: Scope, headers: Headers, receive: Receive) -> Answer:
    settings, route = service.settings, route_of(scope["path"])
    assert route is not None
    query = parse_qsl(scope["query_string"].decode("latin-1"))
    if route.model is not None:
        receive = bodies.limited(receive, headers, tensors.limit_of(settings, headers), tensors.SMALLER)
    elif bodies.kind_of(headers) == "json":
        bodies.refuse_options_beside_json([field for field in query if field[0] != "record"])
        receive = bodies.limited(receive, headers, settings.max_predict_bytes, bodies.TO_FILES)
    else:
        return await _predict_file(service, scope, headers, receive)
    asked = [field for field in query if field[0] == "record"]
    record = not asked or PredictOptions.from_text([("model", ""), *asked]).record
    call = Call(route, headers, await bodies.read_all(receive), record)
    work = weight(call)
    if work <= ON_LOOP:
        inbox: asyncio.Queue[Answer | None] = asyncio.Queue()
        service.turn.join(call, inbox.put_nowait)
        if answer := await inbox.get():
            return answer
    if work <= (BINARY_IN_THREAD if tensors.HEAD_LENGTH in headers else ON_LOOP):
        answer, counts, unrecorded = await asyncio.to_thread(answer_alone, settings, call, service.store.get)
    else:
        answer, counts, unrecorded = await service.large_calls.run(answer_alone, settings, call)
    service.metrics.count(counts)
    service.metrics.unrecorded(unrecorded)
    return answer


async def _predict_file(service: Service, scope: Scope, headers: Headers, receive: Receive) -> Answer:
    csv = prefers_csv(headers.get(b"accept", b""))
    with Workspace(service.settings) as workspace:
        upload = await bodies.spool(scope, receive, workspace, service.settings)
        reply, unrecorded = await service.runner.files.run(
            record_tasks.predict, service.settings, upload, csv, headers.get(ONCE)
        )
    service.metrics.count(reply.counts)
    service.metrics.unrecorded(unrecorded)
    return as_csv(reply) if csv else (reply.body, JSON)
