"""A request as a matrix of scores, with its parts' identity and the way to write its answer."""

import json
import re
from collections.abc import Callable
from functools import partial
from operator import attrgetter
from typing import Any, NamedTuple

import msgspec

from polylogit.api.answering import tensors
from polylogit.api.answering.plain import Find, read_plain
from polylogit.api.headers import JSON, ONCE, Answer, Headers, as_utf8, prefers_csv
from polylogit.model.loaded import Batch, LoadedModel
from polylogit.model.prediction import Prediction
from polylogit.model.reply import Reply, Shares, counts_of, written
from polylogit.record.identity import ROLES, Identity, Texts, given_in_json, identity_of
from polylogit.schemas.arrays import parse_with_arrays
from polylogit.schemas.requests import PredictRequest
from polylogit.settings import Settings

MANY_PARTS = 200  # From here on, arrays become JSON sooner than lists do.
CSV = (b"content-type", b"text/csv; charset=utf-8")
_INFER = re.compile(r"/v2/models/([^/]+)(?:/versions/([^/]+))?/infer")
_tags_of, _NO_TAGS = attrgetter(*ROLES), (None,) * len(ROLES)


class Route(NamedTuple):
    """`label` is the route's name in the metrics. Under /v2, the path names the `model`."""

    label: str
    model: str | None = None


class Call(msgspec.Struct):
    """A request to decide parts that are not in a file. `record` is as its query says."""

    route: Route
    headers: Headers
    body: bytes
    record: bool = True


# The model; false for a trial, which is neither recorded nor monitored; and whether any part has an id.
Kind = tuple[LoadedModel, bool, bool]


class Reading(msgspec.Struct):
    """`write` takes its group's answers, its own rows, and with ids whether they are recorded."""

    kind: Kind
    batch: Batch
    identity: Identity
    once: bytes | None
    write: Callable[[Shares, slice, bool | None], Answer]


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
    headers = call.headers
    if call.route.model is None:
        model, wanted, batch, identity, write = _read_json(find, headers, call.body)
    else:
        model = find(call.route.model)
        inference, batch, given = tensors.read(model, settings, headers, call.body)
        wanted = inference.parameters is None or inference.parameters.record
        identity, write = identity_of(given, batch.scores.shape[1]), partial(tensors.reply, inference)
    kind = model, wanted and call.record and settings.record, identity.id is not None
    return Reading(kind, batch, identity, headers.get(ONCE), write)


def _read_json(find: Find, headers: Headers, body: bytes) -> tuple[LoadedModel, bool, Batch, Identity, Any]:
    body, csv = as_utf8(body, headers), prefers_csv(headers.get(b"accept", b""))
    plain = None if csv else read_plain(find, body)
    if plain:
        model, request, batch, given = plain
    else:
        request = PredictRequest.check(parse_with_arrays(body))
        model = find(request.model)
        batch = model.read(request.scores, csv, request.site)
        given = given_in_json(model, request.scores, batch)
    if (tags := _tags_of(request)) != _NO_TAGS:
        given = {**given, **{role: tag for role, tag in zip(ROLES, tags, strict=True) if tag is not None}}
    identity = identity_of(given, batch.scores.shape[1])
    ids = identity.id and (identity.id[0] if batch.single and type(request.id) is not list else identity.id)
    return model, request.record, batch, identity, partial(_write, batch, request.explain, csv, ids)


def _write(
    batch: Batch,
    explain: bool,
    csv: bool,
    ids: Texts | str | None,
    shares: Shares,
    own: slice,
    recorded: bool | None,
) -> Answer:
    if batch.table is None and not explain and own.stop - own.start < MANY_PARTS:
        listed = shares.listed(own.start if batch.single else own)
        return Prediction(shares.model.id, *listed, id=ids, recorded=recorded).to_json(False), JSON
    model, answers = shares.model, shares.answers(own)
    body = written(model, batch, answers, explain, csv, ids, recorded)
    return as_csv(Reply(body, counts_of(model, answers), recorded=recorded)) if csv else (body, JSON)


def as_csv(reply: Reply) -> Answer:
    headers = [CSV, (b"polylogit-decisions", json.dumps(reply.decisions).encode())]
    if reply.recorded is not None:
        headers.append((b"polylogit-recorded", json.dumps(reply.recorded).encode()))
    if reply.warnings:
        headers.append((b"polylogit-warnings", json.dumps([text[:300] for text in reply.warnings]).encode()))
    return reply.body, tuple(headers)
