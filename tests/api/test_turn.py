"""Where predictions are decided: small ones together on the event loop, and heavy ones away from it."""

import asyncio
import gzip
import json
from contextlib import closing

import httpx
import pytest

from polylogit.api.front import Front
from polylogit.api.service import Service
from polylogit.core.decision.predictor import Predictor
from polylogit.settings import Settings

INFER = "/v2/models/demo/infer"


def tensor(rows):
    return {"inputs": [{"name": "scores", "shape": [len(rows), 2], "datatype": "FP64", "data": rows}]}


@pytest.fixture
def decided(monkeypatch):
    """The number of parts in each matrix that this process decides."""
    sizes, decide = [], Predictor.decide

    def spied(self, scores):
        sizes.append(scores.shape[1])
        return decide(self, scores)

    monkeypatch.setattr(Predictor, "decide", spied)
    return sizes


def at_once(server, *requests):
    async def post(service):
        transport = httpx.ASGITransport(Front(service))
        async with httpx.AsyncClient(transport=transport, base_url="http://localhost") as client:
            return await asyncio.gather(*(client.post(path, **options) for path, options in requests))

    service = Service(Settings(models_dir=server.models_dir))
    with closing(service.large_calls):
        return asyncio.run(post(service))


def test_every_shape_and_route_of_one_turn_is_one_matrix_and_a_bad_request_spoils_nothing(server, decided):
    shapes = [
        [0.25, 0.5],
        {"test2": 0.1, "test1": 99},
        [0],
        [[0, 0], [1, -0.5]],
        [],
        [{"test1": 0.7, "test2": None}],
        {"test1": [0.1, 0.9], "test2": [0.2, 0.3]},
    ]
    requests = [("/predict", {"json": {"model": "demo", "scores": scores}}) for scores in shapes]
    requests += [(INFER, {"json": tensor([[0.5, 0.5], [0, 9]])}), (INFER, {"content": b"{"})]
    requests += [("/predict", {"json": {"model": "demo:1", "scores": [0, 0.3], "explain": True}})]
    replies = at_once(server, *requests)
    assert decided == [10]

    def rounded(reply):
        return reply.status_code, json.loads(reply.text, parse_float=lambda text: round(float(text), 10))

    for (path, options), reply in zip(requests, replies, strict=True):
        assert rounded(reply) == rounded(server.http.post(path, **options))


def test_heavy_calls_are_not_worked_on_by_the_serving_process(server, decided):
    rows = [[0, 0]] * 50_000
    packed = {"content": gzip.compress(json.dumps(tensor(rows * 20)).encode())}
    explained, unpacked = at_once(
        server,
        ("/predict", {"json": {"model": "demo", "scores": rows, "explain": True}}),
        (INFER, packed | {"headers": {"content-encoding": "gzip"}}),
    )
    assert len(explained.json()["contributions"]) == 50_000
    assert unpacked.json()["outputs"][1]["data"] == ["accept"] * 1_000_000
    assert decided == []
