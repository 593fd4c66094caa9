"""The parameters that routes share."""

from typing import Annotated

from fastapi import Depends, Path, Query, Request

from polylogit.api.service import Service
from polylogit.operations.operations import Operations
from polylogit.schemas.history import MAX_BY, MAX_NOTE, MAX_ONCE, PublishOptions, WriteOptions


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


ServiceDep = Annotated[Service, Depends(_service)]
ModelId = Annotated[str, Path(description="chips, chips:3 or chips@production.", examples=["demo"])]
Name = Annotated[str, Path(examples=["demo"])]
Limit = Annotated[int, Query(ge=1, le=1000)]
Offset = Annotated[int, Query(ge=0, lt=10**15)]


async def _operations(service: ServiceDep) -> Operations:
    return Operations(service.store)


async def _write(
    force: Annotated[bool, Query(description="Go past the gate, or delete what is still needed.")] = False,
    by: Annotated[str | None, Query(max_length=MAX_BY, description="Who, for the history.")] = None,
    note: Annotated[str | None, Query(max_length=MAX_NOTE, description="Why, for the history.")] = None,
) -> WriteOptions:
    return WriteOptions(force=force, by=by, note=note)


Write = Annotated[WriteOptions, Depends(_write)]


async def _publish(
    write: Write,
    promote: Annotated[bool, Query(description="Also make the new version live.")] = False,
    once: Annotated[
        str | None,
        Query(max_length=MAX_ONCE, description="Any unique text. A repeat with it stores no second version."),
    ] = None,
) -> PublishOptions:
    return PublishOptions(**dict(write), promote=promote, once=once)


Publish = Annotated[PublishOptions, Depends(_publish)]
OperationsDep = Annotated[Operations, Depends(_operations)]
