"""For those who watch the service."""

from fastapi import APIRouter
from fastapi.responses import PlainTextResponse

from polylogit.api.parameters import ServiceDep
from polylogit.schemas.replies import Health

router = APIRouter(tags=["status"])


@router.get("/health")
async def health() -> Health:
    """Whether the service is answering."""
    return Health()


@router.get("/metrics", response_class=PlainTextResponse)
def metrics(service: ServiceDep) -> PlainTextResponse:
    """Prometheus metrics, summed over all workers."""
    return PlainTextResponse(service.metrics.text(), media_type="text/plain; version=0.0.4")
