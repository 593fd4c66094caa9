"""The Open Inference Protocol, as a transport over the same predictor."""

import asyncio
from typing import Annotated, Any

from fastapi import APIRouter, Path, Request, Response

from polylogit.api import bodies, tensors
from polylogit.api.headers import Headers, as_utf8
from polylogit.api.openapi import takes
from polylogit.api.parameters import Name, ServiceDep
from polylogit.api.predict import INLINE_BYTES
from polylogit.api.service import Service
from polylogit.errors import InvalidInput
from polylogit.model.model import Model
from polylogit.model.reply import counts_of
from polylogit.schemas.base import parse_json
from polylogit.schemas.inference import InferReply, InferRequest, ModelMetadata, ServerMetadata, Tensor

router = APIRouter(prefix="/v2", tags=["Open Inference Protocol"])
Version = Annotated[str, Path(examples=["1"])]
HEAD_LENGTH = "inference-header-content-length"
_INFERS: dict[str, Any] = {
    "response_model": InferReply,
    "responses": {200: {"content": {"application/octet-stream": {}}}},
}


@router.get("")
async def server_metadata(request: Request) -> ServerMetadata:
    """The server's name, version and extensions."""
    return ServerMetadata(name="polylogit", version=request.app.version, extensions=["binary_tensor_data"])


@router.get("/health/live")
async def live() -> dict[str, bool]:
    """Whether the service is answering."""
    return {"live": True}


@router.get("/health/ready")
async def ready() -> dict[str, bool]:
    """Whether the service can predict. Models load on first use, so it can as soon as it answers."""
    return {"ready": True}


@router.get("/models/{name}")
def model_metadata(name: Name, service: ServiceDep) -> ModelMetadata:
    """The input and the outputs."""
    stored = service.store.get(name).stored
    return ModelMetadata(
        name=stored.name or name,
        versions=[str(version) for version in sorted(service.store.folder(stored.name or name).versions())],
        platform="polylogit",
        inputs=[Tensor(name="scores", datatype="FP64", shape=[-1, len(stored.features)])],
        outputs=[Tensor(name=output, datatype=kind, shape=[-1]) for output, kind in tensors.OUTPUTS.items()],
        parameters={"features": stored.features, "categories": stored.categories},
    )


@router.get("/models/{name}/versions/{version}")
def version_metadata(name: Name, version: Version, service: ServiceDep) -> ModelMetadata:
    """The same, for one version."""
    return model_metadata(f"{name}:{version}", service)


@router.get("/models/{name}/ready")
def model_ready(name: Name, service: ServiceDep) -> dict[str, str | bool]:
    """Whether the model loads."""
    return {"name": service.store.get(name).stored.name or name, "ready": True}


@router.get("/models/{name}/versions/{version}/ready")
def version_ready(name: Name, version: Version, service: ServiceDep) -> dict[str, str | bool]:
    """The same, for one version."""
    return model_ready(f"{name}:{version}", service)


@router.post("/models/{name}/infer", openapi_extra=takes(InferRequest), **_INFERS)
async def infer(name: Name, request: Request, service: ServiceDep) -> Response:
    """Decide parts given as a tensor `scores` of [rows, features], in JSON or binary."""
    model, headers, settings = service.store.get(name), bodies.headers_of(request), service.settings
    limit = settings.max_json_bytes if HEAD_LENGTH in request.headers else settings.max_predict_bytes
    body = await bodies.read_all(bodies.limited(request.receive, headers, limit, tensors.SMALLER))
    encoding = headers.get(b"content-encoding", b"identity").lower()

    def answer() -> Response:
        return _infer(
            service, model, headers, tensors.unpacked(body, encoding, limit), request.headers.get(HEAD_LENGTH)
        )

    quick = len(body) <= INLINE_BYTES and encoding == b"identity"
    return answer() if quick else await asyncio.to_thread(answer)


@router.post("/models/{name}/versions/{version}/infer", openapi_extra=takes(InferRequest), **_INFERS)
async def infer_version(name: Name, version: Version, request: Request, service: ServiceDep) -> Response:
    """The same, for one version."""
    return await infer(f"{name}:{version}", request, service)


def _infer(
    service: Service, model: Model, headers: Headers, body: bytes, head_length: str | None
) -> Response:
    if head_length is not None and not (head_length.isdecimal() and len(head_length) < 20):
        raise InvalidInput("Inference-Header-Content-Length must be the length of the JSON, in bytes.")
    split = len(body) if head_length is None else int(head_length)
    if split > (limit := service.settings.max_predict_bytes):
        raise bodies.too_large(limit, tensors.SMALLER)
    request = InferRequest.check(parse_json(as_utf8(body[:split], headers)))
    answers = model.predictor.decide(tensors.scores_in(model, request.inputs, memoryview(body)[split:]))
    for count in counts_of(model, answers):
        service.metrics.count(*count)
    head, tails = tensors.reply(model, request, answers)
    if not tails:
        return Response(head, media_type="application/json")
    return Response(b"".join([head, *tails]), 200, {HEAD_LENGTH: str(len(head))}, "application/octet-stream")
