"""Watching a line, and comparing two versions."""

from typing import Annotated

from fastapi import APIRouter, Query, Request

from polylogit.api import bodies
from polylogit.api.openapi import takes
from polylogit.api.parameters import ModelId, ServiceDep
from polylogit.jobs import comparing
from polylogit.jobs.workspace import Workspace
from polylogit.schemas.monitoring.comparison import Comparison
from polylogit.schemas.monitoring.line import Monitor
from polylogit.schemas.options import LabelOptions
from polylogit.schemas.requests import EvaluateRequest

router = APIRouter(prefix="/models", tags=["monitor"])
With = Annotated[str | None, Query(alias="with", description="The other version; by default the live one.")]
Time = Annotated[str | None, Query(description="A date or a time, in ISO 8601.")]


@router.get("/{id}/monitor")
def monitor(
    id: ModelId,
    service: ServiceDep,
    feature: Annotated[list[str] | None, Query(description="Show this score first, and in detail.")] = None,
) -> Monitor:
    """Alarms, decisions and scores against training, and how many accepted parts proved bad."""
    from polylogit.monitor import report

    return report.monitor(service.store, id, feature or ())


@router.get("/{id}/compare")
async def compare_recorded(
    id: ModelId,
    service: ServiceDep,
    other: With = None,
    lot: str | None = None,
    since: Time = None,
    until: Time = None,
) -> Comparison:
    """Which of the recorded parts this version would decide otherwise."""
    filters = {"lot": lot, "since": since, "until": until}
    return await service.runner.errands.run(comparing.on_record, service.settings, id, other, filters)


@router.post("/{id}/compare", openapi_extra=takes(EvaluateRequest, LabelOptions))
async def compare(id: ModelId, request: Request, service: ServiceDep, other: With = None) -> Comparison:
    """Which of these parts this version would decide otherwise. Verdicts are optional."""
    for model_id in filter(None, (id, other)):
        service.store.get(model_id)
    with Workspace(service.settings) as workspace:
        upload = await bodies.spool(request.scope, request.receive, workspace, service.settings, "with")
        return await service.runner.errands.run(comparing.on_upload, service.settings, id, other, upload)
