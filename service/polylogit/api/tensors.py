"""Tensors of the Open Inference Protocol, in JSON and in binary."""

import math
import struct
import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np
import orjson

from polylogit.api.bodies import too_large
from polylogit.core.arrays import Indices, Matrix
from polylogit.core.decision.policy import DECISIONS
from polylogit.core.decision.predictor import Answers
from polylogit.errors import InvalidInput, UnsupportedType
from polylogit.model.model import Model
from polylogit.model.reply import joined, json_list
from polylogit.schemas.inference import InferRequest, InputTensor
from polylogit.tables.cells import column_of, is_one_part, table_of
from polylogit.tables.table import listing

OUTPUTS = {"probability": "FP64", "decision": "BYTES", "reason": "BYTES"}
SMALLER = "send fewer rows at a time"


def unpacked(body: bytes, encoding: bytes, limit: int) -> bytes:
    if encoding == b"identity":
        return body
    if encoding not in (b"gzip", b"deflate"):
        raise UnsupportedType("Content-Encoding must be gzip or deflate.")
    try:
        body = zlib.decompressobj(zlib.MAX_WBITS | 32).decompress(body, limit + 1)
    except zlib.error as error:
        raise InvalidInput(f"The body cannot be decompressed: {error}.") from None
    if len(body) > limit:
        raise too_large(limit, SMALLER)
    return body


def scores_in(tensor: InputTensor, binary: memoryview, features: Sequence[str]) -> Matrix:
    """[features, rows]."""
    count = math.prod(tensor.shape)
    if tensor.shape[-1] != len(features):
        raise InvalidInput(f"The shape must be [rows, {len(features)}], for {listing(features)}.")
    if tensor.parameters and tensor.parameters.binary_data_size is not None:
        kind = np.dtype(tensor.datatype.lower().replace("fp", "float")).newbyteorder("<")
        if not len(binary) == tensor.parameters.binary_data_size == count * kind.itemsize:
            raise InvalidInput(f"The shape needs {count * kind.itemsize:,} bytes, and {len(binary):,} came.")
        scores = np.frombuffer(binary, kind).astype(np.float64, copy=False)
    elif not isinstance(tensor.data, list):
        raise InvalidInput('The input needs "data" as a list, or binary data.')
    elif is_one_part(tensor.data) or not tensor.data:
        scores = column_of("scores", tensor.data).numbers
    else:
        table = table_of(tensor.data)
        if table.named or len(table.names) != len(features):
            raise InvalidInput(f'Each row of "data" must be a list of {len(features)} scores.')
        scores = np.column_stack([table.column_at(at).numbers for at in range(len(features))])
    if scores.size != count:
        raise InvalidInput(f"The shape {tensor.shape} needs {count:,} values, and {scores.size:,} came.")
    return scores.reshape(-1, len(features)).T


def reply(model: Model, request: InferRequest, answers: Answers) -> tuple[bytes, list[bytes]]:
    """The JSON, and the binary tensors that follow it."""
    in_binary = bool(request.parameters and request.parameters.binary_data_output)
    wanted: dict[str, bool] = dict.fromkeys(OUTPUTS, in_binary) if not request.outputs else {}
    for output in request.outputs or ():
        own = output.parameters and output.parameters.binary_data
        wanted[output.name] = in_binary if own is None else bool(own)
    reasons = [reason or "" for reason in model.reasons]
    words = {"decision": (DECISIONS, answers.decision), "reason": (reasons, answers.reason)}
    outputs, tails = [], []
    for name, binary in wanted.items():
        tensor: dict[str, Any] = {"name": name, "datatype": OUTPUTS[name], "shape": [len(answers.decision)]}
        if binary:
            tails.append(
                _packed(*words[name])
                if name in words
                else answers.probability.astype("<f8", copy=False).tobytes()
            )
            tensor["parameters"] = {"binary_data_size": len(tails[-1])}
        else:
            tensor["data"] = json_list(*words[name]) if name in words else answers.probability
        outputs.append(tensor)
    head = {"model_name": model.stored.name, "model_version": str(model.stored.version), "outputs": outputs}
    identified = head if request.id is None else head | {"id": request.id}
    return orjson.dumps(identified, option=orjson.OPT_SERIALIZE_NUMPY), tails


def _packed(words: Sequence[str], codes: Indices) -> bytes:
    """Each string after its length in four bytes."""
    return joined(lambda code: struct.pack("<I", len(text := words[code].encode())) + text, codes)
