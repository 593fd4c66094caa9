"""Routes that take parts."""

import asyncio
from contextlib import ExitStack
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response

from polylogit.api import bodies
from polylogit.api.openapi import takes
from polylogit.api.parameters import ModelId, Publish, ServiceDep
from polylogit.api.predict import predict
from polylogit.errors import PolylogitError
from polylogit.jobs import tasks
from polylogit.jobs.workspace import Workspace
from polylogit.schemas.card import WrittenCard
from polylogit.schemas.options import LabelOptions, PredictOptions, TrainOptions
from polylogit.schemas.replies import BatchReply, Evaluation, Inspection, Job, PartReply
from polylogit.schemas.requests import EvaluateRequest, PredictRequest, TrainRequest

router = APIRouter(tags=["parts"])
# Larger JSON is parsed only in the job's process, where it holds up no prediction.
CHECKED_AT_ONCE = 2**18


@router.post(
    "/train",
    status_code=201,
    response_model=WrittenCard,
    responses={202: {"model": Job, "description": "With wait=false: the job."}},
    openapi_extra=takes(TrainRequest, TrainOptions),
)
async def train(
    request: Request,
    service: ServiceDep,
    write: Publish,
    wait: Annotated[bool, Query(description="false answers at once, with a job.")] = True,
) -> Response:
    """Learn from past parts, and store the result as a new version."""
    service.runner.check_room()
    with ExitStack() as until_queued:
        workspace = until_queued.enter_context(Workspace(service.settings))
        upload = await bodies.spool(
            request.scope, request.receive, workspace, service.settings, "wait", *type(write).model_fields
        )
        if upload.fields is not None or upload.path.stat().st_size <= CHECKED_AT_ONCE:
            upload.options(TrainOptions, TrainRequest).required_name()
        job, running = service.runner.submit(workspace, upload, write)
        until_queued.pop_all()
    if not wait:
        return Response(job.model_dump_json(), 202, {"Location": f"/jobs/{job.id}"}, "application/json")
    outcome = await asyncio.shield(running)
    if isinstance(outcome, PolylogitError):
        raise outcome
    return created(outcome)


def created(card: WrittenCard) -> Response:
    return Response(card.model_dump_json(), 201, {"Location": f"/models/{card.id}"}, "application/json")


_DECIDED: dict[int | str, Any] = {200: {"content": {"text/csv": {"schema": {"type": "string"}}}}}


@router.post(
    "/predict",
    name="predict",
    response_model=PartReply | BatchReply,
    responses=_DECIDED,
    openapi_extra=takes(PredictRequest, PredictOptions),
)
async def decide(request: Request, service: ServiceDep) -> Response:
    """Decide one part or many. With `Accept: text/csv`, the table comes back with the decisions beside it."""
    # The gate makes this same call, and sooner; the route is what describes it.
    body, headers = await predict(service, request.scope, bodies.headers_of(request), request.receive)
    return Response(body, headers={name.decode(): value.decode() for name, value in headers})


@router.post("/inspect", openapi_extra=takes(TrainRequest, TrainOptions))
async def inspect(request: Request, service: ServiceDep) -> Inspection:
    """See how `/train` would read these parts and what it would ask, without training."""
    with Workspace(service.settings) as workspace:
        upload = await bodies.spool(request.scope, request.receive, workspace, service.settings)
        return await service.runner.errands.run(tasks.inspect, service.settings, upload)


@router.post("/models/{id}/evaluate", openapi_extra=takes(EvaluateRequest, LabelOptions))
async def evaluate(id: ModelId, request: Request, service: ServiceDep) -> Evaluation:
    """Measure a version on labelled parts, such as a fresh lot."""
    service.store.get(id)
    with Workspace(service.settings) as workspace:
        upload = await bodies.spool(request.scope, request.receive, workspace, service.settings)
        return await service.runner.errands.run(tasks.evaluate, service.settings, id, upload)
