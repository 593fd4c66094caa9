"""HTTP requests, and the formats in which the servers take scores and give probabilities."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import orjson
from numpy.typing import ArrayLike

from benchmarks.models import NAME

INFER = f"/v2/models/{NAME}/infer"


@dataclass(frozen=True, slots=True)
class Request:
    path: str
    body: bytes | None = None  # with none, the request is a GET
    headers: Mapping[str, str] = field(default_factory=dict)


# A request, and the function that finds the probabilities in its reply.
Exchange = tuple[Request, Callable[[bytes], ArrayLike]]
Format = Callable[[np.ndarray], Exchange]

_json = partial(orjson.dumps, option=orjson.OPT_SERIALIZE_NUMPY)


def json_request(path: str, **fields: object) -> Request:
    return Request(path, _json(fields), {"Content-Type": "application/json"})


def json_rows(path: str, **fields: object) -> Format:
    return lambda scores: (json_request(path, **fields, scores=scores), _probability)


def json_tensor(scores: np.ndarray) -> Exchange:
    request = json_request(INFER, inputs=[_tensor(scores) | {"data": scores.ravel()}])
    return request, lambda reply: orjson.loads(reply)["outputs"][0]["data"]


def binary_tensor(scores: np.ndarray) -> Exchange:
    """The Open Inference Protocol's binary extension, asking for the one output that the peers give."""
    inputs = [_tensor(scores) | {"parameters": {"binary_data_size": scores.nbytes}}]
    head = _json(
        {"inputs": inputs, "outputs": [{"name": "probability", "parameters": {"binary_data": True}}]}
    )
    request = Request(INFER, head + scores.tobytes(), {"Inference-Header-Content-Length": str(len(head))})
    return request, lambda reply: np.frombuffer(reply[-8 * len(scores) :])


def raw_doubles(scores: np.ndarray) -> Exchange:
    return Request(f"/raw/{scores.shape[1]}", scores.tobytes()), np.frombuffer


def _tensor(scores: np.ndarray) -> dict[str, object]:
    return {"name": "scores", "shape": scores.shape, "datatype": "FP64"}


def _probability(reply: bytes) -> ArrayLike:
    return orjson.loads(reply)["probability"]
