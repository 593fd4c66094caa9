"""The parameters that routes share."""

from typing import Annotated

from fastapi import Depends, Path, Query, Request

from polylogit.api.service import Service


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


ServiceDep = Annotated[Service, Depends(_service)]
ModelId = Annotated[str, Path(description="chips, chips:3 or chips@production.", examples=["demo"])]
Name = Annotated[str, Path(examples=["demo"])]
Limit = Annotated[int, Query(ge=1, le=1000)]
Offset = Annotated[int, Query(ge=0, lt=10**15)]
