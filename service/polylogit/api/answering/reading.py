"""A request as a matrix of scores, with its parts' identity and the way to write its answer."""

import json
import re
from collections.abc import Callable
from functools import partial
from operator import attrgetter
from typing import NamedTuple

from polylogit.api.answering import tensors
from polylogit.api.answering.plain import Find, read_plain
from polylogit.api.headers import JSON, ONCE, Answer, Headers, as_utf8, prefers_csv
from polylogit.core.arrays import Matrix
from polylogit.core.decision.predictor import Answers
from polylogit.model.loaded import Batch, LoadedModel
from polylogit.model.reply import Reply, counts_of, written
from polylogit.record.identity import ROLES, Identity, Texts, given_in_json, identity_of
from polylogit.schemas.arrays import parse_with_arrays, rows_of_numbers
from polylogit.schemas.requests import PredictRequest
from polylogit.settings import Settings
from polylogit.tables.table import Table

MANY_BYTES = 2**18  # From here on, rows of numbers are better read a piece at a time.
CSV = (b"content-type", b"text/csv; charset=utf-8")
_INFER = re.compile(r"/v2/models/([^/]+)(?:/versions/([^/]+))?/infer")
_tags_of, _NO_TAGS = attrgetter(*ROLES), (None,) * len(ROLES)


class Route(NamedTuple):
    """`label` is the route's name in the metrics. Under /v2, the path names the `model`."""

    label: str
    model: str | None = None


class Call(NamedTuple):
    """A request to decide parts that are not in a file. `record` is as its query says."""

    route: Route
    headers: Headers
    body: bytes
    record: bool = True


class Reading(NamedTuple):
    """`kept` is false for a trial. `write` takes the answers, and with ids whether they are recorded."""

    model: LoadedModel
    scores: Matrix
    table: Table | None
    identity: Identity
    kept: bool
    once: bytes | None
    write: Callable[[Answers, bool | None], Answer]


def route_of(path: str) -> Route | None:
    """None unless a POST to this path asks for a prediction."""
    if path == "/predict":
        return Route(path)
    found = _INFER.fullmatch(path)
    if found is None:
        return None
    if found[2] is None:
        return Route("/v2/models/{name}/infer", found[1])
    return Route("/v2/models/{name}/versions/{version}/infer", f"{found[1]}:{found[2]}")


def read(settings: Settings, find: Find, call: Call) -> Reading:
    route, headers, body, kept = call
    kept, once = kept and settings.record, headers.get(ONCE)
    if route.model is not None:
        model = find(route.model)
        inference, batch, given = tensors.read(model, settings, headers, body)
        kept = kept and (inference.parameters is None or inference.parameters.record)
        identity = identity_of(given, batch.scores.shape[1])
        return Reading(
            model, batch.scores, batch.table, identity, kept, once, partial(tensors.reply, model, inference)
        )
    body, csv = as_utf8(body, headers), prefers_csv(headers.get(b"accept", b""))
    plain = None if csv or (len(body) > MANY_BYTES and rows_of_numbers(body)) else read_plain(find, body)
    if plain:
        (model, request, batch), given = plain, {}
    else:
        request = PredictRequest.check(parse_with_arrays(body))
        model = find(request.model)
        batch = model.read(request.scores, csv, request.site)
        given = given_in_json(model, request.scores, batch)
    if (tags := _tags_of(request)) != _NO_TAGS:
        given = {**given, **{role: tag for role, tag in zip(ROLES, tags, strict=True) if tag is not None}}
    identity = identity_of(given, batch.scores.shape[1])
    ids = identity.id and (identity.id[0] if batch.single and type(request.id) is not list else identity.id)
    write = partial(_write, model, batch, request.explain, csv, ids)
    return Reading(model, batch.scores, batch.table, identity, kept and request.record, once, write)


def _write(
    model: LoadedModel,
    batch: Batch,
    explain: bool,
    csv: bool,
    ids: Texts | str | None,
    answers: Answers,
    recorded: bool | None,
) -> Answer:
    body = written(model, batch, answers, explain, csv, ids, recorded)
    return as_csv(Reply(body, counts_of(model, answers), recorded=recorded)) if csv else (body, JSON)


def as_csv(reply: Reply) -> Answer:
    headers = [CSV, (b"polylogit-decisions", json.dumps(reply.decisions).encode())]
    if reply.recorded is not None:
        headers.append((b"polylogit-recorded", json.dumps(reply.recorded).encode()))
    if reply.warnings:
        headers.append((b"polylogit-warnings", json.dumps([text[:300] for text in reply.warnings]).encode()))
    return reply.body, tuple(headers)
