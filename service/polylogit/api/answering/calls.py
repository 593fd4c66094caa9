"""The one way from a request to its answer: read it as a matrix, decide, and write the reply."""

import json
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from polylogit.api.answering import tensors
from polylogit.api.headers import JSON, Answer, Headers, as_utf8, prefers_csv
from polylogit.core.arrays import Matrix
from polylogit.core.decision.policy import DECISIONS
from polylogit.core.decision.predictor import Answers
from polylogit.jobs.tasks import spare_the_collector
from polylogit.model.loaded import Batch, LoadedModel
from polylogit.model.reply import Count, Reply, counts_of, written
from polylogit.schemas.arrays import parse_with_arrays
from polylogit.schemas.requests import PredictRequest
from polylogit.settings import Settings
from polylogit.store.store import Store

CSV = (b"content-type", b"text/csv; charset=utf-8")
_INFER = re.compile(r"/v2/models/([^/]+)(?:/versions/([^/]+))?/infer")

Find = Callable[[str], LoadedModel]


class Route(NamedTuple):
    """`label` is the route's name in the metrics. Under /v2, the path names the `model`."""

    label: str
    model: str | None = None


class Call(NamedTuple):
    """A request to decide parts that are not in a file."""

    route: Route
    headers: Headers
    body: bytes


class Reading(NamedTuple):
    """A call's parts, and the way to write its answer."""

    model: LoadedModel
    scores: Matrix
    write: Callable[[Answers], Answer]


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


def answer_alone(settings: Settings, call: Call, find: Find | None = None) -> tuple[Answer, list[Count]]:
    """The answer, and the decisions made. A worker process finds models in a store of its own."""
    model, scores, write = _read(settings, find or _store(settings).get, call)
    answers = model.decide(scores)
    return write(answers), counts_of(model, answers)


def answer_together(
    settings: Settings, find: Find, calls: Sequence[Call]
) -> tuple[list[Answer | None], list[Count]]:
    """The same, as one matrix for each model. A call that fails gets None, and meets its error alone."""
    by_model: dict[LoadedModel, dict[int, Reading]] = {}
    for place, call in enumerate(calls):
        try:
            reading = _read(settings, find, call)
        except Exception:
            continue
        by_model.setdefault(reading.model, {})[place] = reading
    replies: list[Answer | None] = [None] * len(calls)
    counts: list[Count] = []
    for model, readings in by_model.items():
        with suppress(Exception):
            own, answers = _decide_together(model, list(readings.values()))
            counts += counts_of(model, answers)
            for place, reply in zip(readings, own, strict=True):
                replies[place] = reply
    return replies, counts


def _decide_together(model: LoadedModel, readings: Sequence[Reading]) -> tuple[list[Answer], Answers]:
    if len(readings) == 1:
        answers = model.decide(readings[0].scores)
        return [readings[0].write(answers)], answers
    answers = model.decide(np.concatenate([reading.scores for reading in readings], axis=1))
    replies, own = [], slice(0)
    for _, scores, write in readings:
        own = slice(own.stop, own.stop + scores.shape[1])
        replies.append(write(Answers(answers.decision[own], answers.probability[own], answers.reason[own])))
    return replies, answers


@cache
def _store(settings: Settings) -> Store:
    spare_the_collector()
    return Store(settings)


def _read(settings: Settings, find: Find, call: Call) -> Reading:
    route, headers, body = call
    if route.model is not None:
        model = find(route.model)
        inference, scores = tensors.read(model, settings, headers, body)
        return Reading(model, scores, partial(tensors.reply, model, inference))
    request = PredictRequest.check(parse_with_arrays(as_utf8(body, headers)))
    model, csv = find(request.model), prefers_csv(headers.get(b"accept", b""))
    batch = model.read(request.scores, with_table=csv)
    return Reading(model, batch.scores, partial(_write, model, batch, request.explain, csv))


def _write(model: LoadedModel, batch: Batch, explain: bool, csv: bool, answers: Answers) -> Answer:
    body = written(model, batch, answers, explain, csv)
    return as_csv(Reply(body, counts_of(model, answers))) if csv else (body, JSON)


def as_csv(reply: Reply) -> Answer:
    parts = {name: sum(count[3] for count in reply.counts if count[1] == name) for name in DECISIONS}
    headers = [CSV, (b"polylogit-decisions", json.dumps(parts).encode())]
    if reply.warnings:
        headers.append((b"polylogit-warnings", json.dumps([text[:300] for text in reply.warnings]).encode()))
    return reply.body, tuple(headers)
