"""Stored models."""

import asyncio
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Path, Query, Request, Response

from polylogit.api import bodies
from polylogit.api.openapi import takes
from polylogit.api.parameters import Limit, ModelId, Name, Offset, OperationsDep, Publish, ServiceDep, Write
from polylogit.api.routes.training import created
from polylogit.jobs import tasks
from polylogit.jobs.workspace import Workspace
from polylogit.operations import previews
from polylogit.schemas.card import ModelCard, WrittenCard
from polylogit.schemas.history import History
from polylogit.schemas.policy import PolicyChange
from polylogit.schemas.replies import ModelList, VersionList
from polylogit.schemas.requests import AliasTarget
from polylogit.schemas.stored import StoredModel

router = APIRouter(prefix="/models", tags=["models"])

Alias = Annotated[str, Path(examples=["production"])]
Axis = Annotated[str | None, Query(description="The feature on this axis.")]
Features = Annotated[list[str] | None, Query(max_length=24)]
IMAGES = {"svg": "image/svg+xml", "png": "image/png"}
EXPORTS = {"json": "application/json", "onnx": "application/octet-stream"}


def _gives(media: dict[str, str]) -> dict[str, Any]:
    return {
        "response_class": Response,
        "responses": {200: {"content": {kind: {} for kind in media.values()}}},
    }


@router.get("")
def list_models(service: ServiceDep, limit: Limit = 100, offset: Offset = 0) -> ModelList:
    """A short entry for each name."""
    return service.store.models(limit, offset)


@router.post("", status_code=201, response_model=WrittenCard, openapi_extra=takes(StoredModel))
async def import_model(
    request: Request,
    service: ServiceDep,
    write: Publish,
    name: Annotated[str | None, Query(description="In place of the name in the file.")] = None,
) -> Response:
    """Store an exported JSON file as a new version."""
    with Workspace(service.settings) as workspace:
        upload = await bodies.spool(
            request.scope, request.receive, workspace, service.settings, "name", *type(write).model_fields
        )
        card = await service.runner.errands.run(tasks.import_model, service.settings, upload, name, write)
    return created(card)


@router.get("/{id}")
def show_model(id: ModelId, service: ServiceDep) -> ModelCard:
    """The model card."""
    return service.store.card(id)


@router.delete("/{id}", status_code=204)
def delete_version(
    id: Annotated[str, Path(examples=["example:1"])], operations: OperationsDep, write: Write
) -> None:
    """Delete one version; or with a bare name and `force`, all of them. No number is ever used again."""
    operations.delete(id, write)


@router.get("/{name}/history")
def show_history(name: Name, service: ServiceDep, limit: Limit = 100, offset: Offset = 0) -> History:
    """Every write to a name, newest first."""
    return service.store.history(name, limit, offset)


@router.get("/{name}/versions")
def list_versions(name: Name, service: ServiceDep, limit: Limit = 100, offset: Offset = 0) -> VersionList:
    """The versions of one name, newest first."""
    return service.store.versions(name, limit, offset)


@router.put("/{name}/aliases/{alias}", openapi_extra=takes(AliasTarget))
async def set_alias(
    name: Name, alias: Alias, request: Request, operations: OperationsDep, write: Write
) -> WrittenCard:
    """Point an alias at a version: promote it, or roll back. The gate answers 409 with `changes`."""
    target = await bodies.small_json(request, AliasTarget)
    return await asyncio.to_thread(operations.set_alias, name, alias, target.version, write)


@router.delete("/{name}/aliases/{alias}", status_code=204)
def delete_alias(name: Name, alias: Alias, operations: OperationsDep, write: Write) -> None:
    """Remove an alias. Without `production`, the bare name means the newest version."""
    operations.delete_alias(name, alias, write)


@router.post("/{id}/policy", status_code=201, response_model=WrittenCard, openapi_extra=takes(PolicyChange))
async def change_policy(id: ModelId, request: Request, operations: OperationsDep, write: Publish) -> Response:
    """Store the same weights under a changed policy, as a new version."""
    change = await bodies.small_json(request, PolicyChange)
    return created(await asyncio.to_thread(operations.change_policy, id, change, write))


@router.post("/{id}/policy/preview", openapi_extra=takes(PolicyChange))
async def preview_policy(id: ModelId, request: Request, service: ServiceDep) -> previews.PolicyPreview:
    """The rates and the changes that a policy change would give. Nothing is stored."""
    change = await bodies.small_json(request, PolicyChange)
    return await asyncio.to_thread(previews.policy_preview, service.store, id, change)


@router.get("/{id}/changes")
def show_changes(id: ModelId, service: ServiceDep) -> previews.Changes:
    """How a version differs from the live one, and what the gate would stop."""
    return previews.changes(service.store, service.store.get(id).stored)


@router.get("/{id}/curves")
def show_curves(id: ModelId, service: ServiceDep, feature: Features = None) -> previews.Curves:
    """The probability along each of these features; by default, along the six that matter most."""
    return previews.curves(service.store, id, feature or ())


@router.get("/{id}/ranges")
def show_ranges(id: ModelId, service: ServiceDep) -> previews.Ranges:
    """Each feature's typical score, and its range in training."""
    return previews.ranges(service.store.get(id).stored)


@router.get("/{id}/plot", **_gives(IMAGES))
async def plot(
    id: ModelId,
    service: ServiceDep,
    format: Literal["svg", "png"] = "svg",
    x: Axis = None,
    y: Axis = None,
    narrow: Annotated[bool, Query(description="Laid out for a phone.")] = False,
) -> Response:
    """The training parts and the decision boundary."""
    image = await service.runner.errands.run(tasks.plot, service.settings, id, x, y, format, narrow)
    inert = {"Content-Security-Policy": "default-src 'none'; img-src data:; style-src 'unsafe-inline'"}
    return Response(image, headers=inert, media_type=IMAGES[format])


@router.get("/{id}/export", **_gives(EXPORTS))
async def export(id: ModelId, service: ServiceDep, format: Literal["json", "onnx"] = "json") -> Response:
    """The stored file, or the whole decision as an ONNX graph."""
    model = service.store.get(id)
    if format == "json":
        content = model.to_json()
    else:
        content = await service.runner.errands.run(tasks.to_onnx, service.settings, model.id)
    saved_as = f'attachment; filename="{model.stored.name}-{model.stored.version}.{format}"'
    return Response(content, headers={"Content-Disposition": saved_as}, media_type=EXPORTS[format])
