"""The Open Inference Protocol, as a transport over the same predictor."""

from typing import Annotated, Any

from fastapi import APIRouter, Path, Request, Response

from polylogit.api import bodies
from polylogit.api.answering import tensors
from polylogit.api.openapi import takes
from polylogit.api.parameters import Name, ServiceDep
from polylogit.api.predict import predict
from polylogit.schemas.inference import InferReply, InferRequest, ModelMetadata, ServerMetadata, Tensor

router = APIRouter(prefix="/v2", tags=["Open Inference Protocol"])
Version = Annotated[str, Path(examples=["1"])]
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
    """Decide parts given as one tensor of [rows, features] or one for each column, in JSON or binary."""
    # The front makes this same call, and sooner; the route is what describes it.
    body, headers = await predict(service, request.scope, bodies.headers_of(request), request.receive)
    return Response(body, headers={name.decode(): value.decode() for name, value in headers})


@router.post("/models/{name}/versions/{version}/infer", openapi_extra=takes(InferRequest), **_INFERS)
async def infer_version(name: Name, version: Version, request: Request, service: ServiceDep) -> Response:
    """The same, for one version."""
    return await infer(f"{name}:{version}", request, service)
