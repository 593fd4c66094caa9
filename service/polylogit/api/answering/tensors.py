"""Tensors of the Open Inference Protocol, in JSON and in binary."""

import math
import re
import struct
import zlib
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import chain
from typing import Any

import numpy as np
import orjson

from polylogit.api.bodies import too_large
from polylogit.api.headers import JSON, Answer, Headers, as_utf8
from polylogit.core.arrays import Indices
from polylogit.core.decision.policy import DECISIONS, Answers
from polylogit.errors import InvalidInput, UnsupportedType
from polylogit.model.loaded import Batch, LoadedModel
from polylogit.model.reply import Shares
from polylogit.record.identity import ROLES, Given
from polylogit.schemas.arrays import MARK, cut_numbers
from polylogit.schemas.base import parse_json
from polylogit.schemas.inference import InferRequest, InputTensor
from polylogit.settings import Settings
from polylogit.tables.cells import table_of
from polylogit.tables.table import canonical, listing
from polylogit.tables.values import column_of

OUTPUTS = {"probability": "FP64", "decision": "BYTES", "reason": "BYTES"}
HEAD_LENGTH = b"inference-header-content-length"
_GENERIC = re.compile(r"predict|input[-_]*[0-9]*", re.IGNORECASE)
_COLUMNS = "Each column must come once, with the shape [rows] or [rows, 1]."
SMALLER = "send fewer rows at a time"


def limit_of(settings: Settings, headers: Headers) -> int:
    return settings.max_json_bytes if HEAD_LENGTH in headers else settings.max_predict_bytes


def read(
    model: LoadedModel, settings: Settings, headers: Headers, body: bytes
) -> tuple[InferRequest, Batch, Given]:
    body = _unpacked(body, headers.get(b"content-encoding", b"identity").lower(), limit_of(settings, headers))
    head_length = headers.get(HEAD_LENGTH, b"%d" % len(body))
    if not (head_length.isdigit() and len(head_length) < 20):
        raise InvalidInput("Inference-Header-Content-Length must be the length of the JSON, in bytes.")
    split = int(head_length)
    if split > settings.max_predict_bytes:
        raise too_large(settings.max_predict_bytes, SMALLER)
    request = _request_in(as_utf8(body[:split], headers))
    return request, *_parts_in(model, request.inputs, memoryview(body)[split:])


def _request_in(text: bytes) -> InferRequest:
    """The quick parsers take no NaN, and would round a serial number of over 64 bits."""
    with suppress(ValueError, LookupError, TypeError, InvalidInput):
        request = InferRequest.check(_parsed_quickly(text))
        tags = [tensor.data for tensor in request.inputs if tensor.name in ROLES and tensor.data is not None]
        if all(type(cells) is list and {str, int}.issuperset(map(type, cells)) for cells in tags):
            return request
    return InferRequest.check(parse_json(text))


def _parsed_quickly(text: bytes) -> Any:
    """A long first tensor named "scores" becomes an array."""
    rest, numbers = cut_numbers(text, b'"data"')
    fields = orjson.loads(rest)
    if numbers is None:
        return fields
    first = fields["inputs"][0]
    if first["data"] != MARK or first["name"] != "scores":
        return orjson.loads(text)
    if numbers.ndim == 2 and numbers.shape[1] != first["shape"][-1]:
        raise ValueError("the rows do not have the tensor's shape")
    first["data"] = numbers.ravel()
    return fields


def _unpacked(body: bytes, encoding: bytes, limit: int) -> bytes:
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


def _parts_in(model: LoadedModel, inputs: Sequence[InputTensor], binary: memoryview) -> tuple[Batch, Given]:
    """The scores, from one tensor of them all or from one for each column; and the parts' identity."""
    features, values, start = model.stored.features, [], 0
    for tensor in inputs:
        size = tensor.parameters.binary_data_size if tensor.parameters else None
        values.append(_from_json(tensor) if size is None else _from_binary(tensor, binary[start:][:size]))
        start += size or 0
        if len(values[-1]) != (count := math.prod(tensor.shape)):
            raise InvalidInput(
                f"The shape {tensor.shape} needs {count:,} values, and {len(values[-1]):,} came."
            )
    if start != len(binary):
        raise InvalidInput(f"The inputs declare {start:,} bytes of binary data, and {len(binary):,} came.")
    columns = {tensor.name: cells for tensor, cells in zip(inputs, values, strict=True)}
    given, rest = {}, inputs
    if len(inputs) > 1:
        tags = [name for name in ROLES if name in columns and (name != "id" or not _is_feature(name, model))]
        given = {name: _one_or_each(columns[name]) for name in tags}
        columns = {
            name: cells for name, cells in columns.items() if name not in tags or _is_feature(name, model)
        }
        rest = [tensor for tensor in inputs if tensor.name not in tags]
    if len({tensor.name for tensor in inputs}) < len(inputs):
        raise InvalidInput(_COLUMNS)
    if len(rest) == 1 and _holds_all(rest[0].name, model):
        if rest[0].shape[-1] != len(features):
            raise InvalidInput(f"The shape must be [rows, {len(features)}], for {listing(features)}.")
        return Batch(column_of("scores", columns[rest[0].name]).numbers.reshape(-1, len(features)).T), given
    if any(tensor.shape[1:] not in ([], [1]) for tensor in inputs):
        raise InvalidInput(_COLUMNS)
    table = table_of(columns, features)
    return Batch(model.scores_in(table, given.get("site")), table=table), given


def _one_or_each(cells: Any) -> Any:
    listed = cells if isinstance(cells, list) else cells.tolist()
    return listed[0] if len(listed) == 1 and not isinstance(listed[0], list) else listed


def _is_feature(name: str, model: LoadedModel) -> bool:
    return canonical(name) in _canonical_features(model)


@lru_cache(maxsize=64)
def _canonical_features(model: LoadedModel) -> set[str]:
    return set(map(canonical, model.stored.features))


def _holds_all(name: str, model: LoadedModel) -> bool:
    """Clients have names of their own for a lone input. Under one feature, it could be another's column."""
    if name == "scores":
        return True
    fits = len(model.stored.features) > 1 or _GENERIC.fullmatch(name) is not None
    return fits and not _is_feature(name, model)


def _from_json(tensor: InputTensor) -> Any:
    if isinstance(tensor.data, np.ndarray):
        return tensor.data
    if not isinstance(tensor.data, list):
        raise InvalidInput('The input needs "data" as a list, or binary data.')
    if not (tensor.data and isinstance(tensor.data[0], list | dict)):
        return tensor.data
    if set(map(type, tensor.data)) != {list} or set(map(len, tensor.data)) != {tensor.shape[-1]}:
        raise InvalidInput(f'Each row of "data" must be a list of {tensor.shape[-1]} scores.')
    return list(chain.from_iterable(tensor.data))


def _from_binary(tensor: InputTensor, data: memoryview) -> Any:
    if tensor.datatype == "BYTES":  # each after its length in four bytes
        texts, start = [], 0
        while start < len(data):
            end = start + 4 + int.from_bytes(data[start : start + 4], "little")
            if end > len(data):
                raise InvalidInput(f"The text of {tensor.name[:80]!r} is cut short.")
            texts.append(bytes(data[start + 4 : end]))
            start = end
        return texts
    kind = np.dtype(tensor.datatype.lower().replace("fp", "float")).newbyteorder("<")
    if len(data) != (needed := math.prod(tensor.shape) * kind.itemsize):
        raise InvalidInput(f"The shape needs {needed:,} bytes, and {len(data):,} came.")
    return np.frombuffer(data, kind)


def reply(request: InferRequest, shares: Shares, rows: slice, recorded: bool | None) -> Answer:
    """The JSON, and any binary tensors after it."""
    in_binary = bool(request.parameters and request.parameters.binary_data_output)
    wanted: dict[str, bool] = dict.fromkeys(OUTPUTS, in_binary) if not request.outputs else {}
    for output in request.outputs or ():
        own = output.parameters and output.parameters.binary_data
        wanted[output.name] = in_binary if own is None else bool(own)
    stored, shape, outputs, tails = shares.model.stored, [rows.stop - rows.start], [], []
    listed = {} if all(wanted.values()) else _listed(shares, rows)
    for name, binary in wanted.items():
        tensor: dict[str, Any] = {"name": name, "datatype": OUTPUTS[name], "shape": shape}
        if binary:
            tails.append(_binary(name, shares.model, shares.answers(rows)))
            tensor["parameters"] = {"binary_data_size": len(tails[-1])}
        else:
            tensor["data"] = listed[name]
        outputs.append(tensor)
    head: dict[str, Any] = {
        "model_name": stored.name,
        "model_version": str(stored.version),
        "outputs": outputs,
    }
    if request.id is not None:
        head["id"] = request.id
    if recorded is not None:
        head["parameters"] = {"recorded": recorded}
    text = orjson.dumps(head)
    if not tails:
        return text, JSON
    headers = (b"content-type", b"application/octet-stream"), (HEAD_LENGTH, b"%d" % len(text))
    return b"".join([text, *tails]), headers


def _listed(shares: Shares, rows: slice) -> dict[str, list[Any]]:
    """A tensor of text has no null."""
    decisions, probabilities, reasons = shares.listed(rows)
    return {"probability": probabilities, "decision": decisions, "reason": [why or "" for why in reasons]}


def _binary(name: str, model: LoadedModel, answers: Answers) -> bytes:
    if name == "probability":
        return answers.probability.astype("<f8", copy=False).tobytes()
    return (
        _packed(DECISIONS, answers.decision) if name == "decision" else _packed(model.reasons, answers.reason)
    )


def _packed(words: Any, codes: Indices) -> bytes:
    """Each string after its length in four bytes. Decisions all have one size, and reasons come in runs."""
    texts = [(word or "").encode() for word in words[: int(codes.max(initial=0)) + 1]]
    pieces = [struct.pack("<I", len(text)) + text for text in texts]
    if len(set(map(len, pieces))) == 1:
        return np.array(pieces).take(codes).tobytes()
    starts = np.flatnonzero(np.diff(codes, prepend=-1))
    runs = zip(codes[starts].tolist(), np.diff(starts, append=len(codes)).tolist(), strict=True)
    return b"".join([pieces[code] * length for code, length in runs])
