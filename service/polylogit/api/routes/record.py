"""The record of decided parts."""

from collections.abc import AsyncIterator
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import StreamingResponse
from pydantic import ConfigDict, Field
from starlette.concurrency import run_in_threadpool

from polylogit.api import bodies
from polylogit.api.headers import prefers_csv
from polylogit.api.openapi import takes
from polylogit.api.parameters import Name, ServiceDep, Write
from polylogit.api.service import Service
from polylogit.jobs import record_tasks
from polylogit.jobs.workspace import Workspace
from polylogit.record.messages import DecisionFilter, DecisionList, Joined, OutcomeOptions, OutcomeRequest

router = APIRouter(tags=["record"])
_EXPORTED: dict[int | str, Any] = {200: {"content": {"text/csv": {"schema": {"type": "string"}}}}}


class DecisionQuery(DecisionFilter):
    model_config = ConfigDict(defer_build=False)  # Built later, inside FastAPI, it would log a warning.

    limit: int = Field(100, ge=1, le=1000)
    offset: int = Field(0, ge=0, lt=10**15)


@router.get("/decisions", response_model=DecisionList, responses=_EXPORTED)
async def list_decisions(
    query: Annotated[DecisionQuery, Query()], request: Request, service: ServiceDep
) -> Response:
    """Recorded parts, newest first. With `Accept: text/csv`, all that match, as a file that trains."""
    wanted = DecisionFilter(**query.model_dump(exclude={"limit", "offset"}))
    if prefers_csv(bodies.headers_of(request).get(b"accept", b"")):
        header, export = await service.record_calls.run(record_tasks.begin_export, service.settings, wanted)
        saved_as = {"Content-Disposition": 'attachment; filename="decisions.csv"'}
        return StreamingResponse(_lines(service, header, export), headers=saved_as, media_type="text/csv")
    return Response(await run_in_threadpool(_page, service, wanted, query), media_type="application/json")


def _page(service: Service, wanted: DecisionFilter, query: DecisionQuery) -> str:
    from polylogit.operations import record

    return record.decisions(service.store, wanted, query.limit, query.offset).model_dump_json()


async def _lines(service: Service, header: bytes, export: bytes) -> AsyncIterator[bytes]:
    yield header
    after = None
    while True:
        lines, after = await service.record_calls.run(
            record_tasks.export_page, service.settings, export, after
        )
        yield lines
        if after is None:
            return


@router.post("/models/{name}/outcomes", openapi_extra=takes(OutcomeRequest, OutcomeOptions))
async def add_outcomes(name: Name, request: Request, service: ServiceDep, write: Write) -> Joined:
    """Say what recorded parts really proved to be."""
    service.store.get(name)
    with Workspace(service.settings) as workspace:
        upload = await bodies.spool(
            request.scope, request.receive, workspace, service.settings, *type(write).model_fields
        )
        return await service.record_calls.run(
            record_tasks.add_outcomes, service.settings, name, upload, write
        )
