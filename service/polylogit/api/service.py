"""What the routes share."""

from typing import Annotated

from fastapi import Depends, Path, Query, Request

from polylogit.api.metrics import Metrics
from polylogit.jobs.records import Records
from polylogit.jobs.runner import Runner
from polylogit.settings import Settings
from polylogit.store.store import Store


class Service:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.store = Store(settings)
        self.metrics = Metrics(Records(settings))
        self.runner = Runner(settings, self.metrics.job_ended)


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


ServiceDep = Annotated[Service, Depends(_service)]
ModelId = Annotated[str, Path(description="chips, chips:3 or chips@production.", examples=["demo"])]
Name = Annotated[str, Path(examples=["demo"])]
Limit = Annotated[int, Query(ge=1, le=1000)]
Offset = Annotated[int, Query(ge=0, lt=10**15)]
